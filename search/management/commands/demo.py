from argparse import ArgumentParser
from typing import Any

from search import demo
from search.management import base
from search.models import Observation
from search.values.text import counted


class Command(base.Command):
    help = "Load sample data on reserved host names, or remove it. Real data is left alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--remove", action="store_true", help="Remove the samples.")
        choice.add_argument("--if-empty", action="store_true", help="Only into an empty index.")

    def handle(self, **given: Any) -> None:
        if given["remove"]:
            self.stdout.write(f"Removed {counted(demo.remove(), 'sample observation')}.")
        elif not (given["if_empty"] and Observation.objects.exists()):
            loaded = counted(demo.load(), "sample observation")
            self.stdout.write(f"Loaded {loaded}. `filesearch demo --remove` removes them.")
