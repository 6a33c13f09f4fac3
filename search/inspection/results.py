"""Collect what is found in one file. A secret's value is turned into its fingerprint at once."""

import re
from collections.abc import Callable

from search.inspection import limits
from search.inspection.candidates import JWT, OWN_KINDS, Secret
from search.inspection.manifests import ArchiveManifests
from search.values.components import Reading
from search.values.inspection import (
    PRIVATE_KEY,
    Evidence,
    Inspection,
    Label,
    is_in_dependency,
    secrets_among,
)

_TEST_FOLDER = re.compile(r"test|spec|fixture|example|demo|doc")
_MAX_OF_ONE_KIND = 50
_FROM_NO_PROVIDER = OWN_KINDS | {JWT}


class Results:
    def __init__(self, fingerprint_of: Callable[[bytes], bytes]) -> None:
        self._fingerprint_of = fingerprint_of
        self._evidence: dict[tuple[object, str | None], Evidence] = {}
        self._counts: dict[tuple[str, bool], int] = {}
        self._members: list[str] = []
        self._gap, self._more_gaps = "", set[str]()
        self.manifest: Reading | None = None
        self.in_archive = ArchiveManifests()
        self.count = 0
        """How many things have been found, including those that were not kept."""

    def add_secret(self, secret: Secret, member: str | None, line: int | None) -> None:
        if self._has_room(secret.kind, member):
            fingerprint = self._fingerprint_of(secret.value)
            self._keep(fingerprint, Evidence(secret.kind, member, line, fingerprint))

    def add_label(self, label: Label | None, member: str | None) -> None:
        if label and self._has_room(label.value, member):
            self._keep(label, Evidence(label.value, member))

    def _has_room(self, kind: str, member: str | None) -> bool:
        """There is always room for a new kind, so the limits cannot change which rules match."""
        self.count += 1
        kept = self._counts.get((kind, _is_from_dependency(kind, member)), 0)
        if kept < _MAX_OF_ONE_KIND and (not kept or len(self._evidence) < limits.MAX_EVIDENCE):
            return True
        if kind != Label.DATABASE_SCHEMA:
            self.add_gap(None, "it holds more secrets or databases than are listed")
        return False

    def _keep(self, identity: object, evidence: Evidence) -> None:
        if self._evidence.setdefault((identity, evidence.member), evidence) is evidence:
            key = evidence.kind, _is_from_dependency(evidence.kind, evidence.member)
            self._counts[key] = self._counts.get(key, 0) + 1

    def add_member(self, path: str) -> None:
        if len(self._members) >= limits.MAX_MEMBER_PATHS:
            self.add_gap(None, f"only the first {limits.MAX_MEMBER_PATHS:,} paths are kept")
        elif not path.endswith("/"):
            self._members.append(path)

    def add_gap(self, member: str | None, cause: str, *, is_final: bool = False) -> None:
        """Keep the first gap, unless a later one ended the inspection, and count the others."""
        gap = f"{member}: {cause}" if member else cause
        if is_final or not self._gap:
            self._gap = gap
        self._more_gaps.add(member or cause)

    def as_inspection(self, version: int, *, is_recognised: bool) -> Inspection:
        everything = list(self._evidence.values())
        alarming = [each for each in everything if each.kind != Label.DATABASE_SCHEMA]
        own = [each for each in alarming if not _is_from_dependency(each.kind, each.member)]
        labels = {each.kind for each in own or everything if not each.fingerprint}
        kinds = {each.kind for each in secrets_among(own or everything)}
        summary = {
            Label.CREDENTIALS: kinds - {PRIVATE_KEY},
            Label.PROVIDER_TOKEN: kinds - _FROM_NO_PROVIDER,
            Label.ONLY_IN_DEPENDENCIES: alarming and not own,
        }
        labels |= {label.value for label, applies in summary.items() if applies}
        others = len(self._more_gaps) - 1
        return Inspection(
            version,
            tuple(dict.fromkeys(own + alarming + everything)),
            tuple(sorted(labels)),
            tuple(self._members),
            self._gap + (f"; and {others:,} more" if others > 0 else ""),
            is_recognised,
            tuple(filter(None, [self.manifest, self.in_archive.as_reading()])),
        )


def _is_from_dependency(kind: str, member: str | None) -> bool:
    """Whether it is what libraries ship for their tests. A provider's token seldom is."""
    if not (member and is_in_dependency(member)):
        return False
    is_token = kind not in _FROM_NO_PROVIDER and kind not in tuple(Label)
    return not is_token or bool(_TEST_FOLDER.search(member.lower().rpartition("/")[0]))
