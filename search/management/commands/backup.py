from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from search.management import base
from search.ops.backup import back_up, has_data, is_backup
from search.values.sizes import format_size
from search.values.text import printable


class Command(base.Command):
    help = "Copy everything, users and curation included, to one file. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="Replace an older FILE.")

    def handle(self, **given: Any) -> None:
        path, name = given["file"], printable(str(given["file"]))
        if path.exists() and not (given["overwrite"] and is_backup(path)):
            raise base.usage_error(f"{name} exists. --overwrite replaces it, if it is a backup.")
        # Run with the wrong settings, this would put an empty backup in the place of a good one.
        if not has_data():
            raise CommandError(
                "There is nothing to back up. Check FILESEARCH_HOME or DATABASE_URL."
            )
        try:
            with self.progress("{:,} rows copied".format) as step:
                rows = back_up(path, step)
        except OSError as error:
            raise CommandError(f"{name}: cannot be written: {error.strerror}") from None
        self.stdout.write(f"{name}: {rows:,} rows, {format_size(path.stat().st_size)}")
