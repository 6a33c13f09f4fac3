"""Keys that say whether a URL lies under another.

A URL has one key for itself and one for each folder above it. So it is under a set of URLs, of
any size, exactly if the two share a key. The scheme is ignored, and ports 80 and 443 count as one.
"""

from functools import lru_cache
from hashlib import blake2b

from search.values.urls import DEFAULT_PORTS


def location_key(host: str, port: int | None, directory: str, *name_and_query: str) -> str:
    """Return the key of a folder, or with a name and a query string, of a file."""
    port = None if port in DEFAULT_PORTS.values() else port
    text = "\0".join((host, str(port), directory, *name_and_query))
    return blake2b(text.encode(), digest_size=10).hexdigest()


def location_keys(host: str, port: int, directory: str, name: str, query: str) -> list[str]:
    """Return the keys of a file and of every folder above it."""
    return [*_folder_keys(host, port, directory), location_key(host, port, directory, name, query)]


@lru_cache(maxsize=256)
def _folder_keys(host: str, port: int, directory: str) -> list[str]:
    ends = [index + 1 for index, character in enumerate(directory) if character == "/"]
    return [location_key(host, port, directory[:end]) for end in ends]
