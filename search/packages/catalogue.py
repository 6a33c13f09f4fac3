"""Add builds to the catalogue, and queue the affected hosts for attribution."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from search.db import dialect
from search.db.common import update
from search.models import File, Observation, Package, PackageFile, PackageMember
from search.models.names import lookup_key
from search.packages.builds import ArchiveMember, Build
from search.store.outbox import ChangeSet, drain_outbox, write_transaction
from search.store.writer import Counts
from search.values import InvalidValue
from search.values.hashes import EMPTY_SHA256
from search.values.text import clean_label, quoted
from search.values.versions import package_key, version_key

DEFAULT_CHANNEL = "local"

_BATCH_SIZE = 1000


class CatalogueWriter:
    """Stores builds in batches. Call `finish` after the last one."""

    def __init__(self, reject: Callable[[str, object], None]) -> None:
        self.counts = Counts()
        self._reject = reject
        self._waiting: list[tuple[Build, str]] = []

    def add(self, build: Build, place: str) -> None:
        if build.members is not None:
            self._flush()
        self._waiting.append((build, place))
        if build.members is not None or len(self._waiting) >= _BATCH_SIZE:
            self._flush()

    def finish(self) -> Counts:
        self._flush()
        drain_outbox()
        return self.counts

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        with write_transaction() as change_set:
            batch = _Batch([build for build, _ in waiting], change_set)
            for build, place in waiting:
                try:
                    outcome = batch.merge(build)
                except InvalidValue as error:
                    self._reject(place, error)
                else:
                    setattr(self.counts, outcome, getattr(self.counts, outcome) + 1)
            batch.save()


class _Batch:
    def __init__(self, builds: Sequence[Build], change_set: ChangeSet) -> None:
        self._change_set = change_set
        packages = Package.objects.filter(name__in={build.package for build in builds})
        self._packages = {(p.channel, p.ecosystem, p.name): p for p in packages}
        by_id = {package.pk: package for package in self._packages.values()}
        self._rows: dict[tuple[str, str, str], list[PackageFile]] = {}
        for row in PackageFile.objects.filter(package__in=by_id, name__in={b.name for b in builds}):
            row.package = by_id[row.package_id]
            key = row.package.ecosystem, row.package.name, row.name
            self._rows.setdefault(key, []).append(row)
        self._new: list[PackageFile] = []
        self._maybe_empty: set[int] = set()

    def merge(self, build: Build) -> str:
        """Add or update one build. Return "new", "changed" or "unchanged"."""
        rows = self._rows.setdefault((build.ecosystem, build.package, build.name), [])
        row = _same_file(build, rows)
        if row and _contradicts(build, row):
            raise InvalidValue(
                f"the catalogue has another {quoted(build.name, 200)} in {row.package.channel}, "
                "with a different hash or size; use another --channel, or delete that one first"
            )
        channel = build.channel or (row.package.channel if row else DEFAULT_CHANNEL)
        build.summary = build.summary or (row.package.summary if row else "")
        package, gained_summary = self._package(channel, build)
        if row is None:
            row = PackageFile(name=build.name, has_contents=False, is_python=False)
            rows.append(row)
            self._new.append(row)
        elif row.package_id != package.pk:
            self._maybe_empty.add(row.package_id)

        is_new, had_contents, before = row.version == "", row.has_contents, _values(row)
        row.package = package
        _merge_fields(row, build)
        if build.members is not None and not row.has_contents:
            row.has_contents, row.is_python, row.dist_info = True, build.is_python, build.dist_info
            row.save()
            self._add_members(row, build.members)
        elif row.pk and _values(row) != before:
            row.save()
        is_corrected = (
            had_contents and build.members_are_hashed and self._correct_members(row, build)
        )
        is_changed = gained_summary or is_corrected or _values(row) != before
        return "new" if is_new else "changed" if is_changed else "unchanged"

    def _package(self, channel: str, build: Build) -> tuple[Package, bool]:
        """Find or create the package. Also return whether its empty summary was just filled in."""
        summary = clean_label(build.summary)
        package = self._packages.get((channel, build.ecosystem, build.package))
        if package is None:
            package = self._packages[channel, build.ecosystem, build.package] = (
                Package.objects.create(
                    channel=channel,
                    ecosystem=build.ecosystem,
                    name=build.package,
                    key=package_key(build.package, build.ecosystem),
                    summary=summary,
                )
            )
        elif package.is_sample:
            raise InvalidValue(f"{package} is sample data; use another --channel")
        elif summary and not package.summary:
            package.summary = summary
            package.save()
            return package, True
        return package, False

    def _add_members(self, row: PackageFile, members: list[ArchiveMember]) -> None:
        columns = ["package_file_id", *ArchiveMember._fields]
        dialect().insert(
            PackageMember._meta.db_table, columns, [(row.pk, *member) for member in members]
        )
        self._change_set.hosts_with_changed_files |= affected_hosts(row)

    def _correct_members(self, row: PackageFile, build: Build) -> bool:
        """Replace a stale manifest's hashes with the archive's own. Return whether any differed."""
        stored = {path: rest for path, *rest in row.members.values_list("path", "id", "sha256")}
        members = build.members or []
        stale = [m for m in members if m.path in stored and stored[m.path][1] != m.sha256]
        unlisted = [member for member in members if member.path not in stored]
        if stale or unlisted:
            self._change_set.hosts_with_changed_files |= affected_hosts(row)
            rows = [(member.sha256, member.size, stored[member.path][0]) for member in stale]
            update(PackageMember._meta.db_table, ["sha256", "size"], rows)
            self._add_members(row, unlisted)
        return bool(stale or unlisted)

    def save(self) -> None:
        PackageFile.objects.bulk_create(row for row in self._new if row.pk is None)
        delete_empty_packages(Package.objects.filter(id__in=self._maybe_empty))


def _same_file(build: Build, rows: list[PackageFile]) -> PackageFile | None:
    """Find the build's row among the rows with its name.

    A row in the same channel wins. Failing that, a row matches if either side has no real channel
    yet and their hashes agree.
    """
    for row in rows:
        if row.package.channel == (build.channel or DEFAULT_CHANNEL):
            return row
    for row in rows:
        is_unplaced = build.channel is None or row.package.channel == DEFAULT_CHANNEL
        if is_unplaced and not row.package.is_sample and not _contradicts(build, row):
            return row
    return None


def _contradicts(build: Build, row: PackageFile) -> bool:
    pairs = [(build.sha256, row.sha256), (build.md5, row.md5), (build.size, row.size)]
    return any(new and old and new != old for new, old in pairs)


def _merge_fields(row: PackageFile, build: Build) -> None:
    """Copy the build's values to its row.

    A channel's metadata overwrites values, while an archive only fills in blanks. So the result is
    the same whichever is added first.
    """
    is_metadata = build.members is None
    fields = ("type", "version", "build", "platform", "size", "sha256", "md5", "url")
    for field in (*fields, "labels", "downloads"):
        value = getattr(build, field)
        is_given = value is not None and (value != "" or field == "labels")
        if is_given and (is_metadata or getattr(row, field) in (None, "")):
            setattr(row, field, value)
    row.version_key = version_key(row.version)
    row.updated = build.uploaded or row.updated or build.built


def _values(row: PackageFile) -> list[Any]:
    return [getattr(row, field.attname) for field in PackageFile._meta.concrete_fields]


def affected_hosts(row: PackageFile) -> set[int]:
    """Return the ids of hosts that have one of this archive's files, or its conda-meta entry."""
    hashes = row.members.exclude(sha256=EMPTY_SHA256).values("sha256")
    entry = f"{row.package.name}-{row.version}-{row.build}.json".encode()
    conditions = [
        Q(file__in=File.objects.filter(sha256__in=hashes)),
        Q(name__key=lookup_key(entry)),
    ]
    return {
        host_id
        for condition in conditions
        for host_id in Observation.objects.filter(condition)
        .values_list("host", flat=True)
        .distinct()
    }


def delete_empty_packages(packages: QuerySet[Package]) -> None:
    packages.filter(~Exists(PackageFile.objects.filter(package=OuterRef("pk")))).delete()
