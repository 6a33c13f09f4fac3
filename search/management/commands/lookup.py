import gc
import io
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

from django.core.management.base import CommandError

from search.lookups.hash_text import HashText, read_hash_file
from search.lookups.output import FORMATS
from search.lookups.services import Answer, look_up
from search.management import base
from search.query.errors import TooSlow
from search.values import InvalidValue
from search.values.text import counted, printable


class Command(base.Command):
    help = "Say which of a list of MD5, SHA1 and SHA256 hashes are, or were, in the index."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", metavar="FILE", help="Hashes, CSV or checksums; - for standard input."
        )
        parser.add_argument("--format", choices=list(FORMATS), default="table")

    def handle(self, **given: Any) -> None:
        # Collect garbage less often: the answers are many small objects with no cycles.
        gc.set_threshold(1_000_000)
        name = "standard input" if given["file"] == "-" else printable(given["file"])
        try:
            found = _read(given["file"])
        except (OSError, InvalidValue) as error:
            cause = getattr(error, "strerror", None) or error
            raise CommandError(f"{name}: cannot be read: {cause}") from None
        inputs = found.inputs
        if found.skipped:
            self.log(f"{name}: {found.skipped_message}")
        counts = Counter(hit=0, miss=0, invalid=0)

        def answers() -> Iterator[Answer]:
            for answer in look_up(inputs):
                counts[answer.result] += 1
                if not answer.kind:
                    self.log(f"{name}, {answer.error_message()}")
                yield answer

        try:
            self.write_lines(FORMATS[given["format"]](answers()))
        except TooSlow as error:
            raise CommandError(str(error), returncode=base.INCOMPLETE) from None
        hits, misses = counted(counts["hit"], "hit"), counted(counts["miss"], "miss", "misses")
        self.log(f"{hits}, {misses}, {counts['invalid']:,} invalid")
        if counts["invalid"]:
            self.finish(base.INCOMPLETE if counts["invalid"] < len(inputs) else base.NOTHING_READ)


def _read(path: str) -> HashText:
    if path == "-":
        return read_hash_file(path, cast(io.BufferedIOBase, sys.stdin.buffer))
    with open(path, "rb") as stream:
        return read_hash_file(path, stream)
