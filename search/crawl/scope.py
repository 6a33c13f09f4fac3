"""Decide which URLs a crawl may request: those under its start, unless forbidden or suppressed."""

from search.crawl.robots import Robots
from search.http.client import Client
from search.http.options import is_upgrade
from search.listings.entries import directory_of
from search.models.suppression import Suppressed
from search.values.urls import Url


class Scope:
    def __init__(
        self, start: Url, client: Client, suppressed: Suppressed, *, obeys_robots: bool
    ) -> None:
        self.roots, self.suppressed = [directory_of(start)], suppressed
        self._obeys_robots = obeys_robots
        self._robots = Robots(client, lambda url: self.suppressed.hides(url))
        client.spellings.learn(start)

    def contains(self, url: Url) -> bool:
        is_under = any(root.contains(url) for root in self.roots)
        return (is_under or url.as_directory() in self.roots) and not self.suppressed.hides(url)

    def relative_path(self, url: Url) -> bytes:
        return url.path[len(self.roots[0].directory) :]

    def add_origin_of(self, url: Url) -> None:
        """Extend the scope to this URL's scheme and port, after the server upgrades to https."""
        root = self.roots[0]._replace(scheme=url.scheme, port=url.port)
        self.roots += [root] * (root not in self.roots)

    def may_follow(self, source: Url, target: Url) -> bool:
        if self.suppressed.hides(target):
            return False
        if is_upgrade(source, target) and source.as_directory().path == target.as_directory().path:
            self.add_origin_of(target)
            return True
        return (
            source[:3] == target[:3] and self.contains(target) and not self._robots.forbid(target)
        )

    async def robots_allow(self, url: Url) -> bool:
        return not self._obeys_robots or await self._robots.allow(url)
