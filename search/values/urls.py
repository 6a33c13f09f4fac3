"""Parse and normalise URLs, so that different spellings of one URL compare equal."""

import re
import string
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, quote_from_bytes, unquote, unquote_to_bytes

from search.values import InvalidValue
from search.values.hosts import canonical_host
from search.values.text import quoted

MAX_URL_LENGTH = 8192
DEFAULT_PORTS = {"http": 80, "https": 443}

_NEVER_ENCODED = f"{string.ascii_letters}{string.digits}_.-~".encode()
_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_AUTHORITY = re.compile(r"(\[[^\]]*\]|[^:]*)(?::([0-9]{0,5}))?")
_FILE_PARAMETER = re.compile(r"(?:^|[&;])(?:file|filename|download|dl|get|path)=([^&;]*\.[^&;]*)")
_HAS_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")
_IGNORED_IN_LINKS = re.compile("[\t\r\n]")
_STRAY_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_CREDENTIALS = re.compile(r"^([^/@]*//)?.*@", re.DOTALL)


class Url(NamedTuple):
    """A normalised URL. Its path is percent-decoded once, and may hold any bytes."""

    scheme: str
    host: str
    port: int
    directory: bytes
    """Starts and ends with a slash."""
    name: bytes = b""
    """Holds no slash. Empty in a directory's own URL."""
    query: str = ""

    @property
    def path(self) -> bytes:
        return self.directory + self.name

    @property
    def file_name(self) -> bytes:
        """The name to display. For a script such as `index.php?file=db.sql`, that is `db.sql`."""
        if self.query and (named := _FILE_PARAMETER.search(self.query)):
            value = unquote_to_bytes(named[1].replace("+", " "))
            return re.split(rb"[/\\]", value)[-1] or self.name
        return self.name

    @property
    def authority(self) -> str:
        return with_port(self.host, self.scheme, self.port)

    def __str__(self) -> str:
        scheme, host, port, directory, name, query = self
        encoded = quote_from_bytes(name) if name.strip(_NEVER_ENCODED) else name.decode()
        return f"{_directory_url(scheme, host, port, directory)}{encoded}{query and '?'}{query}"

    @property
    def spelling(self) -> str:
        """The exact text to send in a request."""
        return str(self)

    def as_directory(self) -> "Url":
        """Return this URL as a directory, with a final slash and no query."""
        directory = self.path + b"/" if self.name else self.directory
        return self._replace(directory=directory, name=b"", query="")

    def child(self, relative_path: bytes) -> "Url":
        """Return the URL of a path under this directory. The path is not percent-encoded."""
        directory, name = _split_path(self.directory + relative_path)
        return _within_limit(Url(self.scheme, self.host, self.port, directory, name))

    def contains(self, other: "Url") -> bool:
        """Whether `other` is this directory or lies under it, on the same origin."""
        return self[:3] == other[:3] and other.directory.startswith(self.directory)


class GivenUrl(Url):
    """A URL from a user or a redirect, which is requested exactly as it was spelt.

    It still compares equal to other spellings, but a server may treat `a%2Fb` and `a/b` as
    different paths. A copy made with `_replace` loses the spelling.
    """

    given_path: str | None = None

    @property
    def spelling(self) -> str:
        if not self.given_path:
            return str(self)
        return f"{self.scheme}://{self.authority}{self.given_path}{self.query and '?'}{self.query}"


@lru_cache(maxsize=256)
def _directory_url(scheme: str, host: str, port: int, directory: bytes) -> str:
    return f"{scheme}://{with_port(host, scheme, port)}{quote_from_bytes(directory)}"


def with_port(host: str, scheme: str, port: int) -> str:
    name = f"[{host}]" if ":" in host else host
    return name if port == DEFAULT_PORTS[scheme] else f"{name}:{port}"


