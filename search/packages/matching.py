"""Which builds are installed on one site, and which of their files were altered.

A file whose hash a build ships, at a path that ends as the build's does, is a vote for that build
under the root that is left. The builds with most votes are then compared with the site in full.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from search.packages.layout import REPACKAGERS, install_path_of, prefix_of, release_of
from search.values.hashes import EMPTY_SHA256
from search.values.versions import Release, name_key, version_key


class Candidate(NamedTuple):
    """A build whose contents the catalogue has."""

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


class Expected(NamedTuple):
    """A member that an installer leaves as it is."""

    id: int
    path: str
    sha256: bytes


@dataclass
class Fit:
    root: str
    build: Candidate
    is_identified: bool
    total: int = 0
    matching: int = 0
    intact: set[str] = field(default_factory=set)
    differing: dict[str, int] = field(default_factory=dict)
    """Path to the id of the member that it should be."""
    versions: list[str] = field(default_factory=list)

    @property
    def score(self) -> tuple[int, int]:
        return self.matching, -len(self.differing)


class Site:
    """The present files of one scheme, host and port, by path. None is a file with no SHA256."""

    def __init__(self, digests: Mapping[str, bytes | None]) -> None:
        self.digests = digests
        self.releases: defaultdict[str, set[Release]] = defaultdict(set)
        self.conda_entries: defaultdict[str, set[str]] = defaultdict(set)
        """By prefix: `name-version-build` of each package that conda installed there."""
        self._paths: defaultdict[bytes | None, list[str]] = defaultdict(list)
        self._votes: Counter[tuple[str, Candidate]] = Counter()
        for path, digest in digests.items():
            self._paths[digest].append(path)
            if "-info/" in path or "/conda-meta/" in path:
                above, folder, name = path.rsplit("/", 2)
                if release := release_of(folder):
                    self.releases[above + "/"].add(release)
                elif folder == "conda-meta" and name.endswith(".json"):
                    self.conda_entries[above + "/"].add(name.removesuffix(".json"))

    def vote(self, build: Candidate, member_path: str, digest: bytes) -> None:
        target = install_path_of(member_path, build.type, build.is_python)
        if target and target.is_under_root:
            for path in self._paths.get(digest, ()):
                if path.endswith(f"/{target.path}"):
                    self._votes[path.removesuffix(target.path), build] += 1

    def fits(
        self, named: Iterable[Candidate], members: Callable[[Candidate], list[Expected]]
    ) -> Iterator[list[Fit]]:
        """For each package under each root, the builds that fit it best.

        `named` are the builds that conda-meta may name. They are in the running with no vote.
        """
        for build in named:
            for prefix, entries in self.conda_entries.items():
                if build.conda_entry in entries and not build.is_python:
                    self._votes[prefix, build] += 0
        rivals: defaultdict[tuple[str, str], dict[Candidate, int]] = defaultdict(dict)
        for (root, build), votes in self._votes.items():
            rivals[root, name_key(build.package)][build] = votes

        for (root, _), ballot in sorted(rivals.items()):
            identified = [build for build in ballot if self._is_identified(root, build, members)]
            most = max(ballot.values())
            finalists = identified or [build for build, votes in ballot.items() if votes == most]
            fits = [self._compare(root, b, members(b), bool(identified)) for b in sorted(finalists)]
            best_score = max(fit.score for fit in fits)
            best = [fit for fit in fits if fit.score == best_score]
            best[0].versions = sorted({fit.build.version for fit in best}, key=version_key)
            if identified or _is_convincing(best[0]):
                yield best

    def _is_identified(
        self, root: str, build: Candidate, members: Callable[[Candidate], list[Expected]]
    ) -> bool:
        """Whether the root's own metadata says that it holds this very build."""
        own = release_of(build.dist_info)
        if own and any(
            other.name == own.name and other.identity != own.identity
            for other in self.releases.get(root, ())
        ):
            # Another version was installed over it, and nothing says whose each file is.
            return False
        entries = self.conda_entries.get(
            (prefix_of(root) if build.is_python else root) or "", set()
        )
        conda_has = {e for e in entries if name_key(e.rsplit("-", 2)[0]) == name_key(build.package)}
        folder = f"{root}{build.dist_info}/"
        if build.type == "conda" and not own:
            return build.conda_entry in conda_has

        metadata = {
            path.removeprefix(folder): self.digests[path] == member.sha256
            for path, member in self._placed(root, build, members(build))
            if path.startswith(folder) and self.digests.get(path)
        }
        installer = self.digests.get(f"{folder}INSTALLER")
        if build.type == "conda" and conda_has:
            # pip can install over a conda package, and leaves its entry in conda-meta.
            by_another = installer is not None and installer not in REPACKAGERS
            return build.conda_entry in conda_has and not (
                by_another and False in metadata.values()
            )
        # A wheel and its conda package can share both files, and yet differ in others.
        if build.type == "wheel":
            is_this_kind = installer not in REPACKAGERS if installer else not conda_has
        else:
            is_this_kind = installer is None or installer in REPACKAGERS
        return is_this_kind and bool(metadata.get("METADATA") and metadata.get("WHEEL"))

    def shares_namespace(self, fit: Fit, path: str) -> bool:
        """Whether it is an __init__.py that another project here writes too, as in backports."""
        folder, _, name = path.removeprefix(fit.root).rpartition("/")
        family = name_key(folder.replace("/", ".")) + "-"
        kin = {r.name for r in self.releases.get(fit.root, ()) if r.name.startswith(family)}
        own = name_key(fit.build.package)
        return name == "__init__.py" and own.startswith(family) and bool(kin - {own})

    def _placed(
        self, root: str, build: Candidate, members: list[Expected]
    ) -> Iterator[tuple[str, Expected]]:
        prefix = prefix_of(root)
        for member in members:
            target = install_path_of(member.path, build.type, build.is_python)
            if target and (base := root if target.is_under_root else prefix):
                yield base + target.path, member

    def _compare(
        self, root: str, build: Candidate, members: list[Expected], is_identified: bool
    ) -> Fit:
        fit = Fit(root, build, is_identified)
        for path, member in self._placed(root, build, members):
            digest = self.digests.get(path)
            is_evidence = member.sha256 != EMPTY_SHA256
            if digest == member.sha256:
                fit.intact.add(path)
                fit.matching += is_evidence
            elif digest:
                fit.differing[path] = member.id
                is_evidence = True
            fit.total += is_evidence
        return fit


def _is_convincing(fit: Fit) -> bool:
    """A stray module, or a folder of licences, is not an installation."""
    return fit.matching >= max(len(fit.differing), min(3, fit.total / 2), fit.total / 10)
