"""What an inspection found in a file. None of it holds any of the file's content."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from search.values.components import Reading

FULL, PARTIAL = "full", "partial"
PRIVATE_KEY = "private-key"
DEPENDENCY_FOLDERS = (
    *("/node_modules/", "/bower_components/", "/site-packages/", "/dist-packages/", "/vendor/"),
    *("/gems/", "/lib/python2.", "/lib/python3.", "/pkg/mod/", "/.cargo/registry/"),
)
"""What the path of a file in an installed dependency contains."""


class Label(StrEnum):
    """What a file is or holds. An archive has the labels of its members."""

    DATABASE_ROWS = "database-rows"
    DATABASE_SCHEMA = "database-schema"
    PERSONAL_DATA = "personal-data"
    PASSWORD_STORE = "password-store"
    KEYSTORE = "keystore"
    CREDENTIALS = "credentials"
    PROVIDER_TOKEN = "provider-token"
    BARE_VALUE = "bare-value"
    CREDENTIALS_NAME = "credentials-name"
    DATABASE_NAME = "database-name"
    ONLY_IN_DEPENDENCIES = "only-in-dependencies"


LABEL_TITLES = {
    Label.DATABASE_ROWS: "Database or dump with rows",
    Label.DATABASE_SCHEMA: "Database or SQL with no rows",
    Label.PERSONAL_DATA: "Table of personal data",
    Label.PASSWORD_STORE: "Password store",
    Label.KEYSTORE: "Keystore",
    Label.BARE_VALUE: "Value that may be a password or a key",
    Label.CREDENTIALS_NAME: "File that is named like credentials, and could not be judged",
    Label.DATABASE_NAME: "File that is named like a database, and could not be judged",
}
"""The labels that are evidence in themselves. The others sum up a file's secrets."""

_KIND_TITLES = {"aws-access-token": "AWS access key", "jwt": "JSON Web Token"}
_SPELLINGS = {
    **{word: word.upper() for word in ("api", "aws", "gcp", "url", "id", "ci", "ai", "sdk", "ibm")},
    "github": "GitHub",
    "gitlab": "GitLab",
    "openai": "OpenAI",
    "oauth": "OAuth",
    "pat": "personal access token",
    "npm": "npm",
    "pypi": "PyPI",
    "sendgrid": "SendGrid",
}


class Evidence(NamedTuple):
    """One secret, or one thing that the file or a member of it is."""

    kind: str
    """A kind of secret, or a `Label`."""
    member: str | None = None
    line: int | None = None
    fingerprint: bytes | None = None
    """The same for every copy of a secret. A label has none."""

    @property
    def title(self) -> str:
        if not self.fingerprint:
            return LABEL_TITLES[Label(self.kind)]
        first, *rest = self.kind.split("-")
        words = [_SPELLINGS.get(first, first.capitalize()), *(_SPELLINGS.get(w, w) for w in rest)]
        return _KIND_TITLES.get(self.kind) or " ".join(words)

    def __str__(self) -> str:
        line = f"line {self.line:,}" if self.line else None
        place = " of ".join(filter(None, [line, self.member]))
        return ", ".join(filter(None, [self.title, place, self.member and "in this archive"]))

    def as_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "line": self.line, "member": self.member}


@dataclass(frozen=True, slots=True)
class Inspection:
    """The result of inspecting one content."""

    version: int
    """Of the inspector, with its rules."""
    evidence: tuple[Evidence, ...] = ()
    labels: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    gap: str = ""
    """Why not all of it was inspected. Empty if it was."""
    is_recognised: bool = False
    """Whether it is a kind of file in which the inspector would have found what matters."""
    readings: tuple[Reading, ...] = ()
    """The components that it names as a manifest, or in its members."""

    @property
    def problems(self) -> list[str]:
        """Return what a crawl or an import reports about it."""
        unread = [f"components may be missing: {r.problem}" for r in self.readings if r.problem]
        return [f"inspected in part: {self.gap}"] * bool(self.gap) + unread

    @property
    def secret_kinds(self) -> tuple[str, ...]:
        return tuple(sorted({each.kind for each in secrets_among(self.evidence)}))


def secrets_among(evidence: Iterable[Evidence]) -> list[Evidence]:
    return [each for each in evidence if each.fingerprint]


def is_in_dependency(path: str) -> bool:
    folded = f"/{path.lower()}"
    return any(folder in folded for folder in DEPENDENCY_FOLDERS)
