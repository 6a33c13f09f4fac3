"""Pages for contents, lookups and hash lists."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from search.backends.searches import search
from search.backends.suppression import hidden_digests
from search.lookups.contents import Content, content_of
from search.lookups.forms import HashesForm, KeepListForm
from search.lookups.lists import add_to_list, confirm_malicious, lists_with_sizes
from search.lookups.output import FORMATS
from search.lookups.services import Answer, look_up
from search.models import HashList
from search.notes.forms import NoteForm
from search.query.syntax import quote
from search.results.cards import cards_of
from search.results.inspections import details_of, members_caveat
from search.results.views import PAGE_SIZE
from search.values.hashes import kind_of_hash
from search.values.record import Record
from search.values.text import counted, storable
from search.web.downloads import download

_ROWS_SHOWN = 500
_MEMBERS_PER_PAGE = 200


def find_content(text: str) -> Content:
    kind = kind_of_hash(text)
    if not kind or bytes.fromhex(text) in hidden_digests():
        raise Http404
    return content_of(kind, bytes.fromhex(text))


@require_safe
def file_page(request: HttpRequest, digest: str) -> HttpResponse:
    content, cursor = find_content(digest), request.GET.get("cursor", "")
    results = search(content.query, sort="-last_seen", cursor=cursor, limit=PAGE_SIZE)
    best = content.hashes.best.hex()
    context: dict[str, Any] = {
        "content": content,
        "digest": best,
        "names": [
            (n, count, f"hash:{best} filename:={quote(n)} status:any") for n, count in content.names
        ],
        "results": results,
        "cards": cards_of(results.records, is_dated=True),
        "notes": content.notes,
        "note_form": NoteForm(initial={"subject": best}),
    }
    if results.records and not content.collisions:
        context |= _inspection_context(request, results.records[0])
    return render(request, "search/file.html", context, status=200 if content.is_known else 404)


def _inspection_context(request: HttpRequest, record: Record) -> dict[str, Any]:
    details = details_of(record)
    members = Paginator(details.members, _MEMBERS_PER_PAGE)
    return {
        "record": record,
        "inspection": details,
        "members": members.get_page(request.GET.get("members")),
        "members_caveat": members_caveat(details, members.count),
    }


@require_http_methods(["GET", "HEAD", "POST"])
def lookup_page(request: HttpRequest) -> HttpResponseBase:
    is_saving_list = "keep" in request.POST
    if is_saving_list and not request.user.has_perm("search.add_hashlist"):
        raise PermissionDenied
    kind = KeepListForm if is_saving_list else HashesForm
    form = kind(request.POST, request.FILES) if request.method == "POST" else kind()
    context: dict[str, Any] = {
        "form": form,
        "lists": lists_with_sizes(),
    }
    if not form.is_valid():
        return render(request, "search/lookup.html", context, status=400 if form.is_bound else 200)
    if is_saving_list:
        given = form.cleaned_data
        existing = HashList.objects.filter(name=given["name"].lower(), is_malicious=False).first()
        if existing and given["is_malicious"]:
            confirm_malicious(request, existing, hashes=_as_text(form))
        hash_list, added = add_to_list(
            given["name"], form.found.inputs, request.user, is_malicious=given["is_malicious"]
        )
        invalid = sum(not kind_of_hash(entry.text) for entry in form.found.inputs)
        left_out = f" Left out as invalid: {invalid:,}." if invalid else ""
        messages.success(
            request, f"Added {counted(added, 'hash', 'hashes')} to {hash_list}.{left_out}"
        )
        if form.found.skipped:
            messages.info(request, form.found.skipped_message)
        return redirect("lookup")
    if (chosen := request.POST.get("format")) in ("csv", "jsonl"):
        return download("lookup", chosen, FORMATS[chosen](look_up(form.found.inputs)))

    counts, shown = (
        Counter(hit=0, miss=0, invalid=0),
        dict[str, list[Answer]](hit=[], invalid=[], miss=[]),
    )
    for answer in look_up(form.found.inputs):
        counts[answer.result] += 1
        if counts[answer.result] <= _ROWS_SHOWN:
            shown[answer.result].append(answer)
    answers = [answer for some in shown.values() for answer in some]
    context |= {
        "counts": counts,
        "answers": answers,
        "skipped": form.found.skipped_message,
        "is_cut": len(answers) < len(form.found.inputs),
        "rows_shown": _ROWS_SHOWN,
        # A browser does not send a file again, and its hashes are needed for the next step.
        "form": HashesForm(initial={"hashes": _as_text(form)}) if request.FILES else form,
    }
    return render(request, "search/lookup.html", context)


def _as_text(form: HashesForm) -> str:
    return storable("\n".join(given.text for given in form.found.inputs))
