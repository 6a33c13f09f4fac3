"""Every request to a scanned server, a package's URL or a webhook is made here."""

import asyncio
import errno
import os
import ssl
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, Self

import aiohttp
from django.conf import settings
from yarl import URL

from search.http.guard import Guard, why_refused
from search.http.options import ConnectionOptions
from search.http.responses import FetchError, NoAnswer, OutOfBounds, RedirectRefused, Response
from search.http.spellings import Spellings
from search.values.hosts import parse_address
from search.values.urls import Url, resolve_given

MAX_REDIRECTS = 5
MAX_WAIT_SECONDS = 120
FIRST_BACKOFF_SECONDS = 1.0
CONNECT_SECONDS = 15
SILENCE_SECONDS = 30
HEADERS_SECONDS = 60

_REDIRECTS = {301, 302, 303, 307, 308}
_TRY_LATER = {429, 503}
# Object stores answer 500 now and then in normal service, and expect to be asked again.
_OBJECT_STORE_HEADERS = ("x-amz-request-id", "x-ms-request-id", "x-guploader-uploadid")


class _PeerResponse(aiohttp.ClientResponse):
    """Remembers who answered. A small reply gives its connection back before anyone can ask."""

    peer_ip: str | None = None

    async def start(self, connection: Any) -> aiohttp.ClientResponse:
        if peer := connection.transport and connection.transport.get_extra_info("peername"):
            self.peer_ip = str(parse_address(peer[0]))
        return await super().start(connection)


class Client:
    """Requests to one server. When it asks for a pause, they all wait."""

    def __init__(self, access: ConnectionOptions) -> None:
        self.access = access
        self._guard = None if access.private_networks is None else Guard(access.private_networks)
        self._connections = asyncio.Semaphore(access.connections)
        self._resume_at = self._next_turn = 0.0
        self.spellings = Spellings()

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=self.access.connections,
                ssl=self.access.tls,
                resolver=aiohttp.ThreadedResolver(),
                socket_factory=self._guard,
            ),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS),
            # Hashes must be of the bytes on the server, even where it labels a .gz as encoded.
            headers={"User-Agent": settings.USER_AGENT, "Accept-Encoding": "identity"},
            auto_decompress=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_PeerResponse,
        )
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._session.close()

    @asynccontextmanager
    async def open(
        self,
        url: Url,
        may_follow: Callable[[Url, Url], bool],
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        seconds: float | None = None,
        body: bytes | None = None,
        retries_errors: bool = False,
    ) -> AsyncIterator[Response]:
        """Request a URL, following the redirects that `may_follow(source, target)` allows.

        `seconds` limits it all, reading included, from when a connection is free. With
        `retries_errors`, a 500 is tried again from any server, and not only from an object store.
        """
        url = self.spellings.applied_to(url)
        try:
            async with self._connections, asyncio.timeout(seconds) as limit:
                for _ in range(MAX_REDIRECTS + 1):
                    raw = await self._request(method, url, headers, body, retries_errors)
                    async with raw:
                        response = Response(url, raw)
                        if raw.status not in _REDIRECTS or "Location" not in raw.headers:
                            self.spellings.learn(url)
                            yield response
                            return
                        target = _redirect_target(url, raw.headers["Location"])
                    if not may_follow(url, target):
                        raise OutOfBounds(target, response.ip)
                    url = target
        except (aiohttp.ClientError, TimeoutError) as error:
            if limit.expired():
                raise NoAnswer(f"it took over {seconds:,} seconds") from None
            if self._guard and getattr(error, "errno", None) == errno.EPERM:
                raise FetchError(why_refused(self._guard.refused)) from error
            raise NoAnswer(_explain(error)) from error
        raise RedirectRefused(f"it redirects more than {MAX_REDIRECTS} times")

    async def _request(
        self,
        method: str,
        url: Url,
        headers: Mapping[str, str] | None,
        body: bytes | None,
        retries_errors: bool,
    ) -> aiohttp.ClientResponse:
        credentials, attempts = self.access.credentials, self.access.attempts
        if credentials and credentials.are_for(url):
            headers = {**(headers or {}), "Authorization": credentials.header}
        for attempt in range(1, attempts + 1):
            await self._wait_for_turn()
            # Headers that arrive a byte at a time would never meet the limit on silence.
            async with asyncio.timeout(HEADERS_SECONDS):
                raw = await self._session.request(
                    method,
                    URL(url.spelling, encoded=True),
                    headers=headers,
                    data=body,
                    allow_redirects=False,
                )
            may_pass = raw.status == 500 and (
                retries_errors or any(name in raw.headers for name in _OBJECT_STORE_HEADERS)
            )
            if not (may_pass or raw.status in _TRY_LATER) or attempt == attempts:
                break
            raw.close()
            if may_pass:
                # One request failed. The server has not asked the others to wait.
                await asyncio.sleep(FIRST_BACKOFF_SECONDS * 2.0 ** (attempt - attempts))
            else:
                asked = Response(url, raw).retry_after_seconds
                pause = FIRST_BACKOFF_SECONDS * 2.0 ** (attempt - 1) if asked is None else asked
                self._resume_at = max(self._resume_at, time.monotonic() + pause)
        return raw

    async def _wait_for_turn(self) -> None:
        while (pause := max(self._resume_at, self._next_turn) - time.monotonic()) > 0:
            if self._resume_at - time.monotonic() > MAX_WAIT_SECONDS:
                raise FetchError(f"the server asks for a pause of over {MAX_WAIT_SECONDS} s")
            await asyncio.sleep(pause)
        if rate := self.access.requests_per_second:
            self._next_turn = time.monotonic() + 1 / rate


def _redirect_target(url: Url, location: str) -> Url:
    try:
        return resolve_given(url, location)
    except ValueError:
        raise RedirectRefused(
            "it redirects to something that is not an http or https URL"
        ) from None


def _explain(error: Exception) -> str:
    match error:
        case aiohttp.ClientConnectorCertificateError(certificate_error=ssl.SSLError() as cause):
            return (
                f"its certificate is not trusted ({getattr(cause, 'verify_message', cause)}); "
                "give its CA's certificate (--ca-file), or choose not to verify it (--insecure)"
            )
        case aiohttp.ClientSSLError():
            return "the TLS handshake failed; is it an http:// server?"
        case aiohttp.ClientConnectorDNSError():
            return "its name does not resolve"
        case aiohttp.ClientConnectorError(errno=int(number)) if number > 0:
            return f"cannot connect: {os.strerror(number)}"
        case aiohttp.ClientConnectorError():
            return "cannot connect"
        case aiohttp.ClientPayloadError():
            return "the answer was cut short"
        case aiohttp.ClientResponseError():
            return "the answer is not valid HTTP"
        case TimeoutError():
            return "the server did not answer in time"
    return "the connection was lost"
