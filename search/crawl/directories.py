"""Fetch a directory's listing, following it through all its pages."""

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
_REPEATS_THAT_PROVE_A_LOOP = 2
_MAX_EMPTY_PAGES = 20
# A bucket returns empty pages while it skips deleted keys, so its limit is much higher.
_MAX_EMPTY_BUCKET_PAGES = 10_000


@dataclass
class Listing:
    """One page of a directory."""

    url: Url
    """The final URL, after any redirects."""
    ip: str | None = None
    page: Page = field(default_factory=Page)
    failure: FetchError | None = None
    media_type: str | None = None
    server: str = ""

    @property
    def is_closed(self) -> bool:
        """Whether the server clearly gave no listing: it refused, or sent some other page."""
        return not self.page.is_listing and isinstance(self.failure, Refused | None)

    @property
    def is_missing(self) -> bool:
        """Whether the server has no such directory, or redirects away from it."""
        failure = self.failure
        is_not_found = isinstance(failure, Refused) and failure.says_missing
        return is_not_found or isinstance(failure, RedirectRefused)

    @property
    def parse_problem(self) -> str | None:
        """Why the response might be a listing that we cannot parse, or None if it is not one."""
        if self.failure or self.media_type in {"text/html", "application/xhtml+xml"}:
            return self.page.problem
        return f"its answer ({self.media_type or 'of no type'}) is not a listing that can be read"

    def signature(self) -> int:
        """Return a number that is equal for two directories with the same entries."""
        return hash(frozenset((e.name, e.size, e.modified) for e in self.page.entries))


class DirectoryReader:
    def __init__(self, client: Client, scope: Scope) -> None:
        self._client, self._scope = client, scope

    async def read(self, url: Url) -> Listing:
        """Fetch the first page of a directory's listing."""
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
        """Yield the first page and those after it, each with only the entries that are new."""
        waiting, asked = [first.url], {first.url}
        seen: set[int] = set()
        empty_pages = 0
        while waiting:
            url = waiting.pop(0)
            listing = first if url == first.url else await self._further_page(url)
            page = listing.page
            fresh = [entry for entry in page.entries if hash(entry.url) not in seen]
            seen.update(hash(entry.url) for entry in fresh)
            empty_pages = 0 if fresh else empty_pages + 1
            max_empty = _MAX_EMPTY_BUCKET_PAGES if page.is_truncated else _MAX_EMPTY_PAGES
            unrequested = [link for link in page.further_pages if link not in asked]
            if page.is_truncated and not unrequested:
                listing.failure = FetchError("its pages go round in a circle")
            elif unrequested and empty_pages > max_empty:
                listing.failure = FetchError("its pages go on without listing anything new")
            elif fresh or page.is_truncated:
                asked.update(unrequested)
                waiting += unrequested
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

    async def is_loop(self, listing: Listing, cycle: list[bytes]) -> bool:
        """Whether a directory that looks like one of its ancestors keeps repeating it.

        `cycle` holds the names that lead from that ancestor to this directory. A real app/app/ can
        look the same for a level or two, so the cycle is followed further, by listed links only.
        """
        here = listing
        for name in cycle * _REPEATS_THAT_PROVE_A_LOOP:
            link = _find(here.page.entries, name)
            if not (link and self._scope.contains(link) and await self._scope.robots_allow(link)):
                return False
            here = await self.read(link)
        return here.signature() == listing.signature()


def _find(entries: list[Entry], name: bytes) -> Url | None:
    return next((entry.url for entry in entries if entry.name == name), None)
