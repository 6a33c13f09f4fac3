import os
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from search.findings import reconciler
from search.findings.exports import FORMATS, export_lines
from search.findings.filtersets import STATES, FindingFilters, find_findings
from search.findings.services import Item, all_items
from search.findings.warnings import warnings_about
from search.management import base
from search.management.queries import QueryCommand, command_error, not_blank, unshielded
from search.models.rules import Severity
from search.query.errors import QueryError
from search.values.text import counted


class Command(QueryCommand):
    help = "Print findings, the most severe first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        severity: dict[str, Any] = {"choices": Severity.labels, "type": str.lower}
        orders = [name for name, _ in FindingFilters.base_filters["sort"].extra["choices"]]
        add("query", nargs="*", metavar="QUERY", type=unshielded, help="Which files, as in search.")
        add(
            "--state",
            choices=list(STATES),
            default="open",
            help="to-do is open or removed. Default: open.",
        )
        add("--owner", metavar="NAME", type=not_blank, help="The whole name, or (none).")
        add("--host", metavar="NAME", type=not_blank, help="The whole name.")
        add("--rule", metavar="NAME", type=not_blank, help="Such as private-key.")
        add("--severity", help="Only this severity.", **severity)
        add("--min-severity", help="Only this severity or worse.", **severity)
        add("--overdue", action="store_const", const="true", help="Only those past their due time.")
        add("--sort", choices=orders, type=unshielded, help="Default: severity.")
        add("--format", choices=FORMATS, default="table")
        add(
            "--fail-on",
            help="Exit with status 4 if a finding that is printed has this severity or worse.",
            **severity,
        )

    def handle(self, **given: Any) -> None:
        text = " ".join(given["query"])
        filters = given | {"q": text}
        reconciler.catch_up()
        try:
            findings = find_findings(filters)
            warnings = warnings_about(filters)
            is_open_table = (given["format"], given["state"]) == ("table", "open")
            removed = find_findings(filters | {"state": "removed"}).count() if is_open_table else 0
            counts = self._print(given["format"], all_items(findings), warnings)
        except QueryError as error:
            raise command_error(error, text) from None
        if given["format"] == "table":
            self.log(_summary(counts, given["state"]))
        if removed:
            self.log(
                f"Gone, but with credentials still to change: {removed:,}. See --state removed."
            )
        for warning in warnings:
            self.log(warning)
        if word := given["fail_on"]:
            failing = sum(n for level, n in counts.items() if level >= Severity[word.upper()])
            if failing:
                self.log(f"Failed: {counted(failing, 'finding')} of severity {word} or worse.")
                self.finish(base.FAIL_ON_MATCHED)

    def _print(self, file_format: str, items: Iterable[Item], warnings: list[str]) -> Counter[int]:
        """Print the findings, and count them by severity."""
        counts: Counter[int] = Counter()

        def counting() -> Iterator[Item]:
            for item in items:
                counts[item.finding.severity] += 1
                yield item

        try:
            for line in export_lines(file_format, counting(), warnings):
                self.stdout.write(line, ending="")
            self.stdout.flush()
        except BrokenPipeError:
            # A reader that stops early, such as `head`, must not turn a failure into a pass.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            counts.update(item.finding.severity for item in items)
        return counts


def _summary(counts: Counter[int], state: str) -> str:
    total = counted(counts.total(), "finding" if state == "any" else f"{state} finding")
    parts = [f"{counts[level]:,} {level.label}" for level in reversed(Severity) if counts[level]]
    return f"{total}: {', '.join(parts)}." if parts else f"{total}."
