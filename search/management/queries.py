"""What the commands that take a search query share."""

from argparse import ArgumentTypeError

from django.core.management.base import CommandError

from search.management import base
from search.query.errors import QueryError, TooSlow
from search.values.text import printable, storable

# argparse takes an argument with a space in it for a value, even if it starts with a dash.
_SHIELD = "\0 "


class QueryCommand(base.Command):
    """A command whose arguments may start with one dash. Give those the type `unshielded`."""

    def run_from_argv(self, argv: list[str]) -> None:
        """Let `-host:example.org` be a query, and `-size` a sort, rather than unknown flags."""
        shielded = [
            _SHIELD + word if word[:1] == "-" and word[:2] != "--" and word != "-h" else word
            for word in argv
        ]
        super().run_from_argv(shielded)


def unshielded(word: str) -> str:
    return word.removeprefix(_SHIELD)


def not_blank(word: str) -> str:
    # An unset shell variable must not quietly turn a filter off.
    if not word.strip():
        raise ArgumentTypeError("give a name")
    return storable(unshielded(word))


def command_error(error: QueryError, text: str) -> CommandError:
    """Give a query's error its exit status, and point at its place in the query."""
    if isinstance(error, TooSlow):
        return CommandError(str(error), returncode=base.INCOMPLETE)
    pointer = ""
    if error.position is not None and len(text) < 200:
        indent = " " * len(printable(text[: error.position]))
        pointer = f"\n  {printable(text)}\n  {indent}^"
    return base.usage_error(f"{error}{pointer}")
