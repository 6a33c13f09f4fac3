"""Web servers on loopback: a scripted one, and the real programs."""

import os
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote

from benchmarks.servers import free_port, running
from tests.support.programs import need, unavailable

MODIFIED = "Thu, 07 Aug 2025 14:39:13 GMT"
_NODE_MODULES = "/usr/share/nodejs"


class Reply(NamedTuple):
    body: bytes = b""
    status: int = 200
    headers: dict = {}


def page(html, status=200):
    body = html.encode() if isinstance(html, str) else html
    return Reply(body, status, {"Content-Type": "text/html"})


def listing(*entries):
    """Return a directory listing. An entry is a link, or a link and the rest of its line."""
    rows = [(entry, "") if isinstance(entry, str) else entry for entry in entries]
    lines = "".join(f'<a href="{href}">{unquote(href)}</a> {columns}\n' for href, columns in rows)
    return page(f"<title>Index of /</title><pre>{lines}</pre>")


def file(body, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(body, 200, {"Last-Modified": MODIFIED, **headers})


def redirect(location, status=302):
    return Reply(b"", status, {"Location": location})


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(self.command, self.path, dict(self.headers), body))
        reply = self.server.routes.get(self.path, self.server.default)
        reply = reply(self) if callable(reply) else reply
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        headers = {"Content-Length": len(reply.body), **reply.headers}
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)
        self.close_connection = headers["Content-Length"] != len(reply.body)

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass


class ScriptedServer(ThreadingHTTPServer):
    """An HTTP server that answers each path as `routes` says.

    A route is a Reply, or a function that returns one. A function that writes its own response
    returns None.
    """

    request_queue_size = 64

    def __init__(self, tls=None, address=("127.0.0.1", 0)):
        super().__init__(address, _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes, self.requests = {}, []
        self.default = page("<h1>Not found</h1>", 404)
        self.url = f"{'https' if tls else 'http'}://{address[0]}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def paths(self, method="GET"):
        asked = [request.path for request in self.requests if request.method == method]
        return sorted(path for path in asked if path != "/robots.txt")

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


def _nginx(root, work, port, form="html", extra=""):
    temporary = "".join(
        f"{kind}_temp_path {work}/{kind};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (work / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid {work}/pid; events {{}}
        http {{ access_log off; {temporary}
                server {{ listen 127.0.0.1:{port}; root {root}; autoindex on;
                          autoindex_format {form}; {extra} }} }}"""
    )
    return [need("nginx"), "-e", work / "errors", "-c", work / "nginx.conf"]


def _apache(root, work, port, options="FancyIndexing HTMLTable"):
    modules = "".join(
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"
        for name in ("mpm_event", "authz_core", "autoindex", "dir")
    )
    user = "User nobody\nGroup nogroup\n" if os.geteuid() == 0 else ""
    (work / "apache.conf").write_text(
        f"""{modules}{user}ServerName localhost\nListen 127.0.0.1:{port}\nPidFile {work}/pid
        ErrorLog {work}/errors\nDocumentRoot {root}\nOptions Indexes FollowSymLinks
        IndexOptions {options}\n"""
    )
    return [need("apache2"), "-d", work, "-f", work / "apache.conf", "-DFOREGROUND"]


def _caddy(root, work, port):
    homes = [f"{name}={work}" for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")]
    options = ["--browse", "--root", root, "--listen", f"127.0.0.1:{port}"]
    return ["env", *homes, need("caddy"), "file-server", *options]


def _python(root, work, port):
    return [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", root, str(port)]


def _express(root, work, port, options="{}"):
    """Mount serve-index first, so that it lists folders at URLs with no trailing slash."""
    if not os.path.isdir(f"{_NODE_MODULES}/serve-index"):
        unavailable("node-serve-index is not installed")
    program = f"""const express = require("express"), root = process.argv[1];
        express().use(require("serve-index")(root, {options})).use(express.static(root))
            .listen({port}, "127.0.0.1")"""
    return ["env", f"NODE_PATH={_NODE_MODULES}", need("node"), "--eval", program, root]


def _copyparty(root, work, port):
    options = ["-q", "-i", "127.0.0.1", "-p", str(port), "--hist", work, "--no-crt", "--ban-404=no"]
    serve = [sys.executable, "-m", "copyparty", *options, "-v", f"{root}::r"]
    return ["env", f"XDG_CONFIG_HOME={work}", *serve]


REAL_SERVERS = {
    "nginx": _nginx,
    "nginx-json": partial(_nginx, form="json"),
    "nginx-xml": partial(_nginx, form="xml"),
    "caddy": _caddy,
    "express": _express,
    "express-icons": lambda *given: _express(*given, "{icons: true, view: 'details'}"),
    "copyparty": _copyparty,
    "apache-table": _apache,
    "apache-pre": lambda *given: _apache(*given, "FancyIndexing"),
    "apache-list": lambda *given: _apache(*given, "-FancyIndexing"),
    "python": _python,
}


def real_server(name, root, work, port=None, **options):
    port = port or free_port()
    command = REAL_SERVERS[name](root, work, port, **options)
    return running(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
