import signal
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from search import geo
from search.backends.cluster import feed
from search.management import base
from search.ops.worker import Worker


class Command(base.Command):
    help = "Scan targets, send alerts and feed a search cluster. Several can share one database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--once", action="store_true", help="Do what is due, check every saved search, and end."
        )

    def handle(self, **given: Any) -> None:
        self.check(tags=["settings"])
        geo.sources()
        worker = Worker(self.log_event)
        if given["once"]:
            worker.run_due(is_once=True)
            if settings.OPENSEARCH_NODES:
                feed(self.log_event)
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: worker.stopping.set())
        worker.run_forever()
