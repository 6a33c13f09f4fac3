"""Reading one directory from a server."""

import asyncio
from dataclasses import dataclass, field

from django.conf import settings

from search.crawl.http import Client, FetchError
from search.crawl.listing import Entry, ListingReader
from search.crawl.scope import Scope
from search.values.sizes import format_size
from search.values.urls import Url

MAX_LISTING_SECONDS = 600

_LAPS_THAT_PROVE_A_LOOP = 2


@dataclass
class Listing:
    url: Url
    """After any redirects."""
    ip: str | None = None
    entries: list[Entry] = field(default_factory=list)
    is_listing: bool = False
    failure: str | None = None
    """Why it was not read to its end."""

    def digest(self) -> int:
        """The same for two directories that list the same things."""
        above = len(self.url.as_directory().path)
        return hash(frozenset((e.url.path[above:], e.size, e.modified) for e in self.entries))


class DirectoryReader:
    def __init__(self, client: Client, scope: Scope) -> None:
        self._client, self._scope = client, scope

    async def read(self, url: Url) -> Listing:
        listing, reader = Listing(url), None
        try:
            async with (
                asyncio.timeout(MAX_LISTING_SECONDS),
                self._client.open(url, self._scope.may_follow) as response,
            ):
                response.require_ok()
                listing.url, listing.ip = response.url, response.ip
                reader, size = ListingReader(response.url), 0
                async for chunk in response.decoded_chunks():
                    reader.feed(chunk)
                    if (size := size + len(chunk)) > settings.MAX_LISTING_BYTES:
                        limit = format_size(settings.MAX_LISTING_BYTES)
                        raise FetchError(f"the page is over the limit of {limit}")
                reader.close()
        except FetchError as error:
            listing.failure = str(error)
        except TimeoutError:
            listing.failure = f"the page took over {MAX_LISTING_SECONDS} seconds"
        if reader and reader.is_listing:
            listing.is_listing, listing.entries = True, reader.entries
        return listing

    async def is_loop(self, listing: Listing, ancestor: Url) -> bool:
        """Whether a directory that looks like its ancestor goes on repeating it.

        A real app/app/ looks the same for one level. Only listed links are followed to find out.
        """
        lap = listing.url.as_directory().path.removeprefix(ancestor.as_directory().path)
        here = listing
        for _ in range(_LAPS_THAT_PROVE_A_LOOP):
            for name in lap.split(b"/")[:-1]:
                wanted = here.url.as_directory().path + name
                links = [e.url for e in here.entries if e.url.path.removesuffix(b"/") == wanted]
                if not links or not await self._scope.robots_allow(links[0]):
                    return False
                here = await self.read(links[0])
            if here.digest() != listing.digest():
                return False
        return True
