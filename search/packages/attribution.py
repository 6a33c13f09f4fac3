"""Keeping each host's installations, and the standing of its files, in step with the catalogue."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from django.db.models import F

from search.backends.suppression import exclude_suppressed
from search.db import dialect
from search.db.lookups import AnyId
from search.models import Host, Installation, Observation, PackageFile, PackageMember
from search.models.observation import PackageStatus
from search.packages.layout import source_of
from search.packages.matching import Candidate, Expected, Fit, Site
from search.store.outbox import write_transaction
from search.store.package_status import save_package_statuses
from search.values.hashes import EMPTY_SHA256
from search.values.record import Status
from search.values.urls import Url

_DIGESTS_AT_A_TIME = 2000
_CANDIDATE_COLUMNS = ("id", "package__name", "version", "build", "type", "is_python", "dist_info")

_Origin = tuple[bool, int]


class _Row(NamedTuple):
    id: int
    path: str
    sha256: bytes | None
    is_present: bool
    standing: int
    expected_id: int | None


def attribute_files_on(host_ids: Iterable[int]) -> None:
    for host_id in sorted(host_ids):
        # With no catalogue there is nothing to work out, unless the last package has just gone.
        if PackageMember.objects.exists() or _has_statuses(host_id):
            _attribute_files(host_id)


def _has_statuses(host_id: int) -> bool:
    return Observation.objects.filter(host=host_id).exclude(standing=PackageStatus.UNKNOWN).exists()


def _attribute_files(host_id: int) -> None:
    with write_transaction() as change_set:
        host = Host.objects.filter(id=host_id).first()
        if host is None:
            return
        host.installations.all().delete()
        for (is_https, port), rows in _rows_by_origin(host).items():
            site = Site({row.path: row.sha256 for row in rows if row.is_present})
            stock = _cast_votes(site, {row.sha256 for row in rows if row.sha256} - {EMPTY_SHA256})
            fits = list(site.fits(_named_by_conda(site), lru_cache(16)(_expected_members)))
            identified = [fit for best in fits for fit in best if fit.is_identified]
            _excuse_shared_paths(site, identified)
            origin = Url("https" if is_https else "http", host.name, port, b"/")
            Installation.objects.bulk_create(_installation(host, origin, best[0]) for best in fits)
            save_package_statuses(_changed_statuses(rows, stock, identified), change_set)


def _rows_by_origin(host: Host) -> dict[_Origin, list[_Row]]:
    columns = ("is_https", "port", "directory__text", "name__text", "query_string", "status")
    rows, observations = defaultdict(list), exclude_suppressed(host.observation_set.all(), "id")
    for is_https, port, directory, name, query, status, row_id, digest, *standing in (
        observations.values_list(*columns, "id", "file__sha256", "standing", "expected")
    ).iterator(5000):
        path = directory + name + (f"?{query}" if query else "")
        digest = bytes(digest) if digest else None
        rows[is_https, port].append(_Row(row_id, path, digest, status == Status.PRESENT, *standing))
    return rows


def _cast_votes(site: Site, digests: set[bytes]) -> set[bytes]:
    """Return those of the digests that some package ships."""
    keys = [(digest,) for digest in sorted(digests)]
    builds: dict[int, Candidate] = {}
    stock = set()
    for start in range(0, len(keys), _DIGESTS_AT_A_TIME):
        members = dialect().select(
            PackageMember._meta.db_table,
            ["package_file_id", "path", "sha256", "is_rewritten"],
            ["sha256"],
            keys[start : start + _DIGESTS_AT_A_TIME],
        )
        if unmet := list({member[0] for member in members} - builds.keys()):
            found = PackageFile.objects.filter(AnyId(F("id"), unmet))
            builds |= {row[0]: Candidate(*row) for row in found.values_list(*_CANDIDATE_COLUMNS)}
        for build_id, path, digest, is_rewritten in members:
            stock.add(digest)
            if not is_rewritten:
                site.vote(builds[build_id], path, digest)
    return stock


def _named_by_conda(site: Site) -> list[Candidate]:
    names = {e.rsplit("-", 2)[0] for entries in site.conda_entries.values() for e in entries}
    builds = PackageFile.objects.filter(type="conda", has_contents=True, is_python=False)
    return [
        Candidate(*row)
        for row in (builds.values_list(*_CANDIDATE_COLUMNS) if names else [])
        if row[1] in names
    ]


def _expected_members(build: Candidate) -> list[Expected]:
    members = PackageMember.objects.filter(package_file=build.id, is_rewritten=False)
    rows = members.values_list("id", "path", "sha256")
    return [Expected(row_id, path, bytes(digest)) for row_id, path, digest in rows if digest]


def _installation(host: Host, origin: Url, fit: Fit) -> Installation:
    return Installation(
        host=host,
        root=str(origin._replace(directory=fit.root.encode())),
        package_file_id=fit.build.id,
        versions=fit.versions,
        is_identified=fit.is_identified,
        total=fit.total,
        matching=fit.matching,
        differing=len(fit.differing),
    )


def _excuse_shared_paths(site: Site, identified: list[Fit]) -> None:
    """Two packages may ship one path, and then either one's file is in order."""
    intact = {path for fit in identified for path in fit.intact}
    for fit in identified:
        for path in [p for p in fit.differing if p in intact or site.shares_namespace(fit, p)]:
            del fit.differing[path]
            fit.total -= 1


def _changed_statuses(
    rows: list[_Row], stock: set[bytes], identified: list[Fit]
) -> dict[int, tuple[int, int | None]]:
    intact = {path for fit in identified for path in fit.intact}
    altered = {p: member for fit in identified for p, member in fit.differing.items()}
    sources = intact | {r.path for r in rows if r.is_present and r.sha256 in stock} - altered.keys()

    def standing(row: _Row) -> tuple[int, int | None]:
        # What an altered file was found to be stays on record after it is put right.
        expected = altered.get(row.path) if row.is_present else row.expected_id
        if expected:
            return PackageStatus.ALTERED, expected
        if row.sha256 in stock:
            return PackageStatus.STOCK, None
        return PackageStatus.BYTECODE if source_of(
            row.path
        ) in sources else PackageStatus.UNKNOWN, None

    return {
        row.id: new for row in rows if (new := standing(row)) != (row.standing, row.expected_id)
    }
