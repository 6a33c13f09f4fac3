"""Patterns and regular expressions in OpenSearch's dialect."""

import re

from search.backends.opensearch.client import Json
from search.backends.opensearch.mapping import EDGE

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^]])+\]|\(\?:|.", re.DOTALL)


def wildcard(field: str, parts: tuple[str, ...]) -> Json:
    """It reads the field's distinct values, or those with the first part at their start."""
    escaped = (re.sub(r"[*?\\]", r"\\\g<0>", part) for part in parts)
    return {"wildcard": {field: "*".join(escaped)}}


def by_trigrams(field: str, parts: tuple[str, ...]) -> list[Json]:
    """Tests that must all hold, on a field whose text is `edged`."""
    edged = [EDGE + parts[0], *parts[1:]]
    edged[-1] += EDGE * 2
    literals = [text for text in edged if text.strip(EDGE)]
    if len(literals) == 1 and not parts[0]:
        return [_holds(f"{field}.trigrams", literals[0])]
    # Trigrams cannot tell the order of several parts. They only narrow the rows down.
    telling = [text for text in literals if text[2:]] if literals[1:] else []
    return [*(_holds(f"{field}.trigrams", text) for text in telling), wildcard(field, (*edged,))]


def _holds(field: str, text: str) -> Json:
    return {"match_phrase" if text[2:] else "prefix": {field: text}}


def regexp(field: str, expression: str) -> Json:
    """From what `search.query.regex` writes. Lucene has only plain groups, and no empty option."""
    written, last = "", "|"
    for token in [*_TOKEN.findall(expression), ""]:
        if last in ("|", "(?:") and token in ("|", ")", ""):
            written += "()"
        written, last = written + ("(" if token == "(?:" else token), token
    return {"regexp": {field: {"value": written, "flags": "NONE"}}}
