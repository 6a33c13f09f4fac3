"""Serves a folder on loopback with listings like nginx's, and a delay before every answer."""

import asyncio
import html
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import quote

from aiohttp import web


def _listing(folder: Path, url_path: str) -> str:
    rows = []
    for path in sorted(folder.iterdir()):
        status, slash = path.stat(), "/" * path.is_dir()
        date = time.strftime("%d-%b-%Y %H:%M", time.gmtime(status.st_mtime))
        link = f'<a href="{quote(path.name)}{slash}">{html.escape(path.name)}{slash}</a>'
        rows.append(f"{link}    {date}    {'-' if slash else status.st_size}\n")
    return f"<html><title>Index of {url_path}</title><body><pre>{''.join(rows)}</pre></body></html>"


def _serve(root: Path, delay_seconds: float, listener: socket.socket) -> None:
    async def answer(request: web.Request) -> web.StreamResponse:
        await asyncio.sleep(delay_seconds)
        path = (root / request.path.lstrip("/")).resolve()
        if not path.is_relative_to(root) or not path.exists():
            raise web.HTTPNotFound
        if path.is_file():
            return web.FileResponse(path)
        return web.Response(text=_listing(path, request.path), content_type="text/html")

    application = web.Application()
    application.router.add_get("/{path:.*}", answer)
    web.run_app(application, sock=listener, print=None, access_log=None)


@contextmanager
def slow_server(root: Path, delay_seconds: float) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = (root.resolve(), delay_seconds, listener)
        process = get_context("fork").Process(target=_serve, args=arguments)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            process.kill()
            process.join()
