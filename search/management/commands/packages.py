import sys
from argparse import ArgumentParser
from typing import Any

from search.ingest.context import Context
from search.management import base
from search.packages.add import add_packages
from search.packages.missing import missing_releases
from search.values.versions import parse_name


class Command(base.Command):
    help = "Keep the catalogue of packages, which tells stock files from altered and private ones."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="Add packages.", allow_abbrev=False)
        add.add_argument(
            "sources",
            nargs="*",
            metavar="SOURCE",
            help="A wheel, a .conda or .tar.bz2 archive, a repodata.json or a response of "
            "Anaconda's package API, as a file, a folder or a URL; NAME==VERSION for pip to "
            "fetch; or - to read such sources from standard input, one a line.",
        )
        add.add_argument(
            "--pip",
            action="append",
            default=[],
            metavar="REQUIREMENT",
            help="Let your pip configuration fetch a wheel. Nothing in it is run.",
        )
        add.add_argument(
            "--channel",
            type=base.argument_type(lambda text: parse_name(text, "channel name")),
            metavar="NAME",
            help="Default: the channel that the source names, or else local.",
        )
        actions.add_parser("missing", help="Print what indexed hosts have and the catalogue lacks.")

    def handle(self, **given: Any) -> None:
        if given["action"] == "missing":
            for release in missing_releases():
                self.stdout.write(str(release))
            return
        if not given["sources"] and not given["pip"]:
            raise base.usage_error("Give a SOURCE, or --pip REQUIREMENT.")
        sources = [source for source in given["sources"] if source != "-"]
        if "-" in given["sources"]:
            sources += filter(None, (line.lstrip("\ufeff").strip() for line in sys.stdin))
        with self.progress("{:,} package files read".format) as step:
            outcome = add_packages(sources, given["pip"], given["channel"], Context(self.log), step)
        self.stdout.write(
            f"Package files: {outcome.counts}, {outcome.rejected + outcome.unreadable:,} skipped"
        )
        self.finish(base.exit_status(outcome))
