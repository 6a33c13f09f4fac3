import gc
import os
import sys
from argparse import ArgumentParser
from typing import Any

from search import geo
from search.ingest.context import Context, parse_encoding
from search.ingest.formats import FORMATS
from search.ingest.run import ingest
from search.management import base
from search.values.times import DateOrder
from search.values.urls import parse_url


class Command(base.Command):
    help = "Index inventories of files, or a local folder as it is served. Contacts no host."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="+", metavar="PATH", help="A file, a folder, or - for standard input."
        )
        parser.add_argument(
            "--base-url",
            type=base.argument_type(parse_url),
            metavar="URL",
            help="Where a folder, or rows that name no host, are served.",
        )
        parser.add_argument(
            "--strip-prefix",
            metavar="FOLDER",
            help="The part of each path that the base URL replaces.",
        )
        parser.add_argument(
            "--format", choices=sorted(FORMATS), help="Default: recognised by content."
        )
        parser.add_argument(
            "--encoding",
            type=base.argument_type(parse_encoding),
            help="For text that is not Unicode.",
        )
        parser.add_argument(
            "--date-order",
            type=DateOrder,
            choices=list(DateOrder),
            help="How to read a date such as 03/04/2025.",
        )
        parser.add_argument(
            "--sync",
            action="store_true",
            help="Mark as gone what the index has under the base URL, and the folder does not.",
        )
        parser.add_argument(
            "--no-inspect",
            action="store_true",
            help="Only hash a folder's files. Do not look in them for secrets, dumps and archives.",
        )
        parser.add_argument("--dry-run", action="store_true", help="Report, and store nothing.")

    def handle(self, **given: Any) -> None:
        if given["sync"] and any(p == "-" or os.path.isfile(p) for p in given["paths"]):
            raise base.usage_error("--sync takes folders, since a file may list only part of one.")
        geo.sources()
        # Collect garbage less often: a batch is a million small objects with no cycles.
        gc.set_threshold(1_000_000)
        # Between statements the writer should not wait long for the thread that reads ahead.
        sys.setswitchinterval(0.0005)
        context = Context(
            self.log,
            base_url=given["base_url"] and given["base_url"].as_directory(),
            strip_prefix=given["strip_prefix"],
            format=given["format"],
            encoding=given["encoding"],
            date_order=given["date_order"],
            inspects=not given["no_inspect"],
        )
        with self.progress("{:,} rows read".format) as step:
            outcome = ingest(
                given["paths"],
                context,
                dry_run=given["dry_run"],
                syncs=given["sync"],
                progress=step,
            )
        self.stdout.write(f"{outcome}{' (dry run: nothing stored)' if given['dry_run'] else ''}")
        self.finish(base.exit_status(outcome))
