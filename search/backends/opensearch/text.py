"""Translate patterns and regular expressions to OpenSearch queries."""

import re

from search.backends.opensearch.client import Json
from search.backends.opensearch.mapping import BOUNDARY

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^]])+\]|\(\?:|.", re.DOTALL)


def wildcard(field: str, parts: tuple[str, ...]) -> Json:
    """Match a pattern. This scans the field's distinct values that start with the first part."""
    escaped = (re.sub(r"[*?\\]", r"\\\g<0>", part) for part in parts)
    return {"wildcard": {field: "*".join(escaped)}}


def by_trigrams(field: str, parts: tuple[str, ...]) -> list[Json]:
    """Return queries that together match a pattern, on a field made by `with_boundaries`."""
    bounded = [BOUNDARY + parts[0], *parts[1:]]
    bounded[-1] += BOUNDARY * 2
    literals = [text for text in bounded if text.strip(BOUNDARY)]
    if len(literals) == 1 and not parts[0]:
        return [_contains(f"{field}.trigrams", literals[0])]
    # Trigrams cannot tell the order of several parts. They only narrow the rows down.
    searchable = [text for text in literals if text[2:]] if literals[1:] else []
    return [
        *(_contains(f"{field}.trigrams", text) for text in searchable),
        wildcard(field, (*bounded,)),
    ]


def _contains(field: str, text: str) -> Json:
    return {"match_phrase" if text[2:] else "prefix": {field: text}}


def regexp(field: str, expression: str) -> Json:
    """Match an expression from `search.query.regex`.

    Lucene has no non-capturing groups and no empty alternatives, so those are rewritten.
    """
    written, last = "", "|"
    for token in [*_TOKEN.findall(expression), ""]:
        if last in ("|", "(?:") and token in ("|", ")", ""):
            written += "()"
        written, last = written + ("(" if token == "(?:" else token), token
    return {"regexp": {field: {"value": written, "flags": "NONE"}}}
