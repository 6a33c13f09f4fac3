"""Load and update the list of directories that earlier crawls have read or seen linked."""

from itertools import groupby
from urllib.parse import quote_from_bytes, unquote_to_bytes

from search.crawl.database import RECHECK_GONE_FOR_SECONDS
from search.crawl.session import CrawlSession
from search.models import ListedDirectory
from search.models.names import lookup_key
from search.values.times import now
from search.values.urls import Url, parse_url

Names = tuple[bytes, ...]
"""A directory's path from the start, as names. A listing script's URLs may not contain them."""


class DirectoryHistory:
    def __init__(self, session: CrawlSession) -> None:
        self._session, self._root = session, session.scope.roots[0]
        self._prefix = quote_from_bytes(self._root.directory)
        self._earlier: dict[Names, ListedDirectory] = {}
        self._unread: dict[Names, Url] = {}

    async def load(self) -> None:
        session = self._session
        for row in await session.db.directories_under(self._root, session.listing_key):
            # SQLite's search for a prefix ignores letter case.
            is_under = row.path.startswith(self._prefix)
            if is_under and session.is_responsible_for(parse_url(row.url), row.listing_key):
                names = row.path.removeprefix(self._prefix).split("/")[:-1]
                self._earlier[tuple(map(unquote_to_bytes, names))] = row

    def was_read(self, names: Names) -> bool:
        """Whether an earlier crawl has read the directory's listing."""
        return names in self._earlier and self._earlier[names].was_read

    def levels(self) -> list[list[tuple[Names, Url]]]:
        """Return the directories to revisit, grouped by depth, except those long missing."""
        cutoff = now() - RECHECK_GONE_FOR_SECONDS
        wanted = [
            (names, parse_url(row.url))
            for names, row in sorted(self._earlier.items(), key=lambda item: len(item[0]))
            if names and (row.missing_since is None or row.missing_since > cutoff)
        ]
        return [list(level) for _, level in groupby(wanted, lambda item: len(item[0]))]

    def note_linked(self, names: Names, url: Url) -> None:
        if names and names not in self._earlier:
            self._unread[names] = url

    def forget_link(self, names: Names) -> None:
        """Forget a link that turned out not to be a separate directory."""
        self._unread.pop(names, None)

    def save_unread(self) -> None:
        """Store the directories that this crawl saw linked for the first time, and did not read."""
        for names, url in self._unread.items():
            self._remember(names, url, was_read=False)

    def note_read(self, names: Names, url: Url) -> None:
        self.forget_link(names)
        self._remember(names, url, was_read=True)

    def _remember(self, names: Names, url: Url, *, was_read: bool) -> None:
        path = self._prefix + "".join(f"{quote_from_bytes(name, '')}/" for name in names)
        key = self._session.listing_key
        self._session.db.remember(
            ListedDirectory(
                key=lookup_key(f"{key} {url.host} {url.port} {path}".encode()),
                host_name=url.host,
                url=str(url),
                path=path,
                listing_key=key,
                last_listed=now(),
                was_read=was_read,
            )
        )

    def note_unread(self, names: Names, *, is_missing: bool) -> None:
        if is_missing:
            self.forget_link(names)
        row = self._earlier.get(names)
        if row and is_missing != bool(row.missing_since):
            row.missing_since = now() if is_missing else None
            self._session.db.remember(row)
