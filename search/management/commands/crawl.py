import os
import ssl
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from search import geo
from search.crawl.options import CrawlOptions
from search.crawl.report import CrawlReport
from search.http.options import ConnectionOptions, Credentials, credentials_in, tls_context
from search.management import base
from search.monitoring.scans import run_scan
from search.values import InvalidValue
from search.values.sizes import parse_size
from search.values.text import quoted
from search.values.urls import Url, parse_given_url


def _start(text: str) -> tuple[Url, Credentials | None]:
    return parse_given_url(text), credentials_in(text)


def _ca_file(path: str) -> ssl.SSLContext:
    try:
        return tls_context(Path(path).read_text(errors="replace") or "empty")
    except OSError as error:
        raise InvalidValue(f"{quoted(path)}: {error.strerror}") from None


def _rate(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise InvalidValue("give a number above zero")
    return float(text)


class Command(base.Command):
    help = "Index the directory listings under each URL. Crawl only what you are allowed to."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add, count = parser.add_argument, base.number_between
        add("urls", nargs="+", metavar="URL", type=base.argument_type(_start))
        hashing = parser.add_mutually_exclusive_group()
        hashing.add_argument("--no-hash", action="store_true", help="Download no file.")
        hashing.add_argument("--rehash", action="store_true", help="Read unchanged files too.")
        add("--inspect", action="store_true", help="Look in files for secrets and dumps.")
        add("--exclude", action="append", default=[], metavar="PATTERN", help="A name or a path.")
        add("--ignore-robots", action="store_true", help="Do not read robots.txt.")

        add = parser.add_argument_group("limits").add_argument
        add("--connections", type=count(1, 256), default=8, metavar="N", help="Default: 8.")
        add("--rate", type=base.argument_type(_rate), metavar="N", help="Requests a second.")
        add("--max-depth", type=count(0), metavar="N", help="0 reads the start page only.")
        add("--max-files", type=count(1), metavar="N")
        add(
            "--max-bytes", type=base.argument_type(parse_size), metavar="SIZE", help="Such as 10GB."
        )
        add("--max-seconds", type=count(1), metavar="N")

        access = parser.add_argument_group("access")
        access.add_argument(
            "--user", metavar="NAME", help="With the password in FILESEARCH_PASSWORD."
        )
        trust = access.add_mutually_exclusive_group()
        trust.add_argument(
            "--ca-file", type=base.argument_type(_ca_file), metavar="FILE", help="PEM."
        )
        trust.add_argument("--insecure", action="store_true", help="Verify no certificate.")

    def handle(self, **given: Any) -> None:
        if given["inspect"] and given["no_hash"]:
            raise base.usage_error("--inspect reads the files, which --no-hash does not download.")
        geo.sources()
        password = os.environb.get(b"FILESEARCH_PASSWORD")
        if given["user"] and (password is None or ":" in given["user"]):
            raise base.usage_error("Give --user a name alone, and set FILESEARCH_PASSWORD.")
        access = ConnectionOptions(
            connections=given["connections"],
            requests_per_second=given["rate"],
            tls=given["ca_file"] or not given["insecure"],
        )
        options = CrawlOptions(
            hashes=not given["no_hash"],
            inspects=given["inspect"],
            rehashes=given["rehash"],
            obeys_robots=not given["ignore_robots"],
            exclusions=tuple(given["exclude"]),
            max_depth=given["max_depth"],
            max_files=given["max_files"],
            max_bytes=given["max_bytes"] and given["max_bytes"][0],
            max_seconds=given["max_seconds"],
        )
        reports = []
        for url, credentials in given["urls"]:
            if given["user"]:
                credentials = Credentials.of(url, os.fsencode(given["user"]), password or b"")
            chosen = replace(options, access=replace(access, credentials=credentials))
            with self.progress(CrawlReport.progress) as step:
                _, report = run_scan(url, chosen, log=self.log, progress=step)
            self.stdout.write(f"{url}: {report}")
            reports.append(report)
        if all(report.read_nothing for report in reports):
            self.finish(base.NOTHING_READ)
        if not all(report.is_complete for report in reports):
            self.finish(base.INCOMPLETE)
