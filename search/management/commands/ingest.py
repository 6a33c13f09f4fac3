import os
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from search import geo
from search.ingest.context import Context
from search.ingest.formats import FORMATS
from search.ingest.run import ingest
from search.management import base
from search.values import InvalidValue
from search.values.text import printable, quoted
from search.values.times import DateOrder
from search.values.urls import parse_url


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise InvalidValue(f"{quoted(name)} is not an encoding, such as cp1251") from None
    return name


class Command(base.Command):
    help = "Index files of records, or a local folder as it is served. Contacts no host."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="+", metavar="PATH", help="A file, a folder, or - for standard input."
        )
        parser.add_argument(
            "--base-url",
            type=base.checked(parse_url),
            metavar="URL",
            help="Where a folder, or rows that name no host, are served.",
        )
        parser.add_argument("--format", choices=FORMATS, help="Default: recognised by content.")
        parser.add_argument(
            "--encoding", type=base.checked(_encoding), help="For text that is not Unicode."
        )
        parser.add_argument(
            "--date-order",
            type=DateOrder,
            choices=list(DateOrder),
            help="How to read a date such as 03/04/2025.",
        )
        parser.add_argument("--dry-run", action="store_true", help="Report, and store nothing.")

    def handle(self, **given: Any) -> None:
        if not given["base_url"] and (folders := list(filter(os.path.isdir, given["paths"]))):
            raise CommandError(
                f"{printable(folders[0])} is a folder. "
                "Give --base-url, the URL at which it is served.",
                returncode=base.BAD_USAGE,
            )
        geo.sources()
        context = Context(
            self.tell,
            base_url=given["base_url"] and given["base_url"].as_directory(),
            format=given["format"],
            encoding=given["encoding"],
            date_order=given["date_order"],
        )
        with self.progress("{:,} rows read".format) as step:
            outcome = ingest(given["paths"], context, dry_run=given["dry_run"], progress=step)
        self.stdout.write(f"{outcome}{' (dry run: nothing stored)' if given['dry_run'] else ''}")
        if outcome.rejected or outcome.unreadable:
            self.finish(base.INCOMPLETE if outcome.counts.total else base.NOTHING_READ)
