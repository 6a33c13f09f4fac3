"""Where each target stands. Finding nothing and being unable to look are never the same state."""

from enum import StrEnum
from typing import TypeVar

from django.db.models import Case, Count, Q, QuerySet, Value, When

from search.models import Scan, Target
from search.models.suppression import Suppressed
from search.values.urls import parse_url

Started = TypeVar("Started", Scan, Target)


class State(StrEnum):
    """In the order in which they call for attention."""

    EXPOSING = "exposing"
    FAILING = "failing"
    NEVER_SCANNED = "never_scanned"
    CLOSED = "closed"

    @property
    def label(self) -> str:
        return "Exposing files" if self is State.EXPOSING else self.replace("_", " ").capitalize()


_TESTS = {
    State.NEVER_SCANNED: Q(last_scan=None),
    State.EXPOSING: Q(last_scan__counts__files__gt=0) | Q(last_scan__counts__unlisted__gt=0),
    State.FAILING: Q(last_scan__could_not_look=True),
}


def hidden_urls(model: type[Scan | Target], suppressed: Suppressed) -> list[str]:
    """The start URLs of scans or targets that are suppressed."""
    if not suppressed:
        return []
    rows = model._default_manager.order_by()
    names = filter(suppressed.touches_host, rows.values_list("host_name", flat=True).distinct())
    urls = rows.filter(host_name__in=list(names)).values_list("url", flat=True).distinct()
    return [url for url in urls if suppressed.hides(parse_url(url))]


def unsuppressed(model: type[Started]) -> QuerySet[Started]:
    return model._default_manager.exclude(url__in=hidden_urls(model, Suppressed.load()))


def covered_targets() -> QuerySet[Target]:
    """Each with its `state`."""
    rows = unsuppressed(Target).annotate(
        state=Case(
            *(When(test, then=Value(state.value)) for state, test in _TESTS.items()),
            default=Value(State.CLOSED.value),
        )
    )
    urgency = Case(*(When(state=state.value, then=rank) for rank, state in enumerate(State)))
    return rows.select_related("last_scan").order_by(urgency, "host_name", "id")


def state_counts() -> dict[State, int]:
    counts = dict(covered_targets().order_by().values_list("state").annotate(Count("id")))  # type: ignore[misc]
    return {state: counts.get(state, 0) for state in State}


def recent_scans() -> QuerySet[Scan]:
    return unsuppressed(Scan).order_by("-id")
