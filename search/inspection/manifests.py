"""Collect the components that one file, or the members of one archive, name."""

from search.ecosystems import ECOSYSTEMS, manifest_at, proved_by
from search.ecosystems.base import ManifestKind
from search.inspection import limits
from search.inspection.stream import Stream
from search.values.components import ARCHIVE, Entry, Reading


def read_manifest(kind: ManifestKind, stream: Stream) -> Reading:
    """Leave the stream unread, so that it can be searched for secrets too."""
    data = stream.peek(limits.MAX_MANIFEST_BYTES + 1)
    if len(data) > limits.MAX_MANIFEST_BYTES:
        return Reading(kind.name, problem=f"it is over {limits.MAX_MANIFEST_BYTES >> 20} MB")
    reading = kind.read(data)
    if len(reading.entries) > limits.MAX_COMPONENTS:
        return Reading(kind.name, reading.entries[: limits.MAX_COMPONENTS], _too_many())
    return reading


def _too_many() -> str:
    return f"only its first {limits.MAX_COMPONENTS:,} components are kept"


class ArchiveManifests:
    def __init__(self) -> None:
        self._entries: dict[object, Entry] = {}
        self._first_problem, self._problems = "", 0

    def visit(self, path: str, stream: Stream) -> None:
        for entry in proved_by(path):
            # Each file of a .dist-info folder proves the same.
            self._add(ECOSYSTEMS[entry.ecosystem].unit_of(path), entry._replace(member=path))
        if kind := manifest_at(path):
            reading = read_manifest(kind, stream)
            for entry in reading.entries:
                self._add((path, entry), entry._replace(member=path))
            if reading.problem:
                self._first_problem = self._first_problem or f"{path}: {reading.problem}"
                self._problems += 1

    def _add(self, identity: object, entry: Entry) -> None:
        if len(self._entries) < limits.MAX_COMPONENTS:
            self._entries.setdefault(identity, entry)
        else:
            self._first_problem = _too_many()

    def as_reading(self) -> Reading | None:
        problem = self._first_problem + f"; and {self._problems - 1:,} more" * (self._problems > 1)
        entries = tuple(self._entries.values())
        return Reading(ARCHIVE, entries, problem) if entries or problem else None
