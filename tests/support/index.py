"""Store rows, search for them and run commands, all through the product's own code."""

import hashlib
import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from django.core.management import get_commands, load_command_class

from search.backends.searches import all_matches
from search.ingest.context import Context
from search.ingest.rows import to_record
from search.query.reader import read_query
from search.store.writer import Writer

BASE = "https://files.example.org"


def hashes(content, *kinds):
    data = content.encode() if isinstance(content, str) else content
    return {k: hashlib.new(k, data).hexdigest() for k in kinds or ("sha256", "sha1", "md5")}


def day(number):
    return f"2025-01-{number:02}T00:00:00Z"


def record(row, **internal):
    """Make a record from a dict of its keys, or from a URL. A path alone is put under BASE."""
    row = {"url": row} if isinstance(row, str) else dict(row)
    row["url"] = BASE + row["url"] if row["url"].startswith("/") else row["url"]
    made = to_record(row, Context(print), "a row")
    for name, value in internal.items():
        setattr(made, name, value)
    return made


def store(*rows, **internal):
    writer = Writer()
    writer.write(record(row, **internal) for row in rows)
    return writer.finish()


def found(query="status:any", sort="first_seen", **options):
    return [r.as_dict() for r in all_matches(read_query(query, **options), sort=sort)]


def names(query, **options):
    return sorted(row["filename"] for row in found(query, **options))


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run(name, *arguments):
    """Run a command in this process, as the command line would."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    try:
        # A command closes the connections at its end, which would end a test's transaction.
        keep = patch("django.core.management.base.connections")
        with redirect_stdout(out), redirect_stderr(err), keep:
            command = load_command_class(get_commands()[name], name)
            command.run_from_argv(["filesearch", name, *map(str, arguments)])
    except SystemExit as stop:
        status = stop.code
    return Ran(status, out.getvalue(), err.getvalue())
