import re
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from search import geo
from search.management import base
from search.ops.server import Server
from search.ops.worker_process import WorkerProcess
from search.values import InvalidValue
from search.values.hosts import parse_address
from search.values.text import quoted
from search.values.urls import with_port


def _parse_bind(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[?(.*?)\]?:)?([0-9]{1,5})", text)
    if not match or int(match[2]) > 65535:
        raise InvalidValue(f"{quoted(text)} is not an address and port, such as 127.0.0.1:8000")
    return match[1] or "127.0.0.1", int(match[2])


class Command(base.Command):
    help = "Run the site, and a worker for its background jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--bind",
            type=base.argument_type(_parse_bind),
            default="127.0.0.1:8000",
            metavar="ADDRESS:PORT",
            help="Where to listen (default: %(default)s).",
        )
        parser.add_argument("--no-worker", action="store_true", help="Run no background jobs.")

    def handle(self, **given: Any) -> None:
        self.check()
        geo.sources()
        host, port = given["bind"]
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            # Bound here, because gunicorn would retry a busy port and then say little.
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise CommandError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --bind."
            ) from None
        address, port, *_ = listener.getsockname()
        if not parse_address(address).is_loopback:
            who = "Anyone may search" if settings.ACCESS == "public" else "Others must sign in"
            self.log_event(
                f"{who} (FILESEARCH_ACCESS). The site answers to: "
                f"{', '.join(settings.ALLOWED_HOSTS)} (FILESEARCH_ALLOWED_HOSTS)."
            )
        self.log_event(f"File Search Engine is at http://{with_port(address, 'http', port)}/")
        Server(listener, None if given["no_worker"] else WorkerProcess(self.log_event)).run()
