"""Offer a search for pasted text as it stands, if the query language read it differently."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from django.http import QueryDict

from search.backends.router import Router
from search.query.budget import facet_budget
from search.query.errors import QueryError
from search.query.paging import DEFAULT_SORT
from search.query.params import query_from
from search.query.parser import parse
from search.query.syntax import Word, in_quotation_marks
from search.results.state import PageState
from search.values.text import decode
from search.values.urls import Url

_WITHOUT_SCHEME = re.compile(r"(?://)?((?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::[0-9]+|(?::[0-9]+)?/.*))")


def may_exclude_itself(text: str) -> bool:
    """Whether a valid query could be a name such as `DO NOT DELETE.txt`, which it would exclude."""
    if "-" not in text and "NOT" not in text:
        return False
    negated = (clause.subject for clause in parse(text).walk() if clause.is_negated)
    return any(not (isinstance(each, Word) and each.field) for each in negated)


def literal_search(state: PageState) -> PageState | None:
    """Return the same search with its text taken literally, if that finds a file."""
    for text in dict.fromkeys(_readings(state.text.strip())):
        other = state.changed(q=text)
        with suppress(QueryError):
            if text != state.text.strip() and _finds_a_file(other):
                return other
    return None


def _readings(text: str) -> Iterator[str]:
    if re.match("https?://", text, re.IGNORECASE):
        yield f"url:{in_quotation_marks(text)}"
        return
    # A plain word was searched for literally already.
    if not re.fullmatch(r"(?!-)[\w./-]*", text):
        yield in_quotation_marks(text)
        yield in_quotation_marks(unquote(text))
    if url := _WITHOUT_SCHEME.fullmatch(text):
        both = (in_quotation_marks(f"{scheme}://{url[1]}") for scheme in ("https", "http"))
        yield f"url:({' '.join(both)})"
    path, _, query = text.partition("?")
    if query and (name := unquote(path.rpartition("/")[2])):
        shown = Url("https", "", 0, b"/", name.encode(), query).file_name
        yield f"filename:={in_quotation_marks(decode(shown))}"


def _finds_a_file(state: PageState) -> bool:
    hits = Router(query_from(QueryDict(state.query_string)), gives_hint=False).run(
        lambda search: search.backend.find(search.condition, DEFAULT_SORT, None, 1, False),
        facet_budget(),
    )
    return bool(hits.cursors)
