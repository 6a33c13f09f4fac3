"""Work out the copies of components from the paths of some files and what their manifests name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from search.ecosystems import ECOSYSTEMS, manifest_at, proved_by
from search.ecosystems.maven import ARCHIVE_ENDINGS
from search.models.names import lookup_key
from search.values.components import ARCHIVE, Basis, Entry, Reading
from search.values.inspection import PARTIAL
from search.values.versions import NPM


class ServedFile(NamedTuple):
    id: int
    origin: tuple[int, bool, int]
    """The id of its host, whether it is on https, and its port."""
    path: str
    inspected: str | None
    readings: dict[str, Reading]
    """By kind."""

    @property
    def _readings_that_count(self) -> list[Reading]:
        kind = manifest_at(self.path)
        names = [ARCHIVE, *([kind.name] if kind else [])]
        return [self.readings[name] for name in names if name in self.readings]

    def places(self) -> Iterator["Place"]:
        for entry in proved_by(self.path):
            yield Place(self, entry)
        for reading in self._readings_that_count:
            yield from (Place(self, entry) for entry in reading.entries)

    def gap(self) -> str:
        """Say why the file may hold components that are not known, if it may."""
        readings, is_java = self._readings_that_count, self.path.endswith(ARCHIVE_ENDINGS)
        if problem := "; ".join(each.problem for each in readings if each.problem):
            return problem
        if self.inspected == PARTIAL and (is_java or ARCHIVE in self.readings):
            return "it was inspected only in part"
        if is_java and not self.inspected:
            return "it was not inspected"
        if readings or any(proved_by(self.path)):
            return ""
        if is_java:
            return "neither its content nor its name gives a version"
        return "it has not been read as a manifest" if manifest_at(self.path) else ""


class Place(NamedTuple):
    file: ServedFile
    entry: Entry

    @property
    def path(self) -> str:
        """Of the file that names the component, through any archives."""
        return self.file.path + (f"!/{self.entry.member}" if self.entry.member else "")

    @property
    def unit(self) -> str:
        return ECOSYSTEMS[self.entry.ecosystem].unit_of(self.path)

    @property
    def component(self) -> tuple[str, str, str]:
        """Its normalised name, its ecosystem and its version."""
        name, ecosystem = self.entry.name, self.entry.ecosystem
        return ECOSYSTEMS[ecosystem].normalise(name), ecosystem, self.entry.version

    @property
    def member(self) -> str:
        """The path in the archive of its manifest, or of the jar that it is."""
        path, unit = self.path, self.unit
        return (unit if path.startswith(f"{unit}!/") else path)[len(self.file.path) + 2 :]

    @property
    def key(self) -> int:
        """A digest of where it is, which an upgrade leaves the same."""
        name, ecosystem, version = self.component
        unversioned = re.sub(rf"(?<=[-@/]){re.escape(version)}(?!\.?\d)", "", self.unit)
        place = self.file.origin[1:], unversioned, ecosystem, name
        return lookup_key(ascii(place).encode())


def not_yet_known(catalogued: list[tuple[str, Place]], known: list[Place]) -> list[Place]:
    """Keep the catalogue's places, each with its root, that no manifest or path gives already."""
    installed = (place for place in known if place.entry.is_installed) if catalogued else ()
    taken = {_slot(place, root) for place in installed for root in _roots_of(place)}
    return [place for root, place in catalogued if _slot(place, root) not in taken]


def _roots_of(place: Place) -> list[str]:
    """Return the folders that the catalogue may give as the root of this copy."""
    above = place.unit.rpartition("/")[0] + "/"
    # An egg is a root of its own.
    return [above.removesuffix("conda-meta/"), f"{place.unit}/"]


def _slot(place: Place, root: str) -> tuple[object, ...]:
    name, ecosystem, _ = place.component
    return place.file.origin, root, ecosystem, "" if ecosystem == NPM else name


def one_for_each_copy(places: Iterable[Place]) -> list[Place]:
    """Prefer a manifest to a path, and a package's own folder to the links that lead to it."""
    by_unit = defaultdict(list)
    for place in places:
        by_unit[place.file.origin, place.entry.ecosystem, place.unit].append(place)
    copies = defaultdict(list)
    for same in by_unit.values():
        read = {each.component: each for each in same if each.entry.basis == Basis.MANIFEST}
        for place in read.values() or [min(same, key=_manifest_first)]:
            copies[place.file.origin, place.component, place.entry.is_installed].append(place)
    return [place for same in copies.values() for place in _without_links(same)]


def _manifest_first(place: Place) -> tuple[bool, int]:
    return not manifest_at(place.path), place.file.id


def _without_links(copies: list[Place]) -> list[Place]:
    root_of = ECOSYSTEMS[copies[0].entry.ecosystem].store_root_of
    roots = [root_of(place.path) if copies[1:] else None for place in copies]
    starts = tuple(filter(None, roots))
    pairs = zip(copies, roots, strict=True)
    return [place for place, root in pairs if root or not place.path.startswith(starts)]
