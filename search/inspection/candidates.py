"""Decide which matches of the rules are secrets, and of what kind."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from search.inspection.names import API_KEY, PASSWORD, PASSWORD_HASH, SIGNING_KEY, kind_named
from search.inspection.values import (
    Strength,
    from_base64,
    is_common,
    is_example,
    is_placeholder,
    strength_of,
    words_of,
)
from search.values.inspection import PRIVATE_KEY

OWN_KINDS = frozenset([PASSWORD, PASSWORD_HASH, SIGNING_KEY, API_KEY, PRIVATE_KEY])
JWT = "jwt"

_NEARBY_BYTES = 800
_MAX_VALUE_CHARACTERS = 500
_MAX_SETTING_COLUMN = 300
# Identifiers and keys that are meant to be public, and rules whose secrets ours find more exactly.
_IGNORED_PROVIDER_RULES = re.compile(
    r"-id$|-pub(?:lic)?-|browser|posthog-project|(?:client|mobile)-sdk|configcat|contentful-delivery"
    r"|^(?:generic-credential-uri|mongodb-connection-string|curl-auth-\w+|gcp-service-account)$"
)
_PUBLIC_TOKEN = re.compile(r"pk[._]|pub[_-]|phc_|ssh-[er]|AAAA[BCE]|MII[BC]IjAN|0x[\da-fA-F]{40}$")
_FOR_BROWSERS = re.compile(r"authDomain|messagingSenderId|maps/api/js|mobilesdk_app_id|current_key")
_DEFAULT_IN_REFERENCE = re.compile(r"\$\{[\w.-]+:[-=]?([^{}?]+)\}")
_PROGRAM = re.compile(
    r"\bimport [\w{*]|\bdef \w+|\bfunction ?\w*\(|\) ?=> |\b(?:const|let|var) \w+ ?[=:;]|<\?php"
    r"|\bclass \w+[^\n]{0,80}[:{]|\breturn\b|\bfunc |\b(?:self|this)\.|\w\(\)|\):\r?\n|;\r?\n\s*\}"
)
_TEST = re.compile(
    r"\bdef test|\bassert|\b(?:describe|it|test|expect)\(|@Test\b|TestCase|\bfunc Test|>>> "
    r"|@example|pytest|\bFactory"
)
_DOC_LINE, _DOC_GAP = re.compile(r"\s+\*\s"), re.compile(r"\n\s+\*(?:\r?\n| @[a-z])")
_EXPRESSION = re.compile(
    r"[!(&*@$]*[A-Za-z_][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*(?:[(\[<].*|[,;)]+)?"
)
_CONNECTION = re.compile(
    r"(?i)\b(?:host|server|data source|user id|uid|dbname|database|user|username|accountname)"
    r"=[^\s;&()]*[^\s,;&()][; &]"
)
_CONNECTION_SETTING = re.compile(
    r"(?im)(?:host(?:name)?|server|port|machine)['\"\]]*(?:\s*(?:=>|[=:,>])\s*| )['\"]?"
    r"(?:localhost|\d\d|[\w-]+\.[\w.-]+['\"<\s])|jdbc:\w"
)
_KUBERNETES_SECRET = re.compile(r"(?m)^kind: Secret\s")
_LOGIN_IN_URL = re.compile(r"[\w+:]+://[^\s:/]*:([^\s/]+)@")
_IDENTIFIER = re.compile(r"(?i)user|name|host|login|account|bucket|pub|id$")
_SERVICE = re.compile(
    r"db|database|sql|postgres|pg|mongo|redis|smtp|mail|ftp|ldap|admin|root|require"
)
_WORD_FOR_PASSWORD = re.compile(
    r"pass?w|passe\b|passord|kennwort|wachtwoord|contrase|senha|parol|lozinka|h[ae]slo|salasana"
    r"|secret|senord|adgangskode|sifre|jelsz|sandi|clave|token|credential|creds"
)


class Secret(NamedTuple):
    kind: str
    value: bytes
    """In a form that is the same wherever the secret is written."""


@dataclass
class Candidate:
    rule: str
    token: str
    captures: dict[str, str]
    data: bytes
    start: int
    end: int

    @cached_property
    def nearby(self) -> str:
        around = self.data[max(0, self.start - _NEARBY_BYTES) : self.end + _NEARBY_BYTES]
        return around.decode(errors="replace")

    @cached_property
    def line_before(self) -> str:
        """The start of its line, or as much of that as is nearby."""
        before = self.data[max(0, self.start - _NEARBY_BYTES) : self.start]
        return re.split(rb"[\r\n]", before)[-1].decode(errors="replace")

    @property
    def is_illustration(self) -> bool:
        """Whether it is in a test, or in a comment that documents a function."""
        is_documentation = _DOC_LINE.match(self.line_before) and _DOC_GAP.search(self.nearby)
        return bool(is_documentation or _TEST.search(self.nearby))

    @property
    def is_quoted(self) -> bool:
        return self.token[0] in "\"'`" and self.token[-1] == self.token[0]

    @cached_property
    def value(self) -> str:
        value = self.token[1:-1] if self.is_quoted else self.token.rstrip(" \t\r\n\"'<")
        default = _DEFAULT_IN_REFERENCE.fullmatch(value)
        return default[1] if default else value


def secret_in(candidate: Candidate) -> Secret | None:
    namespace, _, name = candidate.rule.partition(".")
    if namespace == "filesearch":
        return _JUDGES.get(name, _setting)(candidate)
    if namespace in ("betterleaks", "veles"):
        return _provider_secret(re.sub(r"^secrets/|\.\d+$", "", name), candidate)
    # An operator's rule says for itself what a secret is.
    kind = re.sub(r"[^a-z0-9._]+", "-", candidate.rule.lower().removeprefix("custom."))
    return Secret(kind.strip("._-")[:64] or "custom", candidate.token.encode())


def _provider_secret(kind: str, candidate: Candidate) -> Secret | None:
    token = candidate.token
    if kind == PRIVATE_KEY:
        return _pem_key(token)
    if _IGNORED_PROVIDER_RULES.search(kind) or is_example(token) or _is_public(token, candidate):
        return None
    if kind == JWT and candidate.is_illustration:
        return None
    # Some rules take any word of the right length that comes soon after the provider's name.
    may_be_word = len(token) < 65 and not re.search(r"\d|^[A-Z]{20}$", token)
    if may_be_word and strength_of(token) != Strength.RANDOM:
        return None
    return Secret(kind, token.encode())


def _is_public(token: str, candidate: Candidate) -> bool:
    if token.startswith("eyJ") and token.count(".") == 2:
        claims = _decoded(token.split(".")[1])
        return bool(re.search(rb'"role": ?"anon"|John Doe|"1234567890"|supabase-demo', claims))
    is_for_browsers = token.startswith("AIza") and _FOR_BROWSERS.search(candidate.nearby)
    return bool(is_for_browsers or _PUBLIC_TOKEN.match(token))


def _decoded(text: str) -> bytes:
    try:
        return base64.urlsafe_b64decode(text.encode() + b"==")
    except ValueError:
        return b""


def _pem_key(pem: str) -> Secret | None:
    """A key's value is its bytes, so that line breaks, quotes and DER make no difference."""
    body = re.sub(r"\\+[nr]|&#x?\w+;", "\n", pem.split("-----")[2]).replace("\\/", "/")
    lines = re.findall(r"[A-Za-z0-9+/]{16,}=*|(?<=\s)[A-Za-z0-9+/]+=*(?=\s*$)", body)
    encoded = "".join(lines)
    is_mostly_key = len(encoded) >= max(60, len("".join(body.split())) // 2)
    if not is_mostly_key or len(set(encoded)) < 24 or re.search(r"\.\.\.|EXAMPLE|XXXXXXXX", body):
        return None
    return Secret(PRIVATE_KEY, _decoded(encoded) or encoded.encode())


def _setting(candidate: Candidate) -> Secret | None:
    """Judge a value by its name, its form and what is around it."""
    name, value = candidate.captures.get("name", ""), candidate.value
    if name.strip("_").lower().rpartition("_")[2] == "auth":
        return _basic_credentials(value)
    kind = kind_named(name)
    if not kind or len(value) > _MAX_VALUE_CHARACTERS or "-----" in value or is_placeholder(value):
        return None
    if not candidate.is_quoted and _is_part_of_program(candidate):
        return None
    strength = strength_of(value)
    if kind == PASSWORD_HASH:
        is_secret = bool(re.fullmatch(r"[\da-fA-F]{32,128}", value))
    elif strength == Strength.WORDS:
        is_secret = (kind == PASSWORD or "secret" in name.lower()) and _is_chosen_word(candidate)
    elif kind == PASSWORD or "secret" in name.lower():
        is_secret = len(value) >= (6 if kind == PASSWORD else 8)
    else:
        is_secret = len(value) >= 16 and (strength == Strength.RANDOM or kind == SIGNING_KEY)
    if not is_secret or _is_public(value, candidate) or candidate.is_illustration:
        return None
    return Secret(kind, (from_base64(value) or value).encode())


def _is_part_of_program(candidate: Candidate) -> bool:
    """Whether an unquoted value is a variable or an expression, and not text."""
    value, name = candidate.value, candidate.captures.get("name", "")
    if candidate.rule.endswith(("element", "pair")) and candidate.data[candidate.start - 1] == 62:
        return False  # It follows a tag.
    is_expression = _EXPRESSION.fullmatch(value)
    is_random_word = value.isalnum() and len(value) > 15 and strength_of(value) == Strength.RANDOM
    if is_random_word:
        return False
    if is_expression and re.search(r"^[a-z_.]{3,}[(\[]|^[a-z_]+(?:\.[a-zA-Z_]+)+[,;)]*$", value):
        return True
    if candidate.rule.endswith("inline"):
        line = candidate.data[max(0, candidate.start - 200) : candidate.end + 100]
        if _CONNECTION.search(line.decode(errors="replace")) and value[-1] not in ",)":
            return False
    elif ";" in value and _CONNECTION.search(candidate.line_before + value):
        return True  # It runs on into the rest of a connection string.
    if len(candidate.line_before) > _MAX_SETTING_COLUMN and re.search(r"[,(){}]", value):
        return True
    is_assignment = name.isupper() and candidate.data[candidate.start - 1] == ord("=")
    if is_assignment and not re.search(r"[,;(){}\[\]]", value):
        return False
    return bool(_PROGRAM.search(candidate.nearby))


def _is_chosen_word(candidate: Candidate) -> bool:
    """Whether letters alone are a password: they are among settings, and are not a label."""
    value, name = candidate.value, candidate.captures.get("name", "")
    if not re.fullmatch(r"[A-Za-z]+(?:[-. ][A-Za-z]+)*|[a-z]+(?:_[a-z]+){2,}", value):
        return False
    is_label = value.isupper() or (value[0].isupper() and (value[1:].islower() or " " in value))
    if len(value) < 6 or is_label or _WORD_FOR_PASSWORD.search(value.lower()):
        return False
    if candidate.nearby.count(value) > 1 or re.search(r"\b(?:the|is|to|a|of|for|not) ", value):
        return False
    words = words_of(value)
    if len(words) > 2 and re.fullmatch(r"[a-z]{3,}(?:-[a-z]{3,})+", value) and not is_common(words):
        return True
    is_for_service = name.isupper() and (_SERVICE.search(name.lower()) or len(words) > 2)
    return bool(is_for_service or _CONNECTION_SETTING.search(candidate.nearby))


def _password(candidate: Candidate, value: str | None = None) -> Secret | None:
    """Judge a value that its place shows to be a password."""
    value = candidate.value if value is None else value
    if len(value) < 5 or is_placeholder(value) or value == candidate.captures.get("user"):
        return None
    if strength_of(value) == Strength.WORDS and (
        not re.fullmatch(r"[A-Za-z][a-z]+(?:[-.]?[A-Za-z]+)*", value[:30])
        or len(value) < 7
        or _WORD_FOR_PASSWORD.search(value.lower())
    ):
        return None
    return None if candidate.is_illustration else Secret(PASSWORD, value.encode())


def _secret_data(candidate: Candidate) -> Secret | None:
    """Judge an entry of a Kubernetes Secret whose name does not say that it is secret."""
    name, value = candidate.captures.get("name", ""), from_base64(candidate.token)
    if not value or kind_named(name) or not _KUBERNETES_SECRET.search(candidate.nearby):
        return None
    if login := _LOGIN_IN_URL.match(value):
        return _password(candidate, unquote(login[1]))
    is_random = strength_of(value) == Strength.RANDOM and not re.search(r"[\s.:/-]", value)
    return _password(candidate, value) if is_random and not _IDENTIFIER.search(name) else None


def _basic_credentials(encoded: str) -> Secret | None:
    _, colon, password = (from_base64(encoded) or "").partition(":")
    is_secret = (
        colon and len(password) > 4 and not (is_placeholder(password) or is_example(encoded))
    )
    return Secret(PASSWORD, password.encode()) if is_secret else None


def _token(candidate: Candidate) -> Secret | None:
    if from_base64(candidate.value):
        return None if candidate.is_illustration else _basic_credentials(candidate.value)
    return _key(candidate, API_KEY) if strength_of(candidate.value) == Strength.RANDOM else None


def _key(candidate: Candidate, kind: str) -> Secret | None:
    value = candidate.value
    if (
        is_placeholder(value)
        or strength_of(value) == Strength.WORDS
        or _is_public(value, candidate)
    ):
        return None
    return None if candidate.is_illustration else Secret(kind, value.encode())


def _unless_example(candidate: Candidate, kind: str) -> Secret | None:
    is_secret = not (is_example(candidate.token) or candidate.is_illustration)
    return Secret(kind, candidate.token.encode()) if is_secret else None


_JUDGES: dict[str, Callable[[Candidate], Secret | None]] = {
    **dict.fromkeys(["data-source", "option", "login", "piped", "statement", "pgpass"], _password),
    **dict.fromkeys(["hash", "hash-line"], lambda found: _unless_example(found, PASSWORD_HASH)),
    **dict.fromkeys(
        ["nested-key", "jwt-key", "laravel-key"], lambda found: _key(found, SIGNING_KEY)
    ),
    "private-key": lambda found: _unless_example(found, PRIVATE_KEY),
    **dict.fromkeys(["header", "token", "client"], _token),
    "secret-data": _secret_data,
    "url": lambda found: _password(found, unquote(found.value)),
}
