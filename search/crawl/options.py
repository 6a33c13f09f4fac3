"""The options of a crawl."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from search.http.options import ConnectionOptions
from search.values.text import decode
from search.values.urls import Url


@dataclass(frozen=True)
class CrawlOptions:
    access: ConnectionOptions = field(default_factory=lambda: ConnectionOptions(connections=8))
    hashes: bool = True
    inspects: bool = False
    rehashes: bool = False
    obeys_robots: bool = True
    exclusions: tuple[str, ...] = ()
    named_paths: tuple[Url, ...] = ()
    """URLs under the start to request even if no listing names them."""
    asks_for_imported: bool = False
    """Also request the files that are known only from an import, if a rule matches them."""
    max_depth: int | None = None
    max_files: int | None = None
    max_bytes: int | None = None
    max_seconds: int | None = None

    def excludes(self, relative_path: bytes) -> bool:
        """Whether an exclusion matches. One with a slash inside is a path; any other is a name."""
        if not self.exclusions:
            return False
        names = [name for name in decode(relative_path).split("/") if name]
        for pattern in self.exclusions:
            is_path = "/" in pattern.removesuffix("/")
            subjects = ["/".join(names[: i + 1]) for i in range(len(names))] if is_path else names
            if any(fnmatchcase(subject, pattern.strip("/")) for subject in subjects):
                return True
        return False
