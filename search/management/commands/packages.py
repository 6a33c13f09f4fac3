import sys
from argparse import ArgumentParser
from typing import Any

from search.ingest.context import Context
from search.management import base
from search.packages.add import add_packages
from search.packages.missing import missing_npm_releases, missing_releases
from search.values.text import counted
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
            help="A wheel, a .conda or .tar.bz2 archive, an npm tarball, a repodata.json or a "
            "response of Anaconda's package API, as a file, a folder or a URL; NAME==VERSION for "
            "pip to fetch, or NAME@VERSION for npm; or - to read such sources from standard input, "
            "one a line.",
        )
        add.add_argument(
            "--pip",
            action="append",
            default=[],
            metavar="REQUIREMENT",
            help="Let your pip configuration fetch a wheel. Nothing in it is run.",
        )
        add.add_argument(
            "--npm",
            action="append",
            default=[],
            metavar="SPEC",
            help="Let your npm configuration fetch a tarball. Nothing in it is run.",
        )
        add.add_argument(
            "--channel",
            type=base.argument_type(lambda text: parse_name(text, "channel name")),
            metavar="NAME",
            help="Default: the channel that the source names, or else local.",
        )
        missing = actions.add_parser(
            "missing",
            help="Print what indexed hosts have and the catalogue lacks.",
            allow_abbrev=False,
        )
        missing.add_argument(
            "--npm",
            action="store_true",
            help="Print npm's packages, as NAME@VERSION. Default: Python's, as NAME==VERSION.",
        )

    def handle(self, **given: Any) -> None:
        if given["action"] == "missing":
            self._print_missing(of_npm=given["npm"])
            return
        if not given["sources"] and not given["pip"] and not given["npm"]:
            raise base.usage_error("Give a SOURCE, --pip REQUIREMENT or --npm SPEC.")
        sources = [source for source in given["sources"] if source != "-"]
        if "-" in given["sources"]:
            sources += filter(None, (line.lstrip("\ufeff").strip() for line in sys.stdin))
        with self.progress("{:,} package files read".format) as step:
            outcome = add_packages(
                sources, given["pip"], given["channel"], Context(self.log), step, given["npm"]
            )
        self.stdout.write(
            f"Package files: {outcome.counts}, {outcome.rejected + outcome.unreadable:,} skipped"
        )
        self.finish(base.exit_status(outcome))

    def _print_missing(self, *, of_npm: bool) -> None:
        npm = missing_npm_releases()
        for release in npm.releases if of_npm else missing_releases():
            self.stdout.write(str(release))
        if npm.releases and not of_npm:
            self.log(f"Add --npm to list {counted(len(npm.releases), 'missing npm package')}.")
        if npm.unread_folders:
            self.log(
                f"Left out {counted(npm.unread_folders, 'npm package')} of unknown version. "
                "Crawl with --inspect to read each package.json."
            )
