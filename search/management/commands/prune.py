from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from search.curation.retention import prune
from search.management import base


class Command(base.Command):
    help = "Delete old history, and the names and contents that nothing points to."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--days",
            type=base.number_between(1, 10**6),
            metavar="N",
            help="How much history to keep. Default: FILESEARCH_RETENTION_DAYS.",
        )

    def handle(self, **given: Any) -> None:
        if not (days := given["days"] or settings.RETENTION_DAYS):
            raise base.usage_error("Give --days, or set FILESEARCH_RETENTION_DAYS.")
        counts = prune(days, base.operator())
        deleted = ", ".join(f"{count:,} {what}" for what, count in counts.items())
        self.stdout.write(f"Deleted: {deleted or 'nothing'}")
