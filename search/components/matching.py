"""Match components with advisories. Each version is matched once, however many copies it has."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import F, QuerySet

from search.components.flaws import flaws_of
from search.components.ranges import Verdict, verdict_on
from search.db import dialect
from search.db.common import Row, update
from search.db.lookups import AnyId
from search.ecosystems import ECOSYSTEMS
from search.models import AdvisoryMatch, AffectedPackage, Component, ComponentCopy
from search.store.outbox import ChangeSet, write_transaction

_BATCH_SIZE = 500


def outdate_matches(short_keys: Collection[str]) -> None:
    """Call this in the transaction that adds, changes or deletes advisories of these packages."""
    keys = sorted(short_keys)
    for start in range(0, len(keys), _BATCH_SIZE):
        batch = Component.objects.filter(short_key__in=keys[start : start + _BATCH_SIZE])
        batch.update(is_matched=False)


def has_outdated_matches() -> bool:
    return Component.objects.filter(is_matched=False).exists()


def update_matches() -> None:
    """Match again every component whose advisories have changed."""
    outdated = Component.objects.filter(is_matched=False).order_by("short_key")
    while ids := list(outdated.values_list("id", flat=True)[: 4 * _BATCH_SIZE]):
        with write_transaction() as change_set:
            match_components(change_set, Component.objects.filter(AnyId(F("id"), ids)))


def match_components(change_set: ChangeSet, components: QuerySet[Component]) -> None:
    """Store the matches of those of the components that need it."""
    outdated = list(components.filter(is_matched=False).order_by("short_key"))
    for start in range(0, len(outdated), _BATCH_SIZE):
        batch = outdated[start : start + _BATCH_SIZE]
        ids = [component.pk for component in batch]
        AdvisoryMatch.objects.filter(AnyId(F("component_id"), ids)).delete()
        columns = ["component_id", "advisory_id", *Verdict._fields]
        dialect().insert(AdvisoryMatch._meta.db_table, columns, list(_matches(batch)))
        flaws = flaws_of(ids)
        worst = {i: max((f.level for f in flaws[i] if f.is_certain), default=0) for i in ids}
        update(
            Component._meta.db_table, ["is_matched", "severity"], [(True, worst[i], i) for i in ids]
        )
        # One that has no match may have lost its last, and a finding may be waiting on that.
        copies = ComponentCopy.objects.filter(AnyId(F("component_id"), ids))
        change_set.hosts_with_changed_components.update(
            copies.values_list("host", flat=True).distinct()
        )


def _matches(components: list[Component]) -> Iterator[Row]:
    rows = AffectedPackage.objects.filter(
        short_key__in={component.short_key for component in components}, advisory__withdrawn=None
    )
    # An advisory may name one package several times.
    by_package: dict[Row, dict[Row, tuple[list[Any], list[str]]]] = defaultdict(dict)
    for ecosystem, short_key, key, advisory_id, ranges, versions in rows.values_list(
        "ecosystem", "short_key", "key", "advisory", "ranges", "versions"
    ):
        affected = by_package[ecosystem, short_key].setdefault((advisory_id, key), ([], []))
        affected[0].extend(json.loads(ranges))
        affected[1].extend(versions.splitlines())
    for component in components:
        verdicts: dict[int, Verdict] = {}
        for (advisory_id, key), affected in by_package[
            component.ecosystem, component.short_key
        ].items():
            if component.key in (key, component.short_key) and (
                verdict := verdict_on(ECOSYSTEMS[component.ecosystem], component.version, *affected)
            ):
                if key != component.key and not _is_named_after_its_group(key):
                    verdict = verdict._replace(is_certain=False)
                verdicts[advisory_id] = max(verdict, verdicts.get(advisory_id, verdict))
        yield from ((component.pk, key, *verdict) for key, verdict in verdicts.items())


def _is_named_after_its_group(key: str) -> bool:
    """Whether a jar with this artifact's name alone is surely it, as spring-beans is Spring's."""
    group, _, artifact = key.partition(":")
    return re.split("[-._]", artifact)[0] in group
