"""What a crawl may request: URLs under its start, unless robots.txt or a curator forbids."""

import asyncio

from django.conf import settings
from protego import Protego

from search.crawl.access import is_upgrade
from search.crawl.http import Client
from search.crawl.responses import FetchError, RedirectRefused
from search.listings.entries import directory_of
from search.models.suppression import Suppressed
from search.values.urls import Url

_MAX_ROBOTS_BYTES = 512 * 1024


def _stays_on_server(source: Url, target: Url) -> bool:
    return source[:3] == target[:3] or is_upgrade(source, target)


class Scope:
    def __init__(
        self, start: Url, client: Client, suppressed: Suppressed, *, obeys_robots: bool
    ) -> None:
        self.roots, self.suppressed = [directory_of(start)], suppressed
        self._client = client
        self._obeys_robots = obeys_robots
        self._robots: dict[Url, Protego] = {}
        self._robots_lock = asyncio.Lock()

    def contains(self, url: Url) -> bool:
        is_under = any(root.contains(url) for root in self.roots)
        return (is_under or url.as_directory() in self.roots) and not self.suppressed.hides(url)

    def relative_path(self, url: Url) -> bytes:
        return url.path[len(self.roots[0].directory) :]

    def may_follow(self, source: Url, target: Url) -> bool:
        if self.suppressed.hides(target):
            return False
        if is_upgrade(source, target) and source.as_directory().path == target.as_directory().path:
            root = self.roots[0]._replace(scheme="https", port=target.port)
            self.roots += [root] * (root not in self.roots)
            return True
        rules = self._robots.get(_robots_url(target))
        return (
            source[:3] == target[:3]
            and self.contains(target)
            and (rules is None or _allows(rules, target))
        )

    async def robots_allow(self, url: Url) -> bool:
        if not self._obeys_robots:
            return True
        location = _robots_url(url)
        async with self._robots_lock:
            if location not in self._robots:
                try:
                    text = await self._fetch_robots(location)
                except RedirectRefused:
                    # Rules kept on another server are out of reach, which counts as having none.
                    text = ""
                self._robots[location] = Protego.parse(text)
        return _allows(self._robots[location], url)

    async def _fetch_robots(self, url: Url) -> str:
        body = b""
        async with self._client.open(url, _stays_on_server) as response:
            if response.status >= 500 or response.status == 429:
                raise FetchError(
                    f"robots.txt answered {response.status}, so its rules are unknown; "
                    "try later, or give --ignore-robots"
                )
            if response.status == 200:
                async for chunk in response.decoded_chunks():
                    body += chunk
                    # The standard asks a crawler to read this much, and no more.
                    if len(body) >= _MAX_ROBOTS_BYTES:
                        break
        return body.decode("utf-8-sig", "replace")


def _robots_url(url: Url) -> Url:
    return Url(*url[:3], b"/", b"robots.txt")


def _allows(rules: Protego, url: Url) -> bool:
    return rules.can_fetch(str(url), settings.USER_AGENT)
