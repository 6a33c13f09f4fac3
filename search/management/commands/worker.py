import os
import signal
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from search import geo
from search.backends.cluster import feed
from search.jobs.worker import Worker
from search.management import base


class Command(base.Command):
    help = (
        "Run background jobs: scans, alerts, uploads, checks, deletions and a search cluster's "
        "updates. Several workers can share one database."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--once", action="store_true", help="Do what is due, check every saved search, and end."
        )
        # `serve` gives its process id, so that the worker ends with it, however that happens.
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def handle(self, **given: Any) -> None:
        self.check(tags=["settings"])
        geo.sources()
        parent = given["parent"]
        worker = Worker(self.log_event, f"serve-{parent}" if parent else "")
        if given["once"]:
            worker.run_once()
            if settings.OPENSEARCH_NODES:
                feed(self.log_event)
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: worker.stop())
        worker.run_forever(lambda: parent in (None, os.getppid()))
