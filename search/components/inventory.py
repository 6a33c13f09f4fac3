"""Keep the stored copies of components in step with the files that hosts serve."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from django.db.models import Exists, F, Model, OuterRef

from search.backends.database import matching_rows
from search.components.catalogued import catalogued_on, certain_installations
from search.components.matching import match_components
from search.components.places import Place, ServedFile, not_yet_known, one_for_each_copy
from search.db import dialect
from search.db.common import Row
from search.db.lookups import AnyId
from search.ecosystems import ECOSYSTEMS, manifest_at
from search.models import Component, ComponentCopy, ComponentGap, Manifest, Observation
from search.query.conditions import IS_PRESENT, Attribute, Condition, InIds, all_of, any_of
from search.query.reader import read_query
from search.store.outbox import notify, write_transaction
from search.values.components import ARCHIVE, Entry, Reading
from search.values.inspection import PARTIAL
from search.values.record import Refusal, Status

SUBSCRIBER = "components"
_FILES_IN_A_BATCH = 20_000
_COPY_COLUMNS = ["host_id", "observation_id", "component_id"]
_COPY_COLUMNS += ["member", "is_installed", "basis", "place_key"]


def refresh_components(host_ids: Collection[int]) -> None:
    """The outbox subscriber, for hosts whose files have changed."""
    # Some copies come from what the catalogue has identified, so that must be up to date.
    while notify("packages"):
        pass
    candidates = _candidates(sorted(host_ids))
    with dialect().bulk_write_mode() as pause:
        for hosts in _batches(candidates):
            _refresh(hosts, {row_id for host_id in hosts for row_id in candidates[host_id]})
            pause()
    unused = Component.objects.filter(
        ~Exists(ComponentCopy.objects.filter(component=OuterRef("pk")))
    )
    if unused.exists():
        with write_transaction():
            unused.delete()


@cache
def _may_name_components() -> Condition:
    return any_of(read_query(each.query).explicit for each in ECOSYSTEMS.values())


def _candidates(host_ids: list[int]) -> dict[int, set[int]]:
    """Map hosts to the files worth a look. This takes no lock, so some may be gone by then."""
    by_path = all_of([_may_name_components(), IS_PRESENT, InIds(Attribute.HOST_ID, (*host_ids,))])
    rows = list(matching_rows(by_path, "o.id, o.host_id", include_suppressed=True).fetch())
    if (archives := Manifest.objects.filter(kind=ARCHIVE)).exists():
        on_hosts = Observation.objects.filter(AnyId(F("host_id"), host_ids), status=Status.PRESENT)
        own, shared = (
            archives.filter(observation=OuterRef("pk")),
            archives.filter(file=OuterRef("file")),
        )
        rows += on_hosts.filter(Exists(shared) | Exists(own)).values_list("id", "host")
    rows += certain_installations(host_ids).values_list("witness_id", "host")
    found = defaultdict(set)
    for row_id, host_id in [*rows, *_stored_files(host_ids)]:
        found[host_id].add(row_id)
    return found


def _stored_files(host_ids: list[int]) -> Iterator[Row]:
    for rows in (ComponentCopy.objects, ComponentGap.objects):
        yield from rows.filter(AnyId(F("host_id"), host_ids)).values_list("observation", "host")


def _batches(candidates: dict[int, set[int]]) -> Iterator[list[int]]:
    hosts, size = [], 0
    for host_id in sorted(candidates):
        hosts.append(host_id)
        if (size := size + len(candidates[host_id])) >= _FILES_IN_A_BATCH:
            yield hosts
            hosts, size = [], 0
    if hosts:
        yield hosts


def _refresh(host_ids: list[int], candidates: set[int]) -> None:
    with write_transaction() as change_set:
        # What is stored may come from a later refresh, which saw newer files.
        stored = {row_id for row_id, _ in _stored_files(host_ids)}
        catalogued = list(catalogued_on(host_ids))
        served = _served_files(candidates | stored | {each.observation_id for each in catalogued})
        files = {file.id: file for file in served}
        known = [place for file in served for place in file.places()]
        added = not_yet_known(
            [(root, Place(files[i], entry)) for i, root, entry in catalogued if i in files], known
        )
        places = one_for_each_copy(known + added)
        ids = _component_ids(places)
        copies = {
            (
                *(each.file.origin[0], each.file.id, ids[each.component], each.member),
                *(each.entry.is_installed, int(each.entry.basis), each.key),
            )
            for each in places
        }
        explained = {place.file.id for place in added if manifest_at(place.path)}
        gaps = {
            (file.origin[0], file.id, cause)
            for file in served
            if file.id not in explained and (cause := file.gap())
        }
        changed = _replace(ComponentCopy, _COPY_COLUMNS, host_ids, copies)
        changed |= _replace(ComponentGap, [*_COPY_COLUMNS[:2], "cause"], host_ids, gaps)
        change_set.hosts_with_changed_components |= changed
        # In the same transaction, so that a new component is never taken for an unaffected one.
        match_components(change_set, Component.objects.filter(AnyId(F("id"), [*ids.values()])))


def _served_files(ids: set[int]) -> list[ServedFile]:
    served = Observation.objects.filter(AnyId(F("id"), sorted(ids)), status=Status.PRESENT)
    rows = served.exclude(refusal=Refusal.LISTED).values_list(
        *("id", "host_id", "is_https", "port", "directory__text", "name__text"),
        *("file_id", "file__inspected", "own_labels"),
    )
    of_contents = _readings("file_id", {row[6] for row in rows if row[6]})
    of_rows = _readings("observation_id", {row[0] for row in rows if row[8]})
    return [
        ServedFile(
            row_id,
            (host_id, is_https, port),
            directory + name,
            inspected or (PARTIAL if own else None),
            of_rows[row_id] | of_contents[file_id],
        )
        for row_id, host_id, is_https, port, directory, name, file_id, inspected, own in rows
    ]


def _readings(column: str, ids: set[int]) -> dict[int, dict[str, Reading]]:
    found: dict[int, dict[str, Reading]] = defaultdict(dict)
    manifests = Manifest.objects.filter(AnyId(F(column), sorted(ids)))
    for key, kind, entries, problem in manifests.values_list(column, "kind", "entries", "problem"):
        found[key][kind] = Reading(kind, tuple(map(Entry._make, json.loads(entries))), problem)
    return found


def _component_ids(places: list[Place]) -> dict[Row, int]:
    """Return the id of each place's component, adding those that are new."""
    names = {place.component: place.entry.name for place in reversed(places)}
    table, columns = Component._meta.db_table, ["key", "ecosystem", "version"]
    stored = dialect().select(table, [*columns, "id"], columns, list(names))
    ids: dict[Row, int] = {tuple(row[:3]): row[3] for row in stored}
    new = sorted(names.keys() - ids.keys())
    rows = [(*c, names[c], ECOSYSTEMS[c[1]].keys_of(names[c])[1], False, 0) for c in new]
    added = dialect().insert(table, [*columns, "name", "short_key", "is_matched", "severity"], rows)
    return ids | dict(zip(new, added, strict=True))


def _replace(
    model: type[Model], columns: list[str], host_ids: list[int], rows: set[Any]
) -> set[int]:
    """Make these the rows of some hosts, and return the hosts whose rows have changed."""
    manager = model._default_manager
    found = manager.filter(AnyId(F("host_id"), host_ids)).values_list("id", *columns)
    stored = {row[1:]: row[0] for row in found}
    if outdated := [stored[row] for row in stored.keys() - rows]:
        manager.filter(AnyId(F("id"), outdated)).delete()
    dialect().insert(model._meta.db_table, columns, sorted(rows - stored.keys()))
    return {row[0] for row in rows ^ stored.keys()}
