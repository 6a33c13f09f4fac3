import json
from argparse import ArgumentParser
from typing import Any

from django.db.models import F

from search.components import freshness
from search.components.loading import load_advisories, remove_advisories
from search.db.lookups import AnyId
from search.findings import reconciler
from search.ingest.context import parse_encoding
from search.management import base
from search.models import Advisory, AdvisoryRefresh
from search.values.text import counted, printable, storable
from search.values.times import format_iso


class Command(base.Command):
    help = "Keep the advisories, in the OSV format, that components are matched with."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="Load or update advisories.", allow_abbrev=False)
        add.add_argument(
            "sources",
            nargs="+",
            metavar="SOURCE",
            help="OSV records in JSON, JSON Lines or YAML: a file, a folder, a zip or tar archive, "
            "a URL, or - for standard input.",
        )
        add.add_argument(
            "--encoding",
            type=base.argument_type(parse_encoding),
            help="For text that is not Unicode.",
        )
        listing = actions.add_parser(
            "list", help="Print each ecosystem's count and age.", allow_abbrev=False
        )
        listing.add_argument("--format", choices=["table", "jsonl"], default="table")
        remove = actions.add_parser("remove", help="Delete advisories.", allow_abbrev=False)
        remove.add_argument("ids", nargs="*", metavar="ID", help="A record's own id, not an alias.")
        remove.add_argument("--all", action="store_true", help="Delete every advisory.")

    def handle(self, **given: Any) -> None:
        match given["action"]:
            case "add":
                self._add(given["sources"], given["encoding"])
            case "list":
                self._list(given["format"])
            case "remove":
                if bool(given["ids"]) == given["all"]:
                    raise base.usage_error("Give either the ids of advisories, or --all.")
                self._remove(given["ids"])

    def _add(self, sources: list[str], encoding: str | None) -> None:
        with self.progress("{:,} advisories read".format) as step:
            load = load_advisories(sources, base.operator(), self.log, step, encoding)
        reconciler.catch_up()
        self.stdout.write(str(load))
        if load.rejected or load.failures:
            self.finish(base.INCOMPLETE if load.outcomes else base.NOTHING_READ)

    def _list(self, form: str) -> None:
        if form == "table":
            self._row("Ecosystem", "Advisories", "Samples", "Newest", "Loaded")
        for each in freshness.coverage():
            newest, loaded = (
                None if time is None else format_iso(time)
                for time in (each.newest_modified, each.loaded)
            )
            if form == "table":
                counts = (f"{each.advisories:,}", f"{each.samples:,}")
                self._row(each.title, *counts, newest or "-", loaded or "never")
            else:
                row = vars(each) | {"newest_modified": newest, "loaded": loaded}
                self.stdout.write(json.dumps(row))
        for refresh in AdvisoryRefresh.objects.filter(error="").order_by("source"):
            self.log(f"{refresh} was refreshed at {format_iso(refresh.tried)}.")
        for warning in (*freshness.warnings(), *freshness.refresh_failures()):
            self.log(warning)

    def _row(self, *cells: str) -> None:
        self.stdout.write("{:<10} {:>10} {:>8}  {:<20}  {}".format(*cells))

    def _remove(self, ids: list[str]) -> None:
        found, unknown = [], 0
        for osv_id in map(storable, ids):
            same = Advisory.objects.filter(names__name=osv_id.lower(), osv_id__iexact=osv_id)
            found += (rows := list(same.values_list("id", flat=True)))
            if not rows:
                unknown += 1
                self.log(f"No advisory has the id {printable(osv_id)}.")
        chosen = Advisory.objects.filter(AnyId(F("id"), found)) if ids else Advisory.objects.all()
        count = remove_advisories(chosen, base.operator())
        reconciler.catch_up()
        self.stdout.write(f"Removed {counted(count, 'advisory', 'advisories')}.")
        if unknown:
            self.finish(base.INCOMPLETE if count else base.NOTHING_READ)
