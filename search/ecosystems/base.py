"""What an ecosystem declares, and what the readers of manifests share."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from packageurl import PackageURL

from search.values.components import Entry, Reading
from search.values.encoding import encoding_of_file
from search.values.inspection import is_in_dependency
from search.values.text import counted

_NAME = re.compile(r"@?\w[\w.+~-]{0,213}(?:[/:][\w.+~-]{1,213})?", re.ASCII)
_VERSION = re.compile(r"[\w.+!~#/-]{1,100}", re.ASCII)


class BrokenManifest(Exception):
    """The message says what is wrong, and quotes no content."""


class Named(NamedTuple):
    """A name and a version as a manifest gives them. Either may be missing, or not even text."""

    name: Any
    version: Any

    @property
    def is_well_formed(self) -> bool:
        """This also keeps out the URLs that stand in for versions, which may hold a password."""
        are_text = isinstance(self.name, str) and isinstance(self.version, str)
        return are_text and bool(_NAME.fullmatch(self.name) and _VERSION.fullmatch(self.version))


@dataclass(frozen=True)
class ManifestKind:
    name: str
    """It is stored, so it must not change."""
    ecosystem: str
    pattern: re.Pattern[str]
    parse: Callable[[str], Iterable[Named]]
    is_installed: bool

    def is_at(self, path: str) -> bool:
        # A lock file that a library ships says nothing about the server.
        counts = self.is_installed or not is_in_dependency(path)
        return counts and bool(self.pattern.search(path))

    def read(self, data: bytes) -> Reading:
        try:
            if (text := encoding_of_file(data[:4096])) is None:
                raise BrokenManifest("it is not text")
            named = list(self.parse(data.decode(text.encoding, "replace").lstrip("\ufeff")))
        except BrokenManifest as error:
            return Reading(self.name, problem=str(error))
        except (AttributeError, KeyError, TypeError, RecursionError):
            return Reading(self.name, problem=f"it does not have the layout of {self.name}")
        good = [each for each in named if each.is_well_formed]
        entries = (Entry(self.ecosystem, *each, self.is_installed) for each in dict.fromkeys(good))
        left_out = counted(len(named) - len(good), "entry", "entries")
        problem = f"{left_out} with no plain name and version" if good != named else ""
        return Reading(self.name, tuple(entries), problem)


@dataclass(frozen=True)
class Ecosystem:
    name: str
    """As in a package URL. It is stored, and is public."""
    title: str
    osv_name: str | None
    normalise: Callable[[str], str]
    """Returns the form of a name that is the same for all its spellings."""
    sort_key: Callable[[str], Any]
    """Returns what sorts as the version does, or None if it cannot be ordered."""
    manifests: tuple[ManifestKind, ...]
    manifest_endings: tuple[str, ...]
    """How the path of any of its manifests ends."""
    query: str
    """A search that finds at least every file whose path may bear on its components."""
    named_by_path: Callable[[str], Named | None] = lambda path: None
    is_regular: Callable[[str], bool] = lambda version: True
    """Whether a version's place in the order is certain enough to call it safe."""
    unit_of: Callable[[str], str] = lambda path: path
    """Returns the path of the folder or file that is one installed copy, given a file in it."""
    store_root_of: Callable[[str], str | None] = lambda path: None
    """For a copy that links may lead to, returns how the paths of those links start."""

    def keys_of(self, name: str) -> tuple[str, str]:
        """Return the normalised name, and the same without Maven's group."""
        key = self.normalise(name)
        return key, key.rpartition(":")[2]

    def purl(self, name: str, version: str) -> str:
        """Return the package URL."""
        *namespace, last = re.split("[:/]", name if self.name == "maven" else self.normalise(name))
        return PackageURL(self.name, "/".join(namespace) or None, last, version).to_string()


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise BrokenManifest(f"it is not valid JSON, at line {error.lineno}") from None
    except ValueError:
        raise BrokenManifest("it is not valid JSON") from None


def names_and_versions(packages: Iterable[dict[str, Any]]) -> list[Named]:
    return [Named(package.get("name"), package.get("version")) for package in packages]
