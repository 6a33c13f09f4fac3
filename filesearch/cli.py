"""The `filesearch` command, which `manage.py` also runs."""

import gc
import io
import os
import signal
import sqlite3
import sys
from types import FrameType

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.db import Error

from filesearch import __version__
from search.apps import built_ins_are_outdated
from search.backends.base import BackendError
from search.db.common import cause_of
from search.db.schema import create_embedded, ensure_schema
from search.values.text import printable

USAGE = """\
usage: filesearch COMMAND [options]

  serve            Run the site.
  crawl            Index the directory listings under a URL.
  ingest           Index a file of records, or a local folder.
  search           Print the files that match a query.
  lookup           Say which of a list of hashes are in the index.
  targets          Add, list, remove or scan the URLs that are watched.
  findings         Print findings, or fail a pipeline on them.
  components       Print the libraries that files hold, and their advisories.
  report           Print the summary of a month's findings.
  packages         Add to the catalogue of packages, or list what it lacks.
  advisories       Load, list or remove the advisories that components are matched with.
  worker           Scan the targets that are due, and send alerts.
  demo             Load or remove sample data.
  enrich           Refresh each host's country and network owner.
  suppress         Hide a host, a URL or a hash everywhere.
  prune            Delete old history.
  reindex          Build a new index on the search cluster.
  backup           Copy everything to a file, while the site runs.
  restore          Bring a backup back, on either database.
  createsuperuser  Make a staff account for the admin.
  tokens           Create, list or revoke API tokens.
  migrate          Create or upgrade a PostgreSQL database.

`filesearch COMMAND --help` explains one; `filesearch help` lists Django's own as well."""

# These must work on a database that is absent, or whose schema is behind.
NEED_NO_SCHEMA = {
    *("backup", "restore", "check", "dbshell"),
    *("makemigrations", "migrate", "showmigrations", "sqlmigrate"),
}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "filesearch.settings"
    # Output is for programs too, which cannot know the locale that it was written in.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        try:
            _run(*sys.argv[1:])
        finally:
            _flush_output()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except (Error, sqlite3.Error) as error:
        sys.exit(
            f"The database failed: {cause_of(error)}. "
            "What was stored is kept, and it is safe to run this again."
        )
    except BackendError as error:
        sys.exit(f"The search cluster failed: {error}. It is safe to run this again.")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:
        pass  # The reader, such as `head`, has all that it wants.
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(printable(f"Stopped before the end: {place}{error.strerror or error}."))


def _flush_output() -> None:
    """Flush standard output now, while a failure can still be reported in one line."""
    try:
        print(end="", flush=True)
    except OSError:
        # Python flushes again as it exits, and would print the error a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _interrupt(number: int, frame: FrameType | None) -> None:
    """End as Ctrl-C would, for which a crawl has a handler that stores what it has found."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def _run(command: str = "--help", *options: str) -> None:
    if command in {"-h", "--help", "--version", "version"}:
        print(__version__ if "version" in command else USAGE)
        return
    # Starting makes many objects that live for ever. Collecting them took a quarter of its time.
    gc.disable()
    django.setup()
    if command != "help":
        if command not in get_commands():
            print(f'Unknown command "{printable(command)}".\n\n{USAGE}', file=sys.stderr)
            sys.exit(2)
        if command not in NEED_NO_SCHEMA and not {"-h", "--help"} & set(options):
            ensure_schema(built_ins_are_outdated)
        create_embedded()
    gc.freeze()
    gc.enable()
    execute_from_command_line(["filesearch", command, *options])
