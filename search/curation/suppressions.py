"""Suppressing, lifting and purging.

Searches filter as they run. Totals that were stored earlier are dropped or counted again here.
"""

from collections.abc import Callable
from copy import copy

from django.db.models import F, Q, QuerySet

from search.alerts.digests import recount_digests
from search.backends.database import count_matches, matching_rows
from search.backends.suppression import hidden_by
from search.db.lookups import AnyId
from search.db.statements import Sql, sql
from search.models import Host, HostSummary, Installation, ListedDirectory, Scan, Suppression
from search.models.suppression import Suppressed
from search.monitoring.coverage import hidden_urls
from search.monitoring.scans import recount_scans
from search.store.audit import record
from search.store.deleting import delete_by_id, delete_if_unused
from search.store.outbox import ChangeSet, drain_outbox, write_transaction
from search.values.urls import parse_url


def suppress(target: Suppression, reason: str, who: object) -> Suppression:
    """If the target is suppressed already, a new reason is added to that suppression's."""
    with write_transaction() as change_set:
        stored = Suppression.objects.filter(key=target.key).first()
        if stored is None:
            stored, target.reason, target.author = target, reason, str(who)
            stored.save()
            record(who, "suppressed", stored.target, {"reason": (None, reason)})
        elif reason and f"; {reason}; " not in f"; {stored.reason}; ":
            before, stored.reason = stored.reason, f"{stored.reason}; {reason}"
            stored.save(update_fields=["reason"])
            record(who, "changed", stored, {"reason": (before, stored.reason)})
        host_ids = _forget_totals(stored, change_set)
    _count_again(stored, host_ids)
    return stored


def lift(suppression: Suppression, who: object, why: str | None = None) -> None:
    with write_transaction() as change_set:
        host_ids = _forget_totals(suppression, change_set)
        record(who, "lifted", suppression.target, {"reason": (suppression.reason, why)})
        Suppression.objects.filter(pk=suppression.pk).delete()
    _count_again(suppression, host_ids)


def purge(
    suppression: Suppression,
    who: object,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Delete what it hides, and keep the suppression. Return how many observations went."""
    host_ids = _host_ids(suppression)
    ids = [row_id for (row_id,) in _hidden_rows(suppression, "o.id").fetch()]
    record(who, "purged", suppression.target, {"observations": (len(ids), 0)})
    delete_by_id(ids, progress)
    suppressed = Suppressed([suppression])
    for scan in _scans_on(suppression, host_ids).exclude(hidden_problems=[]):
        scan.hidden_problems = [p for p in scan.hidden_problems if not suppressed.is_named_in(p)]
        scan.save(update_fields=["hidden_problems"])
    Scan.objects.filter(url__in=hidden_urls(Scan, suppressed)).delete()
    directories = ListedDirectory.objects
    for url in hidden_urls(ListedDirectory, suppressed):
        directories.filter(host_name=parse_url(url).host, url=url).delete()
    hosts = Host.objects.filter(AnyId(F("id"), host_ids))
    # A curator's correction goes only with the whole host.
    hosts = hosts if suppression.kind == Suppression.Kind.HOST else hosts.filter(curated={})
    delete_if_unused(Host, list(hosts.values_list("id", flat=True)))
    drain_outbox()
    return len(ids)


def reach_of(target: Suppression) -> tuple[int, int]:
    """Return how many observations an unsaved suppression would hide, and on how many hosts."""
    with write_transaction(dry_run=True):
        trial = Suppression.objects.filter(key=target.key).first() or copy(target)
        trial.save()
        [(rows, hosts)] = _hidden_rows(trial, "count(*), count(DISTINCT o.host_id)").fetch()
    return rows, hosts


def count_hidden(suppression: Suppression) -> int:
    return count_matches(hidden_by(suppression).condition, include_suppressed=True)


def _hidden_rows(suppression: Suppression, columns: str) -> Sql:
    condition = hidden_by(suppression).condition
    rows = matching_rows(condition, "o.id, o.host_id", include_suppressed=True)
    return sql(f"SELECT {columns} FROM ({{}}) o", rows)


def _host_ids(suppression: Suppression) -> list[int]:
    if suppression.digest:
        return [i for (i,) in _hidden_rows(suppression, "DISTINCT o.host_id").fetch()]
    hidden = hidden_by(suppression)
    return hidden.hosts + hidden.hosts_in_part


def _forget_totals(suppression: Suppression, change_set: ChangeSet) -> list[int]:
    host_ids = _host_ids(suppression)
    for model in (HostSummary, Installation) if host_ids else ():
        model._default_manager.filter(AnyId(F("host_id"), host_ids)).delete()
    change_set.hosts_with_changed_files.update(host_ids)
    return host_ids


def _scans_on(suppression: Suppression, host_ids: list[int]) -> QuerySet[Scan]:
    names = Host.objects.filter(AnyId(F("id"), host_ids)).values("name")
    # A scan that found no file has no host in the index, and any scan's messages may name one.
    chosen = Q(host_name__in=names)
    if name := suppression.host_name:
        chosen |= (
            Q(host_name=name) | Q(problems__icontains=name) | Q(hidden_problems__icontains=name)
        )
    return Scan.objects.filter(chosen)


def _count_again(suppression: Suppression, host_ids: list[int]) -> None:
    recount_scans(_scans_on(suppression, host_ids))
    recount_digests(host_ids)
    drain_outbox()
