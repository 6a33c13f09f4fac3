"""What the commands share: exit statuses, argument types and the progress line."""

import getpass
import logging
import os
import sys
import time
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser, SystemCheckError
from rich.console import Console
from rich.text import Text

from search.values import InvalidValue
from search.values.text import printable, whole_number

if TYPE_CHECKING:
    from search.ingest.run import Outcome

T = TypeVar("T")

NOTHING_READ = 1
BAD_USAGE = 2
INCOMPLETE = 3
FAIL_ON_MATCHED = 4

_LOG_PROGRESS_EVERY_SECONDS = 5


def argument_type(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Make an argparse type from a parser, keeping the message of its `InvalidValue`."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except InvalidValue as error:
            raise ArgumentTypeError(str(error)) from None

    return convert


def number_between(lowest: int, highest: int = 2**62) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if (number := whole_number(text, lowest, highest)) is None:
            span = f"from {lowest} to {highest}" if highest < 2**62 else f"of {lowest} or more"
            raise ArgumentTypeError(f"give a whole number {span}")
        return number

    return convert


def exit_status(outcome: "Outcome") -> int:
    if not (outcome.rejected or outcome.unreadable or outcome.gaps):
        return 0
    if outcome.counts.total or outcome.gaps:
        return INCOMPLETE
    return BAD_USAGE if outcome.needs_option else NOTHING_READ


def operator() -> str:
    """Name who is running the command, for the audit log."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return f"user {os.getuid()} (command line)"


def usage_error(message: str) -> CommandError:
    return CommandError(message, returncode=BAD_USAGE)


class Command(BaseCommand):
    """Base class of the commands. Results go to stdout, and progress and problems to stderr."""

    # Django's checks import the whole site, which would slow the start of every command.
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--force-color", "--no-color", "--pythonpath", "--settings"),
        *("--skip-checks", "--traceback", "--verbosity", "--version"),
    }
    _console: Console | None = None

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # A shortened flag that works today would break when a longer one is added.
        return super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)

    def execute(self, *arguments: Any, **options: Any) -> str | None:
        try:
            return super().execute(*arguments, **options)
        except SystemCheckError:
            raise
        except CommandError as error:
            # Django would put the name of the class in front.
            self.stderr.write(str(error))
            sys.exit(error.returncode)

    def write_lines(self, lines: Iterable[str]) -> None:
        """Write lines that have their endings, without Django's work for each."""
        self.stdout._out.writelines(lines)

    def log(self, message: str) -> None:
        if self._console:
            self._console.print(Text(printable(message)), soft_wrap=True)
        else:
            self.stderr.write(printable(message), style_func=str)

    def log_event(self, message: str) -> None:
        """Log an event of a long-running command, as JSON if FILESEARCH_LOG says so."""
        if settings.LOGS_ARE_JSON:
            logging.getLogger("search.service").info(message)
        else:
            self.log(message)

    def finish(self, status: int) -> None:
        if status:
            sys.exit(status)

    @contextmanager
    def progress(self, describe: Callable[[T], str]) -> Iterator[Callable[[T], None]]:
        """Yield a function that reports progress: live on a terminal, otherwise now and then."""
        interval = 0.1 if self.stderr.isatty() else _LOG_PROGRESS_EVERY_SECONDS
        due = time.monotonic() + interval
        show: Callable[[str], None] = self.log

        def step(state: T) -> None:
            nonlocal due
            if time.monotonic() >= due:
                show(f"{describe(state)}…")
                due = time.monotonic() + interval

        if not self.stderr.isatty():
            yield step
            return
        self._console = Console(stderr=True)
        try:
            with self._console.status("Starting…") as status:
                show = status.update
                yield step
        finally:
            self._console = None
