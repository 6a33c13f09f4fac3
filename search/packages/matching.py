"""Find the builds that are installed on one server, and their altered files.

This works by voting. Suppose a build ships `lib/a.py`, and the server has a file with that hash at
`/app/lib/a.py`. That is one vote for the build being installed in `/app/`, its root. The builds
with the most votes are then compared with the server's files one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from search.packages.install_paths import (
    NPM_MANIFEST,
    REPACKAGERS,
    install_path_of,
    npm_folder_of,
    prefix_of,
    release_of,
)
from search.values.hashes import EMPTY_SHA256
from search.values.versions import NPM, Release, name_key, version_key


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
    installed_sha256: bytes | None = None
    """The hash of the one other form that an installer may give it."""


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
    unseen: set[str] = field(default_factory=set)
    """The paths of the files that count as evidence, and are absent or have no hash."""

    @property
    def score(self) -> tuple[int, int]:
        return self.matching, -len(self.differing)


class OriginFiles:
    """The present files of one origin (scheme, host and port), as a SHA256 or None by path."""

    def __init__(self, hashes: Mapping[str, bytes | None]) -> None:
        self.hashes = hashes
        self.npm_releases: dict[str, Release] = {}
        """Maps folders to what their package.json names, where that is known."""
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
                    root = path.removesuffix(installed.path)
                    if build.type != NPM or self._may_hold(root, build, member_path):
                        self._votes[root, build] += 1

    def _may_hold(self, root: str, build: Candidate, matching_path: str) -> bool:
        """Whether a folder may be this npm package's. Many share most of their few files."""
        if matching_path == NPM_MANIFEST:
            return True
        named = self.npm_releases.get(root)
        return named.name == build.package if named else root.endswith(f"/{build.package}/")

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
            # A folder holds one npm package at most, so they all compete for it.
            name = "" if build.type == NPM else name_key(build.package)
            votes_by_package[root, name][build] = votes

        for (root, _), tally in sorted(votes_by_package.items()):
            identified = [build for build in tally if self._is_identified(root, build, members)]
            most = max(tally.values())
            finalists = (
                identified
                or [build for build in tally if self._has_npm_manifest(root, build, members)]
                or [build for build, votes in tally.items() if votes == most]
            )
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
        if build.type == NPM:
            return self._is_identified_for_npm(root, build, members)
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

    def _is_identified_for_npm(
        self, root: str, build: Candidate, members: Callable[[Candidate], list[ExpectedFile]]
    ) -> bool:
        # Elsewhere it may be a checkout, whose files differ from those that were published.
        if npm_folder_of(root) != root:
            return False
        # Up to version 6, npm rewrote package.json, so only what that names can be compared.
        return self._has_npm_manifest(root, build, members) or (
            self.npm_releases.get(root) == Release(build.package, build.version, NPM)
            and _is_convincing(self._compare(root, build, members(build), False))
        )

    def _has_npm_manifest(
        self, root: str, build: Candidate, members: Callable[[Candidate], list[ExpectedFile]]
    ) -> bool:
        found = self.hashes.get(root + NPM_MANIFEST) if build.type == NPM else None
        return bool(found) and any(
            member.path == NPM_MANIFEST and member.sha256 == found for member in members(build)
        )

    def witness_of(self, match: BuildMatch) -> str | None:
        """Return the path of a build's manifest, or of another file, if its version is certain."""
        if match.versions[1:]:
            return None
        if match.build.type == NPM:
            manifest = match.root + NPM_MANIFEST
            unseen = match.unseen - {manifest}
            has_other_manifest = self.hashes.get(manifest) and manifest not in match.intact
        else:
            folder = f"{match.root}{match.build.dist_info}/"
            manifest = f"{folder}METADATA"
            unseen = {path for path in match.unseen if not path.startswith(folder)}
            has_other_manifest = False
        # A version that the catalogue lacks would fit nearly as well, so near is not enough.
        is_whole = not (unseen or match.differing or has_other_manifest)
        if not (match.is_identified or manifest in match.intact or is_whole):
            return None
        if manifest in self.hashes:
            return manifest
        own = (path for path in match.intact if self.hashes[path] != EMPTY_SHA256)
        return min(own, key=lambda path: (path.count("/"), path), default=None)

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
        may_differ = self._changed_by_npm(root, members) if build.type == NPM else set()
        for path, member in self._expected_paths(root, build, members):
            sha256 = self.hashes.get(path)
            is_evidence = member.sha256 != EMPTY_SHA256
            if sha256 and sha256 in (member.sha256, member.installed_sha256):
                match.intact.add(path)
                match.matching += is_evidence
            elif member.path in may_differ:
                continue
            elif sha256:
                match.differing[path] = member.id
                is_evidence = True
            elif is_evidence:
                match.unseen.add(path)
            match.total += is_evidence
        return match

    def _changed_by_npm(self, root: str, members: list[ExpectedFile]) -> set[str]:
        """Return package.json, and the files of bundled packages that may have been replaced."""
        intact = {m.path for m in members if self.hashes.get(root + m.path) == m.sha256}
        return {NPM_MANIFEST} | {
            member.path
            for member in members
            if (folder := npm_folder_of(member.path)) and folder + NPM_MANIFEST not in intact
        }


def _is_convincing(match: BuildMatch) -> bool:
    """Whether enough files match to count as an installation, unlike a stray module or licence."""
    return match.matching >= max(len(match.differing), min(3, match.total / 2), match.total / 10)
