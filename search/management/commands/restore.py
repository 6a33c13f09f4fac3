from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from search.backends import cluster
from search.db.schema import has_table
from search.management import base
from search.models import ClusterIndex
from search.ops.backup import has_data
from search.ops.restore import restore
from search.store.audit import record
from search.values import InvalidValue
from search.values.text import printable


class Command(base.Command):
    help = "Bring back a backup, from either database into either. Stop the site and workers first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument(
            "--overwrite", action="store_true", help="Replace all that the database holds."
        )

    def handle(self, **given: Any) -> None:
        name = printable(str(given["file"]))
        if has_data() and not given["overwrite"]:
            raise base.usage_error("The database holds data. Give --overwrite to replace it all.")
        indexes = cluster.index_names() if has_table(ClusterIndex) else []
        try:
            with self.progress("{:,} rows restored".format) as step:
                rows = restore(given["file"], step)
        except (OSError, InvalidValue) as error:
            cause = getattr(error, "strerror", None) or error
            raise CommandError(f"{name}: cannot be read: {cause}. Nothing was changed.") from None
        record(base.operator(), "restored", f"backup {name}")
        cluster.delete_forgotten(indexes, self.log)
        self.stdout.write(f"{name}: {rows:,} rows restored")
