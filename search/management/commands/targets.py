import io
import sys
from argparse import SUPPRESS, ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django import forms
from django.core.management.base import CommandError

from search.ingest.context import Context, parse_encoding
from search.management import base
from search.models import Target
from search.monitoring import target_edits
from search.monitoring.coverage import covered_targets
from search.monitoring.forms import TARGET_FIELDS, TargetForm
from search.monitoring.target_edits import Edit, NotScannable, Row
from search.monitoring.target_file import read_targets
from search.monitoring.target_output import FORMATS
from search.monitoring.targets import key_of
from search.store.outbox import write_transaction
from search.values import InvalidValue
from search.values.text import counted, printable, quoted
from search.values.times import DateOrder
from search.values.urls import Url, parse_url
from search.web.edits import BadFields, Result

_DRY_RUN = " (dry run: nothing stored)"


def _file_text(path: str) -> str:
    try:
        return path and (Path(path).read_text(errors="replace") or "empty")
    except OSError as error:
        raise InvalidValue(f"{quoted(path)}: {error.strerror}") from None


# An option is named after its field, except for these, most of which are spelt as in `crawl`.
_OPTIONS = {
    "url": "URL",
    "also_paths": "--also",
    "exclusions": "--exclude",
    "hashes": "--hash",
    "inspects": "--inspect",
    "obeys_robots": "--obey-robots",
    "ca_certificate": "--ca-file",
    "verifies_tls": "--verify-tls",
}
_OFF_OPTIONS = {"obeys_robots": "--ignore-robots", "verifies_tls": "--insecure"}
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "authorised_until": {"metavar": "DATE"},
    "also_paths": {"metavar": "PATH", "action": "append", "help": "Ask for it on every scan."},
    "exclusions": {"metavar": "PATTERN", "action": "append", "help": "A name or a path to skip."},
    "ca_certificate": {"metavar": "FILE", "type": base.argument_type(_file_text)},
}


def _add_settings(parser: ArgumentParser, description: str) -> None:
    """Add an option for each field of the admin's form. Only those given reach the namespace."""
    group = parser.add_argument_group("settings", description)
    for name in TARGET_FIELDS[1:]:
        field, option = TargetForm.base_fields[name], _option(name)
        common: dict[str, Any] = {"dest": name, "default": SUPPRESS}
        help_text = _help(field).replace("%", "%%")
        if isinstance(field, forms.BooleanField):
            either = group.add_mutually_exclusive_group().add_argument
            off = _OFF_OPTIONS.get(name, option.replace("--", "--no-"))
            either(option, action="store_true", help=help_text, **common)
            either(off, action="store_false", help=f"The opposite of {option}.", **common)
        else:
            metavar = "N" if isinstance(field, forms.IntegerField) else "NAME"
            arguments = {"metavar": metavar, "help": help_text, **_ARGUMENTS.get(name, {})}
            group.add_argument(option, **arguments, **common)


def _option(field_name: str) -> str:
    return _OPTIONS.get(field_name, "--" + field_name.replace("_", "-"))


def _help(field: forms.Field) -> str:
    default = (
        {True: "yes", False: "no"}[field.initial] if type(field.initial) is bool else field.initial
    )
    return " ".join(
        filter(None, [f"{field.label}.", str(field.help_text), default and f"Default: {default}."])
    )


