"""Stream the items of a JSON document of any size."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ijson

from search.ingest.context import Unreadable
from search.ingest.source import Source
from search.values import InvalidValue
from search.values.json_limits import LimitedJson


@contextmanager
def broken_json_explained() -> Iterator[None]:
    try:
        yield
    except (ijson.JSONError, UnicodeError) as error:
        # The rest of the message quotes the document, which may hold a password.
        cause = str(error).removeprefix("b'").partition("\n")[0].partition("\\n")[0]
        raise Unreadable(f"the JSON is broken or cut short: {cause}") from None


def items(source: Source, prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield each item with its place, for messages."""
    number, stream = 0, LimitedJson(source.as_utf8())
    try:
        with broken_json_explained():
            for item in ijson.items(stream, prefix, multiple_values=True):
                number += 1
                stream.restart()
                yield f"{source.name}, item {number}", item
    except (Unreadable, InvalidValue) as error:
        raise Unreadable(f"after item {number}, {error}") from None
