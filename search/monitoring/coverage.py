"""Where each target stands. Finding nothing and being unable to look are never the same state."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TypeVar

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Left
from django.utils.timezone import localdate

from search.backends.suppression import exclude_suppressed
from search.db.lookups import AnyId
from search.models import Finding, Host, ListedDirectory, Observation, Scan, Target
from search.models.findings import CheckResult
from search.models.names import listing_key
from search.models.suppression import Suppressed
from search.store.outbox import write_transaction
from search.values.record import Status
from search.values.urls import DEFAULT_PORTS, parse_url

Started = TypeVar("Started", Scan, Target)


class State(StrEnum):
    """In the order in which they call for attention."""

    EXPOSING = "exposing"
    FAILING = "failing"
    NO_LISTING = "no_listing"
    NEVER_SCANNED = "never_scanned"
    CLOSED = "closed"

    @property
    def label(self) -> str:
        return "Exposing files" if self is State.EXPOSING else self.replace("_", " ").capitalize()


_TESTS = {
    State.NEVER_SCANNED: Q(last_scan=None),
    State.EXPOSING: Q(exposed_files__gt=0),
    State.FAILING: Q(last_scan__could_not_look=True),
    State.NO_LISTING: Q(last_scan__counts__never_listed__gt=0),
}


def hidden_urls(model: type[Scan | Target | ListedDirectory], suppressed: Suppressed) -> list[str]:
    """The URLs of scans, targets or directories that are suppressed."""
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


def not_fully_seen() -> QuerySet[Target]:
    """Return the targets at which finding nothing proves nothing. An expired one is not scanned."""
    gaps = (_TESTS[state] for state in (State.NEVER_SCANNED, State.FAILING, State.NO_LISTING))
    return unsuppressed(Target).filter(Q(*gaps, authorised_until__lt=localdate(), _connector=Q.OR))


def state_counts() -> dict[State, int]:
    counts = dict(covered_targets().order_by().values_list("state").annotate(Count("id")))  # type: ignore[misc]
    return {state: counts.get(state, 0) for state in State}


def recent_scans() -> QuerySet[Scan]:
    return unsuppressed(Scan).order_by("-id")


def count_exposed_on(host_ids: Iterable[int]) -> None:
    """Bring the targets of some hosts up to date, after their files have changed."""
    names = Host.objects.filter(AnyId(F("id"), sorted(host_ids))).values("name")
    is_deleted = ~Exists(Host.objects.filter(name=OuterRef("host_name")))
    has_lost_host = is_deleted & Q(exposed_files__gt=F("unindexed_files"))
    count_exposed(Target.objects.filter(Q(host_name__in=names) | has_lost_host))


def count_exposed(targets: QuerySet[Target]) -> None:
    """Store how many files each target exposes, by its last scan and by the index since."""
    for target_id in list(targets.values_list("id", flat=True)):
        # Under the lock, so that a count cannot replace one that was made after it.
        with write_transaction():
            row = Target.objects.filter(id=target_id)
            for target in row.select_related("last_scan"):
                scan = target.last_scan
                exposed, indexed = _exposed_files(target, scan) if scan else (0, 0)
                row.update(exposed_files=exposed, unindexed_files=exposed - indexed)


def _exposed_files(target: Target, scan: Scan) -> tuple[int, int]:
    """Return how many files it exposes, and how many of those the index shows."""
    files = _files_under(target)
    is_served = Q(status=Status.PRESENT, refusal=None)
    served = exclude_suppressed(files.filter(is_served), "id")
    if scan.could_not_look and not scan.exposed:
        # What the index had before an outage proves nothing now.
        checks = Finding.objects.filter(observation=OuterRef("pk"), checked__gte=scan.updated)
        was_checked = Exists(checks.filter(check_result=CheckResult.REACHABLE))
        indexed = served.filter(was_checked | Q(last_seen__gt=scan.updated)).count()
        return indexed, indexed
    # Only a URL's own answer ends what the scan saw: not a deletion from the index, nor an import.
    ended = files.filter(last_seen__gte=scan.started).exclude(refusal=None).count()
    indexed = served.count()
    return max(indexed, scan.exposed + scan.counts.get("refused", 0) - ended), indexed


def _files_under(target: Target) -> QuerySet[Observation]:
    start = target.start
    same_origin = Q(is_https=start.scheme == "https", port=start.port)
    # A server may upgrade a target to https, and a script has other starts beside this one.
    upgraded = Q(is_https=True, port=DEFAULT_PORTS["https"]) if target.port is None else Q()
    is_ours = Q(listing_key=listing_key(start)) | Q(listing_key=None)
    covered = ((same_origin | upgraded) & is_ours) | (Q() if start.query else same_origin)
    rows = Observation.objects.alias(top=Left("directory__text", len(target.directory)))
    rows = rows.filter(covered, host__name=target.host_name, top=target.directory)
    return rows.exclude(status=Status.REPLACED)