class Command(base.Command):
    help = "Manage the URLs that are scanned on a schedule. Add only what you are allowed to scan."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help_text: str) -> ArgumentParser:
            return actions.add_parser(
                name, help=help_text, description=help_text, allow_abbrev=False
            )

        add = action("add", "Add a target, or update the one that has this URL.")
        add.add_argument("url", metavar="URL")
        _add_settings(
            add,
            "A new target needs the first three. An update leaves alone what is not given, and "
            "'' clears a setting. Repeat --also or --exclude to give the whole list.",
        )

        apply = action("apply", "Add or update the targets in a file: all of them, or none.")
        apply.add_argument(
            "file", metavar="FILE", help="URLs, CSV or JSON Lines, or - for standard input."
        )
        apply.add_argument(
            "--encoding",
            type=base.argument_type(parse_encoding),
            help="For text that is not Unicode.",
        )
        apply.add_argument(
            "--date-order",
            type=DateOrder,
            choices=list(DateOrder),
            help="How to read a date such as 03/04/2027.",
        )
        _add_settings(apply, "These apply to each row that has no value of its own.")
        for each in (add, apply):
            each.add_argument("--dry-run", action="store_true", help="Report, and store nothing.")

        listing = action("list", "Print the targets with their coverage.")
        listing.add_argument("--format", choices=list(FORMATS), default="table")
        for each in (
            action("remove", "Remove a target. Its files, scans and findings stay."),
            action("scan", "Make a target due now, for a worker."),
        ):
            each.add_argument("url", metavar="URL", type=base.argument_type(parse_url))

    def handle(self, **given: Any) -> None:
        settings = {name: given[name] for name in TARGET_FIELDS if name in given}
        match given["action"]:
            case "add":
                self._add(settings, given["dry_run"])
            case "apply":
                self._apply(settings, given)
            case "list":
                self._list(given["format"])
            case "remove":
                target = _find(given["url"])
                target_edits.remove_target(target, base.operator())
                self.stdout.write(f"{target}: removed")
            case "scan":
                self._scan(_find(given["url"]))

    def _add(self, settings: dict[str, Any], dry_run: bool) -> None:
        try:
            [edit] = self._store([Row("", settings)], dry_run)
        except BadFields as error:
            parts = (problem.partition(": ") for problem in error.problems)
            lines = (f"{_option(field)}: {cause}" for field, _, cause in parts)
            raise base.usage_error("\n".join(map(printable, lines))) from None
        self.stdout.write(f"{edit.target}: {edit.result}{_DRY_RUN * dry_run}")

    def _apply(self, defaults: dict[str, Any], given: dict[str, Any]) -> None:
        path = given["file"]
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        context = Context(self.log, encoding=given["encoding"], date_order=given["date_order"])
        try:
            rows = read_targets(path, io.BytesIO(data), context, defaults)
            edits = self._store(rows, given["dry_run"])
        except BadFields as error:
            lines = [*error.shown(), "Nothing was stored."]
            raise CommandError("\n".join(map(printable, lines))) from None
        for edit in edits:
            if edit.result is not Result.UNCHANGED:
                self.stdout.write(f"{edit.target}: {edit.result}")
        counts = Counter(edit.result for edit in edits)
        summary = ", ".join(f"{counts[result]:,} {result}" for result in Result)
        self.stdout.write(f"Targets: {summary}{_DRY_RUN * given['dry_run']}")

    def _store(self, rows: list[Row], dry_run: bool) -> list[Edit]:
        with write_transaction():
            edits = target_edits.check_rows(rows)
            if not dry_run:
                target_edits.store_edits(edits, base.operator())
        for edit in edits:
            for warning in edit.warnings:
                self.log(warning)
        return edits

    def _list(self, file_format: str) -> None:
        targets = list(covered_targets())
        for line in FORMATS[file_format](targets):
            self.stdout.write(line, ending="")
        if file_format == "table":
            self.log(f"{counted(len(targets), 'target')}.")
        if hidden := Target.objects.count() - len(targets):
            self.log(f"Suppressed, and so not listed: {counted(hidden, 'target')}.")

    def _scan(self, target: Target) -> None:
        try:
            target_edits.request_scan(target, base.operator())
        except NotScannable as error:
            raise CommandError(f"{target} will not be scanned. {error}") from None
        self.stdout.write(f"{target}: due now, for the next free worker")


def _find(url: Url) -> Target:
    if target := Target.objects.filter(key=key_of(url)).first():
        return target
    raise CommandError(f"{url} is not a target. See `filesearch targets list`.")
