import signal
from argparse import ArgumentParser
from typing import Any

from search import geo
from search.management import base
from search.watch.worker import Worker


class Command(base.Command):
    help = "Scan the targets that are due. Several workers can share one PostgreSQL database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--once", action="store_true", help="End when nothing is due.")

    def handle(self, **given: Any) -> None:
        geo.sources()
        worker = Worker(self.tell)
        if given["once"]:
            worker.run_due()
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: worker.stopping.set())
        worker.run_forever()
