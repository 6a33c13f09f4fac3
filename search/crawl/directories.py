"""Reading one directory from a server, through all its pages."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from django.conf import settings

from search.crawl.scope import Scope
from search.http.client import Client
from search.http.responses import FetchError, RedirectRefused, Refused
from search.listings import ListingReader
from search.listings.entries import Entry, Page
from search.values.sizes import format_size
from search.values.text import printable
from search.values.urls import Url

MAX_PAGE_SECONDS = 600

# Some servers send a bare list of names, or nothing, to a client that does not ask for HTML.
_ACCEPT = {"Accept": "text/html, */*;q=0.8"}
_LAPS_THAT_PROVE_A_LOOP = 2
_MAX_BARREN_PAGES = 20
# A bucket gives empty pages while it passes over deleted keys. This only stops an endless one.
_MAX_BARREN_BUCKET_PAGES = 10_000


@dataclass
class Listing:
    """One page of a directory."""

    url: Url
    """After any redirects."""
    ip: str | None = None
    page: Page = field(default_factory=Page)
    failure: FetchError | None = None
    media_type: str | None = None
    server: str = ""

    @property
    def is_closed(self) -> bool:
        """The server answered, and its answer was that there is no listing to be had here."""
        return not self.page.is_listing and isinstance(self.failure, Refused | None)

    @property
    def is_missing(self) -> bool:
        """The server has no such directory, or sends its visitors elsewhere."""
        failure = self.failure
        is_not_found = isinstance(failure, Refused) and failure.says_missing
        return is_not_found or isinstance(failure, RedirectRefused)

    @property
    def doubt(self) -> str | None:
        """Why an answer that is no listing to us may yet be one to a person."""
        if self.failure or self.media_type in {"text/html", "application/xhtml+xml"}:
            return self.page.problem
        return f"its answer ({self.media_type or 'of no type'}) is not a listing that can be read"

    def digest(self) -> int:
        """The same for two directories that list the same things."""
        return hash(frozenset((e.name, e.size, e.modified) for e in self.page.entries))


class DirectoryReader:
    def __init__(self, client: Client, scope: Scope) -> None:
        self._client, self._scope = client, scope

    async def read(self, url: Url) -> Listing:
        """The first page of a directory."""
        listing = await self._read_page(url)
        if safer_url := listing.page.safer_url:
            again = await self._read_page(safer_url)
            if again.page.is_listing:
                listing.page, listing.failure = again.page, again.failure
        return listing

    async def _read_page(self, url: Url) -> Listing:
        listing, reader = Listing(url), None
        try:
            async with self._client.open(
                url,
                self._scope.may_follow,
                headers=_ACCEPT,
                seconds=MAX_PAGE_SECONDS,
                retries_errors=True,
            ) as response:
                response.require_ok()
                listing.url, listing.ip = response.url, response.ip
                listing.media_type = response.media_type
                listing.server = printable(response.headers.get("Server", ""))[:200]
                reader, size = ListingReader(response.url), 0
                async for chunk in response.decoded_chunks():
                    reader.feed(chunk)
                    if (size := size + len(chunk)) > settings.MAX_LISTING_BYTES:
                        limit = format_size(settings.MAX_LISTING_BYTES)
                        raise FetchError(f"the page is over the limit of {limit}")
        except FetchError as error:
            listing.failure = error
        if reader:
            listing.page = reader.finish(is_whole=listing.failure is None)
            if listing.page.problem and listing.page.is_listing:
                listing.failure = listing.failure or FetchError(listing.page.problem)
        return listing

    async def pages(self, first: Listing) -> AsyncIterator[Listing]:
        """That page and those after it, each with only the entries that are new."""
        waiting, asked = [first.url], {first.url}
        seen: set[int] = set()
        barren_pages = 0
        while waiting:
            url = waiting.pop(0)
            listing = first if url == first.url else await self._further_page(url)
            page = listing.page
            fresh = [entry for entry in page.entries if hash(entry.url) not in seen]
            seen.update(hash(entry.url) for entry in fresh)
            barren_pages = 0 if fresh else barren_pages + 1
            most_barren = _MAX_BARREN_BUCKET_PAGES if page.is_truncated else _MAX_BARREN_PAGES
            unasked = [link for link in page.further_pages if link not in asked]
            if page.is_truncated and not unasked:
                listing.failure = FetchError("its pages go round in a circle")
            elif unasked and barren_pages > most_barren:
                listing.failure = FetchError("its pages go on without listing anything new")
            elif fresh or page.is_truncated:
                asked.update(unasked)
                waiting += unasked
            page.entries = fresh
            yield listing

    async def _further_page(self, url: Url) -> Listing:
        if not self._scope.contains(url) or not await self._scope.robots_allow(url):
            return Listing(url, failure=FetchError("a further page is out of bounds"))
        listing = await self._read_page(url)
        if listing.is_closed:
            listing.failure = FetchError(
                f"a further page failed: {listing.failure or 'no listing'}"
            )
        return listing

    async def is_loop(self, listing: Listing, lap: list[bytes]) -> bool:
        """Whether a directory that looks like an ancestor goes on repeating it.

        `lap` holds the names that led from that one to this. A real app/app/ looks the same for a
        level or two. Only listed links are followed to find out.
        """
        here = listing
        for name in lap * _LAPS_THAT_PROVE_A_LOOP:
            link = _find(here.page.entries, name)
            if not (link and self._scope.contains(link) and await self._scope.robots_allow(link)):
                return False
            here = await self.read(link)
        return here.digest() == listing.digest()


def _find(entries: list[Entry], name: bytes) -> Url | None:
    return next((entry.url for entry in entries if entry.name == name), None)
