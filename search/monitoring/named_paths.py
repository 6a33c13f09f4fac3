"""The exact paths that a target asks for on every scan."""

from search.listings.entries import directory_of
from search.values import InvalidValue
from search.values.text import quoted
from search.values.urls import Url, resolve_given

MAX_NAMED_PATHS = 100


def parse_named_paths(text: str, start: Url) -> tuple[Url, ...]:
    """One a line: a path from the start's directory or from the top of the server, or a URL."""
    root, urls = directory_of(start), dict[Url, None]()
    base = start if start.directory == root.directory else root
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line:
            continue
        place = f"line {number}: {quoted(line)}"
        if "*" in line:
            raise InvalidValue(f"{place} has a wildcard; give exact paths, with a real * as %2A")
        # Without the dot, a name with a colon would be taken for a scheme.
        reference = line if line.startswith("/") or "://" in line else f"./{line}"
        try:
            url = resolve_given(base, reference.replace("#", "%23"))
        except InvalidValue as error:
            raise InvalidValue(f"line {number}: {error}") from None
        if not root.contains(url) or url == root:
            raise InvalidValue(f"{place} is not under {root}")
        urls[url] = None
    if len(urls) > MAX_NAMED_PATHS:
        raise InvalidValue(f"{len(urls):,} paths are over the limit of {MAX_NAMED_PATHS}")
    return tuple(urls)
