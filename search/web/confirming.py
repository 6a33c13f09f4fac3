"""Ask before an action that is hard to undo, or that is probably a slip."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from search.web.navigation import referring_page

_ANSWER = "confirmed"


class Unconfirmed(Exception):
    """Ends the request, and any transaction in it, with a page that can send the form again."""

    def __init__(self, question: str, consequences: Sequence[str], fields: dict[str, str]) -> None:
        self.question, self.consequences, self.fields = question, consequences, fields

    def as_page(self, request: HttpRequest) -> HttpResponse:
        given = {**dict(request.POST.lists()), **{k: [v] for k, v in self.fields.items()}}
        given |= {_ANSWER: ["yes"], "csrfmiddlewaretoken": []}
        context = {
            "question": self.question,
            "consequences": self.consequences,
            "fields": [(name, value) for name, values in given.items() for value in values],
            "back": referring_page(request),
        }
        return render(request, "confirm.html", context)


def is_confirmed(request: HttpRequest) -> bool:
    return _ANSWER in request.POST


def confirm(request: HttpRequest, question: str, *consequences: str, **fields: str) -> None:
    """Return if the user has said yes. `fields` replace those of the form, such as a file."""
    if not is_confirmed(request):
        raise Unconfirmed(question, consequences, fields)
