"""Fetching and obeying robots.txt, as RFC 9309 describes."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace

from django.conf import settings
from protego import Protego

from search.http.client import Client
from search.http.guard import networks_like
from search.http.options import is_upgrade
from search.http.responses import FetchError, OutOfBounds, RedirectRefused
from search.values.hosts import parse_address
from search.values.urls import Url

_MAX_BYTES = 512 * 1024
_PRODUCT = settings.USER_AGENT.partition("/")[0]
_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t:]+([\w-]+).*", re.IGNORECASE | re.MULTILINE)


class Robots:
    """Fetches each origin's robots.txt once. If that fails, `allow` keeps raising the error."""

    def __init__(self, client: Client, is_suppressed: Callable[[Url], bool]) -> None:
        self._client, self._is_suppressed = client, is_suppressed
        self._rules: dict[Url, Protego | str] = {}
        self._lock = asyncio.Lock()

    async def allow(self, url: Url) -> bool:
        location = _location(url)
        async with self._lock:
            if location not in self._rules:
                try:
                    self._rules[location] = _parse(await self._fetch(location))
                except FetchError as error:
                    self._rules[location] = str(error)
        if isinstance(failure := self._rules[location], str):
            raise FetchError(failure)
        return not self.forbid(url)

    def forbid(self, url: Url) -> bool:
        """Whether the rules fetched so far forbid the URL. This makes no request."""
        rules = self._rules.get(_location(url))
        spelling = self._client.spellings.applied_to(url).spelling
        return isinstance(rules, Protego) and not all(
            rules.can_fetch(text, _PRODUCT) for text in {str(url), spelling}
        )

    async def _fetch(self, location: Url) -> str:
        try:
            return await _read(self._client, location, _stays_on_server)
        except OutOfBounds as redirect:
            try:
                return await self._fetch_elsewhere(redirect)
            except FetchError as error:
                raise FetchError(
                    f"robots.txt redirects to another server, and its rules are unknown: {error}"
                ) from error

    async def _fetch_elsewhere(self, redirect: OutOfBounds) -> str:
        """Follow a redirect to another server, with the address guard on and no credentials."""
        access = self._client.access
        networks = access.private_networks
        if networks is None:
            own = networks_like(parse_address(redirect.server_ip)) if redirect.server_ip else []
            networks = [*settings.ALLOW_NETWORKS, *own]
        if self._is_suppressed(redirect.target):
            raise FetchError("that server is suppressed")
        async with Client(replace(access, credentials=None, private_networks=networks)) as client:
            return await _read(client, redirect.target, lambda _, url: not self._is_suppressed(url))


def _location(url: Url) -> Url:
    return Url(*url[:3], b"/", b"robots.txt")


def _stays_on_server(source: Url, target: Url) -> bool:
    return source[:3] == target[:3] or (is_upgrade(source, target) and source.path == target.path)


async def _read(client: Client, url: Url, may_follow: Callable[[Url, Url], bool]) -> str:
    body = b""
    try:
        async with client.open(url, may_follow) as response:
            if response.status >= 500 or response.status == 429:
                raise FetchError(
                    f"robots.txt answered {response.status}, so its rules are unknown; "
                    "try later, or give --ignore-robots"
                )
            if 200 <= response.status < 300:
                async for chunk in response.decoded_chunks():
                    body += chunk
                    # The standard asks a crawler to read this much, and no more.
                    if len(body) >= _MAX_BYTES:
                        break
    except OutOfBounds:
        raise
    except RedirectRefused:
        # Redirects that lead nowhere count as having no such file.
        return ""
    return body.decode("utf-8-sig", "replace")


def _parse(text: str) -> Protego:
    """Parse robots.txt, matching our name only in full. Protego alone would also match `File`."""

    def agent_line(match: re.Match[str]) -> str:
        return f"User-agent: {_PRODUCT if match[1].lower() == _PRODUCT.lower() else 'another'}"

    return Protego.parse(_AGENT_LINE.sub(agent_line, "\n".join(text.splitlines())))
