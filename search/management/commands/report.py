from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from search.findings import reconciler
from search.findings.summary import summarise
from search.findings.summary_output import FORMATS
from search.management import base
from search.monitoring.ownership import NO_OWNER
from search.query.errors import QueryError
from search.values.text import storable


def _not_blank(text: str) -> str:
    # An unset shell variable must not put everyone's figures in one owner's report.
    if not text.strip():
        raise ArgumentTypeError("give a value, or leave the option out")
    return storable(text.strip())


class Command(base.Command):
    help = "Print the summary of a month's findings, by severity and by owner."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--owner", metavar="NAME", type=_not_blank, help=f"The whole name, or {NO_OWNER}.")
        add("--month", metavar="YYYY-MM", type=_not_blank, help="Default: this month so far.")
        add("--format", choices=FORMATS, default="html", help="Default: html.")

    def handle(self, **given: Any) -> None:
        reconciler.catch_up()
        try:
            summary = summarise(given["month"], given["owner"])
        except QueryError as error:
            raise base.usage_error(str(error)) from None
        for line in FORMATS[given["format"]](summary):
            self.stdout.write(line, ending="")
        for warning in summary.warnings:
            self.log(warning)
