"""Spelling the URLs under a directory as a person or a redirect spelt that directory.

A link, or a row of the index, gives a decoded path. Under a start such as /grp%2Fproj/, that path
must go back to the server with its %2F.
"""

from urllib.parse import quote_from_bytes, unquote_to_bytes

from search.values.urls import GivenUrl, Url


class Spellings:
    def __init__(self) -> None:
        self._directories: dict[bytes, str] = {}

    def learn(self, url: Url) -> None:
        """Remember each directory on its path that is spelt in an unusual way."""
        if not isinstance(url, GivenUrl) or url.given_path in (None, quote_from_bytes(url.path)):
            return
        spelt = "/"
        for segment in filter(None, url.given_path.split("/")):
            spelt += f"{segment}/"
            self._directories[unquote_to_bytes(spelt)] = spelt

    def applied_to(self, url: Url) -> Url:
        """A URL that has a spelling of its own keeps it."""
        if not self._directories or getattr(url, "given_path", None):
            return url
        end = len(url.directory)
        while end > 1 and url.directory[:end] not in self._directories:
            end = url.directory.rfind(b"/", 0, end - 1) + 1
        spelt = GivenUrl(*url)
        start = self._directories.get(url.directory[:end], "/")
        spelt.given_path = start + quote_from_bytes(url.path[end:])
        return spelt
