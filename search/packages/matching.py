"""Find the builds that are installed on one server, and their altered files.

This works by voting. Suppose a build ships `lib/a.py`, and the server has a file with that hash at
`/app/lib/a.py`. That is one vote for the build being installed in `/app/`, its root. The builds
with the most votes are then compared with the server's files one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from search.packages.install_paths import REPACKAGERS, install_path_of, prefix_of, release_of
from search.values.hashes import EMPTY_SHA256
from search.values.versions import Release, name_key, version_key


class Candidate(NamedTuple):
    """A build that may be installed. The catalogue knows which files it ships."""

    id: int
    package: str
    version: str
    build: str
    type: str
    is_python: bool
    dist_info: str

    @property
    def conda_entry(self) -> str:
        return f"{self.package}-{self.version}-{self.build}"


class ExpectedFile(NamedTuple):
    """A file of a build that installers do not change, so its hash must match."""

    id: int
    path: str
    sha256: bytes


@dataclass
class BuildMatch:
    """The result of comparing one build with the files under one root."""

    root: str
    build: Candidate
    is_identified: bool
    total: int = 0
    matching: int = 0
    intact: set[str] = field(default_factory=set)
    differing: dict[str, int] = field(default_factory=dict)
    """Maps the path of each file that differs to the id of the `PackageMember` expected there."""
    versions: list[str] = field(default_factory=list)

    @property
    def score(self) -> tuple[int, int]:
        return self.matching, -len(self.differing)


class OriginFiles:
    """The present files of one origin (scheme, host and port), as a SHA256 or None by path."""

    def __init__(self, hashes: Mapping[str, bytes | None]) -> None:
        self.hashes = hashes
        self.releases: defaultdict[str, set[Release]] = defaultdict(set)
        self.conda_entries: defaultdict[str, set[str]] = defaultdict(set)
        """Maps each conda environment's folder to the `name-version-build` of its packages."""
        self._paths: defaultdict[bytes | None, list[str]] = defaultdict(list)
        self._votes: Counter[tuple[str, Candidate]] = Counter()
        for path, sha256 in hashes.items():
            self._paths[sha256].append(path)
            if "-info/" in path or "/conda-meta/" in path:
                above, folder, name = path.rsplit("/", 2)
                if release := release_of(folder):
                    self.releases[above + "/"].add(release)
                elif folder == "conda-meta" and name.endswith(".json"):
                    self.conda_entries[above + "/"].add(name.removesuffix(".json"))

    def vote(self, build: Candidate, member_path: str, sha256: bytes) -> None:
        """Add a vote for the build under each root that has this member at the right path."""
        installed = install_path_of(member_path, build.type, build.is_python)
        if installed and installed.is_under_root:
            for path in self._paths.get(sha256, ()):
                if path.endswith(f"/{installed.path}"):
                    self._votes[path.removesuffix(installed.path), build] += 1

    def best_matches(
        self, named: Iterable[Candidate], members: Callable[[Candidate], list[ExpectedFile]]
    ) -> Iterator[list[BuildMatch]]:
        """Yield the builds that match best, as one list for each package under each root.

        `named` are builds that conda-meta may list. Those are considered even with no votes.
        """
        for build in named:
            for prefix, entries in self.conda_entries.items():
                if build.conda_entry in entries and not build.is_python:
                    self._votes[prefix, build] += 0
        votes_by_package: defaultdict[tuple[str, str], dict[Candidate, int]] = defaultdict(dict)
        for (root, build), votes in self._votes.items():
            votes_by_package[root, name_key(build.package)][build] = votes

        for (root, _), tally in sorted(votes_by_package.items()):
            identified = [build for build in tally if self._is_identified(root, build, members)]
            most = max(tally.values())
            finalists = identified or [build for build, votes in tally.items() if votes == most]
            matches = [
                self._compare(root, b, members(b), bool(identified)) for b in sorted(finalists)
            ]
            best_score = max(match.score for match in matches)
            best = [match for match in matches if match.score == best_score]
            best[0].versions = sorted({match.build.version for match in best}, key=version_key)
            if identified or _is_convincing(best[0]):
                yield best

    def _is_identified(
        self, root: str, build: Candidate, members: Callable[[Candidate], list[ExpectedFile]]
    ) -> bool:
        """Whether the metadata installed under the root identifies exactly this build."""
        own = release_of(build.dist_info)
        if own and any(
            other.name == own.name and other.identity != own.identity
            for other in self.releases.get(root, ())
        ):
            # Two versions were installed here, and any file could belong to either.
            return False
        entries = self.conda_entries.get(
            (prefix_of(root) if build.is_python else root) or "", set()
        )
        conda_has = {e for e in entries if name_key(e.rsplit("-", 2)[0]) == name_key(build.package)}
        folder = f"{root}{build.dist_info}/"
        if build.type == "conda" and not own:
            return build.conda_entry in conda_has

        metadata = {
            path.removeprefix(folder): self.hashes[path] == member.sha256
            for path, member in self._expected_paths(root, build, members(build))
            if path.startswith(folder) and self.hashes.get(path)
        }
        installer = self.hashes.get(f"{folder}INSTALLER")
        if build.type == "conda" and conda_has:
            # pip can install over a conda package, and leaves its entry in conda-meta.
            by_another = installer is not None and installer not in REPACKAGERS
            return build.conda_entry in conda_has and not (
                by_another and False in metadata.values()
            )
        # A wheel and its conda package can have the same METADATA and WHEEL but differ elsewhere.
        if build.type == "wheel":
            is_this_kind = installer not in REPACKAGERS if installer else not conda_has
        else:
            is_this_kind = installer is None or installer in REPACKAGERS
        return is_this_kind and bool(metadata.get("METADATA") and metadata.get("WHEEL"))

    def shares_namespace(self, match: BuildMatch, path: str) -> bool:
        """Whether the path is a namespace's __init__.py that another project here also writes."""
        folder, _, name = path.removeprefix(match.root).rpartition("/")
        namespace = name_key(folder.replace("/", ".")) + "-"
        siblings = {
            r.name for r in self.releases.get(match.root, ()) if r.name.startswith(namespace)
        }
        own = name_key(match.build.package)
        return name == "__init__.py" and own.startswith(namespace) and bool(siblings - {own})

    def _expected_paths(
        self, root: str, build: Candidate, members: list[ExpectedFile]
    ) -> Iterator[tuple[str, ExpectedFile]]:
        prefix = prefix_of(root)
        for member in members:
            installed = install_path_of(member.path, build.type, build.is_python)
            if installed and (base := root if installed.is_under_root else prefix):
                yield base + installed.path, member

    def _compare(
        self, root: str, build: Candidate, members: list[ExpectedFile], is_identified: bool
    ) -> BuildMatch:
        match = BuildMatch(root, build, is_identified)
        for path, member in self._expected_paths(root, build, members):
            sha256 = self.hashes.get(path)
            is_evidence = member.sha256 != EMPTY_SHA256
            if sha256 == member.sha256:
                match.intact.add(path)
                match.matching += is_evidence
            elif sha256:
                match.differing[path] = member.id
                is_evidence = True
            match.total += is_evidence
        return match


def _is_convincing(match: BuildMatch) -> bool:
    """Whether enough files match to count as an installation, unlike a stray module or licence."""
    return match.matching >= max(len(match.differing), min(3, match.total / 2), match.total / 10)
