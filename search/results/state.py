"""What the user has chosen on the search page. Each link and form there is built from this."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import quote_plus

from django.http import QueryDict
from django.urls import get_script_prefix

from search.query.describe import describe
from search.query.errors import QueryError
from search.query.paging import DEFAULT_SORT
from search.query.params import FACET_PARAMS, is_filter, read_facet
from search.values.text import printable, storable

Pair = tuple[str, str]


class ChosenFacet(NamedTuple):
    words: str
    url_without: str


class PageState:
    """The query, filters, facets, sort and grouping. A change to any starts at the first page."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.pairs = tuple(dict.fromkeys(pair for pair in pairs if pair[1]))

    @classmethod
    def of(cls, given: QueryDict) -> "PageState":
        return cls(
            (name, storable(value))
            for name, values in given.lists()
            if name in ("q", "sort", "group", *FACET_PARAMS) or is_filter(name)
            for value in (values if name in FACET_PARAMS else values[-1:])
        )

    def _value(self, name: str) -> str:
        return dict(self.pairs).get(name, "")

    @property
    def text(self) -> str:
        return self._value("q")

    @property
    def sort(self) -> str:
        return self._value("sort") or DEFAULT_SORT

    @property
    def group(self) -> str:
        return self._value("group")

    @property
    def filters(self) -> tuple[Pair, ...]:
        return tuple(pair for pair in self.pairs if is_filter(pair[0]))

    @property
    def facets(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair[0] in FACET_PARAMS]

    @property
    def hidden_fields(self) -> list[Pair]:
        """What the form must carry, since it has no control for it."""
        return [pair for pair in self.pairs if pair[0] in ("group", *FACET_PARAMS)]

    @property
    def chosen_facets(self) -> list[ChosenFacet]:
        return [ChosenFacet(_in_words(*pair), self._without(pair).url) for pair in self.facets]

    def changed(self, **values: str) -> "PageState":
        """Set these parameters. An empty value removes one."""
        kept = (pair for pair in self.pairs if pair[0] not in values)
        return PageState([*kept, *values.items()])

    def _without(self, *dropped: Pair) -> "PageState":
        return PageState(pair for pair in self.pairs if pair not in dropped)

    @property
    def without_filters(self) -> "PageState":
        return self._without(*self.filters)

    @property
    def ungrouped(self) -> "PageState":
        return self.changed(group="")

    @property
    def narrowing(self) -> "PageState":
        """Only what decides which files match."""
        return self.changed(group="", sort="")

    @cached_property
    def query_string(self) -> str:
        return "&".join(_encoded(*pair) for pair in self.pairs)

    @cached_property
    def url(self) -> str:
        return f"{get_script_prefix()}?{self.query_string}"

    def url_with(self, *added: Pair) -> str:
        more = "&".join([_encoded(*pair) for pair in added if pair not in self.pairs])
        return f"{self.url}{'&' if more and self.pairs else ''}{more}"


@lru_cache(maxsize=1024)
def _encoded(name: str, value: str) -> str:
    return f"{quote_plus(name)}={quote_plus(value, ':')}"


def _in_words(name: str, text: str) -> str:
    try:
        return describe(read_facet(name, text))
    except QueryError:
        return printable(f"{name} {text[:80]}")