def parse_url(text: str) -> Url:
    """Parse an http or https URL. Credentials and the fragment are dropped, also from errors."""
    text = text.strip()
    if len(text) > MAX_URL_LENGTH:
        raise _too_long()
    match = _URL.match(text)
    if not match:
        raise InvalidValue(f"{_redacted(text)} is not a URL that starts with http:// or https://")
    scheme, authority, path, query = match.groups("")
    try:
        origin = _origin(scheme.lower(), authority.rpartition("@")[2])
        raw_path = unquote_to_bytes(path.encode("utf-8", "surrogateescape"))
        query = query and quote(query, safe="%!$&'()*+,/:;=?@[]", errors="surrogateescape")
    except UnicodeEncodeError:
        raise InvalidValue(f"{_redacted(text)} holds a broken Unicode character") from None
    except InvalidValue as error:
        raise InvalidValue(f"{_redacted(text)} {error}") from None
    return _within_limit(Url(*origin, *_split_path(raw_path or b"/"), query))


def parse_given_url(text: str) -> GivenUrl:
    """Parse a URL and keep its path's spelling. Only characters that URLs forbid are encoded."""
    url = GivenUrl(*parse_url(text))
    path = _STRAY_PERCENT.sub("%25", _URL.findall(text.strip())[0][2] or "/")
    path = quote(path, safe="%!$&'()*+,/:;=@[]", errors="surrogateescape")
    plain = b"".join(_split_path(path.encode()))
    # Servers disagree on where an encoded dot segment leads, so it is not passed on.
    if unquote_to_bytes(plain) == url.path:
        url.given_path = plain.decode()
    return url


def resolve(base: Url, reference: str) -> Url:
    """Resolve a link against the URL of its page."""
    return parse_url(_joined(base, reference))


def resolve_given(base: Url, reference: str) -> GivenUrl:
    """Resolve a redirect against the URL that gave it, and keep the spelling."""
    return parse_given_url(_joined(base, reference))


def _joined(base: Url, reference: str) -> str:
    # Python's `urljoin` drops a final semicolon.
    reference = _IGNORED_IN_LINKS.sub("", reference).strip(" ").partition("#")[0]
    if _HAS_SCHEME.match(reference):
        return reference
    if reference.startswith("//"):
        return f"{base.scheme}:{reference}"
    if reference.startswith("/"):
        return f"{base.scheme}://{base.authority}{reference}"
    if not reference:
        return base.spelling
    page = base.spelling.partition("?")[0]
    return (page if reference.startswith("?") else page[: page.rfind("/") + 1]) + reference


@lru_cache(maxsize=16384)
def _origin(scheme: str, authority: str) -> tuple[str, str, int]:
    if scheme not in DEFAULT_PORTS:
        raise InvalidValue("is neither http nor https")
    match = _AUTHORITY.fullmatch(authority)
    port = int(match[2] or DEFAULT_PORTS[scheme]) if match else 0
    if not match or not 0 < port < 65536:
        raise InvalidValue("has a port that is not a number from 1 to 65535")
    try:
        return scheme, canonical_host(unquote(match[1])), port
    except InvalidValue:
        raise InvalidValue("has no valid host name or address") from None


def _split_path(path: bytes) -> tuple[bytes, bytes]:
    # Dot segments are removed after decoding, as a server does: `%2e%2e/` is the same as `../`.
    if b"/." in path:
        segments = path.split(b"/")[1:]
        kept: list[bytes] = []
        for segment in segments:
            if segment == b"..":
                del kept[-1:]
            elif segment != b".":
                kept.append(segment)
        if segments[-1] in (b".", b".."):
            kept.append(b"")
        path = b"/" + b"/".join(kept)
    cut = path.rfind(b"/") + 1
    return path[:cut], path[cut:]


def _within_limit(url: Url) -> Url:
    # Encoding at most triples a path, so most URLs need not be built to be measured.
    longest = 3 * (len(url.directory) + len(url.name)) + len(url.query) + 300
    if longest > MAX_URL_LENGTH and len(str(url)) > MAX_URL_LENGTH:
        raise _too_long()
    return url


def _too_long() -> InvalidValue:
    return InvalidValue(f"the URL is over the limit of {MAX_URL_LENGTH:,} characters")


def _redacted(text: str) -> str:
    return quoted(_CREDENTIALS.sub(r"\1…@", text))
