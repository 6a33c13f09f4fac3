"""Work out which packages are installed on a host, and which files are stock or altered.

The results are stored as `Installation` rows, and as each observation's package status.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from django.db.models import F

from search.backends.suppression import exclude_suppressed
from search.db import dialect
from search.db.lookups import AnyId
from search.db.statements import Sql
from search.models import Host, Installation, PackageFile, PackageMember
from search.models.observation import PackageStatus
from search.packages.install_paths import NPM_MANIFEST, source_of
from search.packages.matching import BuildMatch, Candidate, ExpectedFile, OriginFiles
from search.packages.npm_manifests import named_releases
from search.store.outbox import write_transaction
from search.store.package_status import save_package_statuses
from search.values.hashes import EMPTY_SHA256
from search.values.record import Status
from search.values.urls import Url
from search.values.versions import NPM

_HASHES_PER_QUERY = 2000
_CANDIDATE_COLUMNS = ("id", "package__name", "version", "build", "type", "is_python", "dist_info")

_Origin = tuple[bool, int]


class _Row(NamedTuple):
    id: int
    path: str
    sha256: bytes | None
    is_present: bool
    package_status: int
    expected_id: int | None


def attribute_files_on(host_ids: Iterable[int]) -> None:
    """Recompute the installations and package statuses of these hosts."""
    # An empty catalogue needs no work, except to clear what a deleted package left behind.
    if not PackageMember.objects.exists():
        host_ids = _hosts_with_statuses().intersection(host_ids)
    for host_id in sorted(host_ids):
        _attribute_files(host_id)


def _hosts_with_statuses() -> set[int]:
    # Written out, since a partial index is used only by a query that repeats its condition.
    rows = (
        f"SELECT host_id FROM search_observation WHERE NOT (standing = {PackageStatus.UNKNOWN:d})"
    )
    return {host_id for (host_id,) in Sql(rows).fetch()}


def _attribute_files(host_id: int) -> None:
    with write_transaction() as change_set:
        host = Host.objects.filter(id=host_id).first()
        if host is None:
            return
        host.installations.all().delete()
        origins = _rows_by_origin(host)
        has_npm = any(
            r.path.endswith(f"/{NPM_MANIFEST}") for rows in origins.values() for r in rows
        )
        named = dict(named_releases(host.observation_set.all())) if has_npm else {}
        for (is_https, port), rows in origins.items():
            files = OriginFiles({row.path: row.sha256 for row in rows if row.is_present})
            files.npm_releases = {
                row.path.removesuffix(NPM_MANIFEST): named[row.id]
                for row in rows
                if row.id in named
            }
            ids: dict[str | None, int] = {row.path: row.id for row in rows if row.is_present}
            stock = _cast_votes(files, {row.sha256 for row in rows if row.sha256} - {EMPTY_SHA256})
            matches = list(
                files.best_matches(_builds_in_conda_meta(files), lru_cache(16)(_expected_members))
            )
            identified = [match for best in matches for match in best if match.is_identified]
            _ignore_shared_paths(files, identified)
            origin = Url("https" if is_https else "http", host.name, port, b"/")
            Installation.objects.bulk_create(
                _installation(host, origin, best[0], ids.get(files.witness_of(best[0])))
                for best in matches
            )
            save_package_statuses(_changed_statuses(rows, stock, identified), change_set)


def _rows_by_origin(host: Host) -> dict[_Origin, list[_Row]]:
    columns = ("is_https", "port", "directory__text", "name__text", "query_string", "status")
    rows, observations = defaultdict(list), exclude_suppressed(host.observation_set.all(), "id")
    for is_https, port, directory, name, query, status, row_id, sha256, *stored in (
        observations.values_list(*columns, "id", "file__sha256", "standing", "expected")
    ).iterator(5000):
        path = directory + name + (f"?{query}" if query else "")
        sha256 = bytes(sha256) if sha256 else None
        rows[is_https, port].append(_Row(row_id, path, sha256, status == Status.PRESENT, *stored))
    return rows


def _cast_votes(files: OriginFiles, hashes: set[bytes]) -> set[bytes]:
    """Vote for each build that ships one of the hashes. Return the hashes that any build ships."""
    keys = [(sha256,) for sha256 in sorted(hashes)]
    builds: dict[int, Candidate] = {}
    stock = set()
    for start in range(0, len(keys), _HASHES_PER_QUERY):
        members = dialect().select(
            PackageMember._meta.db_table,
            ["package_file_id", "path", "sha256", "is_rewritten"],
            ["sha256"],
            keys[start : start + _HASHES_PER_QUERY],
        )
        if new_ids := list({member[0] for member in members} - builds.keys()):
            found = PackageFile.objects.filter(AnyId(F("id"), new_ids))
            builds |= {row[0]: Candidate(*row) for row in found.values_list(*_CANDIDATE_COLUMNS)}
        for build_id, path, sha256, is_rewritten in members:
            stock.add(sha256)
            if not is_rewritten:
                files.vote(builds[build_id], path, sha256)
    return stock


def _builds_in_conda_meta(files: OriginFiles) -> list[Candidate]:
    names = {e.rsplit("-", 2)[0] for entries in files.conda_entries.values() for e in entries}
    builds = PackageFile.objects.filter(type="conda", has_contents=True, is_python=False)
    return [
        Candidate(*row)
        for row in (builds.values_list(*_CANDIDATE_COLUMNS) if names else [])
        if row[1] in names
    ]


def _expected_members(build: Candidate) -> list[ExpectedFile]:
    members = PackageMember.objects.filter(package_file=build.id)
    rows = members.values_list("id", "path", "sha256", "is_rewritten")
    # A script whose first line npm corrects is listed again, in that form.
    forms = {
        path: bytes(sha256)
        for _, path, sha256, is_rewritten in rows
        if sha256 and is_rewritten and build.type == NPM
    }
    return [
        ExpectedFile(row_id, path, bytes(sha256), forms.get(path))
        for row_id, path, sha256, is_rewritten in rows
        if sha256 and not is_rewritten
    ]


def _installation(
    host: Host, origin: Url, match: BuildMatch, witness_id: int | None
) -> Installation:
    return Installation(
        host=host,
        root=str(origin._replace(directory=match.root.encode())),
        package_file_id=match.build.id,
        versions=match.versions,
        is_identified=match.is_identified,
        total=match.total,
        matching=match.matching,
        differing=len(match.differing),
        witness_id=witness_id,
    )


def _ignore_shared_paths(files: OriginFiles, identified: list[BuildMatch]) -> None:
    """Do not count a file as altered if another installed package ships the same path."""
    intact = {path for match in identified for path in match.intact}
    for match in identified:
        for path in [p for p in match.differing if p in intact or files.shares_namespace(match, p)]:
            del match.differing[path]
            match.total -= 1


def _changed_statuses(
    rows: list[_Row], stock: set[bytes], identified: list[BuildMatch]
) -> dict[int, tuple[int, int | None]]:
    """Return the new status and expected member of each row that changes, by observation id."""
    intact = {path for match in identified for path in match.intact}
    altered = {p: member for match in identified for p, member in match.differing.items()}
    sources = intact | {r.path for r in rows if r.is_present and r.sha256 in stock} - altered.keys()

    def status_of(row: _Row) -> tuple[int, int | None]:
        # An altered file stays marked as altered after it is gone or replaced.
        expected = altered.get(row.path) if row.is_present else row.expected_id
        if expected:
            return PackageStatus.ALTERED, expected
        if row.sha256 in stock:
            return PackageStatus.STOCK, None
        is_bytecode = source_of(row.path) in sources
        return (PackageStatus.BYTECODE if is_bytecode else PackageStatus.UNKNOWN), None

    return {
        row.id: new
        for row in rows
        if (new := status_of(row)) != (row.package_status, row.expected_id)
    }
