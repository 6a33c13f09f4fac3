from argparse import ArgumentParser
from typing import Any

from search.components.exports import FORMATS, export_lines
from search.components.filtersets import select
from search.components.services import Status, count_by_status
from search.ecosystems import ECOSYSTEMS
from search.management.queries import QueryCommand, command_error, not_blank, unshielded
from search.query.errors import QueryError
from search.values.text import counted


class Command(QueryCommand):
    help = "Print the components of the files that match a query, the most severely affected first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("query", nargs="*", metavar="QUERY", type=unshielded, help="Which files, as in search.")
        add("--format", choices=FORMATS, default="table")
        add("--ecosystem", choices=list(ECOSYSTEMS), type=str.lower)
        add("--name", type=not_blank, help="The whole name, in which * is any text.")
        add("--versions", metavar="RANGE", type=not_blank, help="Such as 1.2, or '>=1.2,<2'.")
        add("--host", metavar="NAME", type=not_blank, help="The whole name.")
        add("--owner", metavar="NAME", type=not_blank, help="The whole name, or (none).")
        add("--evidence", choices=["installed", "declared"], help="Default: both.")
        add("--status", choices=Status.values)
        add("--advisory", metavar="ID", type=not_blank, help="Those that it affects, or may.")

    def handle(self, **given: Any) -> None:
        text = " ".join(given["query"])
        try:
            selection = select(given | {"q": text, "version": given["versions"]})
            for line in export_lines(given["format"], selection):
                self.stdout.write(line, ending="")
        except QueryError as error:
            raise command_error(error, text) from None
        if given["format"] == "table":
            self.log(_summary(count_by_status(selection.copies)))
        for warning in selection.warnings():
            self.log(warning)


def _summary(counts: dict[Status, int]) -> str:
    total = counted(sum(counts.values()), "copy of a component", "copies of components")
    parts = [f"{count:,} {status.label}" for status, count in counts.items() if count]
    return f"{total}: {', '.join(parts)}." if parts else f"{total}."
