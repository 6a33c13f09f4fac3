from argparse import ArgumentParser
from typing import Any

from search import geo
from search.crawl.crawler import Options, Report, crawl
from search.management import base
from search.values.urls import parse_url


class Command(base.Command):
    help = "Index the directory listings under each URL. Crawl only what you are allowed to."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("urls", nargs="+", metavar="URL", type=base.checked(parse_url))
        hashing = parser.add_mutually_exclusive_group()
        hashing.add_argument("--no-hash", action="store_true", help="Download no file.")
        hashing.add_argument(
            "--rehash",
            action="store_true",
            help="Read every file again, also those whose size and time have not changed.",
        )
        parser.add_argument(
            "--max-depth",
            type=base.whole_number(0),
            metavar="N",
            help="How many levels to go down. 0 reads the start page only.",
        )
        parser.add_argument(
            "--connections",
            type=base.whole_number(1, 256),
            default=Options.connections,
            metavar="N",
            help="Requests at a time (default: %(default)s).",
        )
        parser.add_argument("--ignore-robots", action="store_true", help="Do not read robots.txt.")

    def handle(self, **given: Any) -> None:
        geo.sources()
        options = Options(
            hashes=not given["no_hash"],
            rehashes=given["rehash"],
            max_depth=given["max_depth"],
            connections=given["connections"],
            obeys_robots=not given["ignore_robots"],
        )
        reports = []
        for url in given["urls"]:
            with self.progress(Report.progress) as step:
                reports.append(crawl(url, options, self.tell, step))
            self.stdout.write(f"{url}: {reports[-1]}")
        if all(report.missed_directories and not report.directories for report in reports):
            self.finish(base.NOTHING_READ)
        if not all(report.is_complete for report in reports):
            self.finish(base.INCOMPLETE)
