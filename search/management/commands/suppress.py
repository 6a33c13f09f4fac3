from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from search.curation.suppressions import count_hidden, lift, purge, suppress
from search.management import base
from search.models import Suppression
from search.models.suppression import parse_target
from search.values.text import clean_label, counted, printable


class Command(base.Command):
    help = "Hide a host with its subdomains, a URL with what is under it, or a hash, everywhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "target", nargs="?", metavar="TARGET", type=base.argument_type(parse_target)
        )
        parser.add_argument("--reason", type=clean_label, metavar="TEXT", help="For the audit log.")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--purge", action="store_true", help="Also delete its rows for good.")
        choice.add_argument("--lift", action="store_true", help="Show it again.")
        choice.add_argument("--list", action="store_true", help="Print what is suppressed.")

    def handle(self, **given: Any) -> None:
        if given["list"]:
            for row in Suppression.objects.order_by("id"):
                cells = (row.target, f"{row.created:%Y-%m-%d}", row.author, row.reason)
                self.stdout.write("\t".join(map(printable, cells)))
            return
        target, who = given["target"], base.operator()
        if target is None:
            raise base.usage_error("Give a TARGET: a host name, a URL or a hash.")
        stored = Suppression.objects.filter(key=target.key).first()
        if given["lift"]:
            if stored is None:
                raise CommandError(f"{target} is not suppressed. See --list.")
            lift(stored, who, given["reason"])
            self.stdout.write(f"{stored}: no longer suppressed")
            return
        if not (stored or given["reason"]):
            raise base.usage_error("Give a --reason.")
        stored = suppress(target, given["reason"], who)
        rows, fate = (
            (purge(stored, who), "deleted") if given["purge"] else (count_hidden(stored), "hidden")
        )
        self.stdout.write(f"{stored}: suppressed; {counted(rows, 'observation')} {fate}")
