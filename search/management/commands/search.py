from argparse import ArgumentParser
from typing import Any

from search.backends import notices
from search.backends.exporting import export_text
from search.backends.searches import explain, search
from search.management import base
from search.management.queries import QueryCommand, command_error, unshielded
from search.output import FORMATS, table
from search.query.errors import QueryError
from search.query.paging import DEFAULT_SORT
from search.query.reader import Query, read_query
from search.values.text import counted, printable

_TABLE_LIMIT = 20


class Command(QueryCommand):
    help = "Print the files that match a query."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("query", nargs="*", metavar="QUERY", type=unshielded)
        parser.add_argument("--format", choices=["table", *FORMATS], default="table")
        parser.add_argument(
            "--sort",
            type=unshielded,
            default=DEFAULT_SORT,
            help="first_seen, last_seen, modified or size; - for descending (%(default)s).",
        )
        parser.add_argument(
            "--limit",
            type=base.number_between(0),
            metavar="N",
            help=f"Default: {_TABLE_LIMIT} for a table, and otherwise none.",
        )
        parser.add_argument(
            "--explain",
            action="store_true",
            help="Print how the query was understood and would be answered, and not its matches.",
        )

    def handle(self, **given: Any) -> None:
        text = " ".join(given["query"])
        notices.clear()
        try:
            query = read_query(text)
            if query.ignored and not given["explain"]:
                self.log(query.note())
            if given["explain"]:
                for line in explain(query, sort=given["sort"]):
                    self.stdout.write(printable(line))
            elif given["format"] == "table":
                limit = _TABLE_LIMIT if given["limit"] is None else given["limit"]
                self._print_table(query, given["sort"], limit)
            else:
                options = {name: given[name] for name in ("sort", "limit")}
                self.write_lines(export_text(query, given["format"], **options))
        except QueryError as error:
            raise command_error(error, text) from None
        finally:
            if notices.current():
                self.log(notices.current())

    def _print_table(self, query: Query, sort: str, limit: int) -> None:
        results = search(query, sort=sort, limit=limit)
        for line in table(results.records):
            self.stdout.write(line)
        total = counted(results.count, "match", "matches")
        total = total if results.count_is_exact else f"at least {total}"
        shown = len(results.records)
        is_all = shown == results.count and results.count_is_exact
        summary = total if is_all else f"{shown:,} of {total} (see --limit)"
        self.log(f"{summary}. {query.in_words()}")
