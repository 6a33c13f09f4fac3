"""What manifests say about components: names and versions, and nothing else."""

from enum import IntEnum
from typing import NamedTuple

ARCHIVE = "archive"
"""The kind of manifest that an archive is, when its members name components."""


class Basis(IntEnum):
    """How a copy of a component is known, the surest first."""

    MANIFEST = 0
    PATH = 1
    CATALOGUE = 2


class Entry(NamedTuple):
    """One component that a file names."""

    ecosystem: str
    name: str
    version: str
    is_installed: bool
    """Or else it is only declared, as in a lock file."""
    basis: int = Basis.MANIFEST
    member: str = ""
    """The path inside an archive of the file that names it."""


class Reading(NamedTuple):
    """What one content names, when it is read as one kind of manifest."""

    kind: str
    entries: tuple[Entry, ...] = ()
    problem: str = ""
    """Why it may name more than these. It quotes no content."""
