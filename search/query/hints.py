"""Recognise slips that make a valid query mean something else, and offer the corrected query."""

import mimetypes
import re
from collections.abc import Callable
from typing import NamedTuple

from search.query.conditions import Between
from search.query.errors import QueryError
from search.query.fields import FIELDS
from search.query.parser import MAX_CHARACTERS, QUOTED
from search.query.reader import read_query
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.text import quoted

# A comma is an ordinary part of their values.
_WITH_COMMAS = {"filename", "directory", "path", "url", "organization", "owner", "member"}
_WITH_COMMAS |= {"size", "component", "declared"}
_FAMILIES = {"application", "audio", "chemical", "font", "image", "inode", "message", "model"}
_FAMILIES |= {"multipart", "text", "video"}
_START = r"(?<![^\s(+-])(?<!\w[+-])"
_FIELD = rf"{_START}(?P<field>[A-Za-z][\w.]*)"
_VALUE = r'[^\s()",|;=~<>][^\s()",|;]*'
_BOUND = r'[<>]=?[^\s()"]+'


class Hint(NamedTuple):
    message: str
    query: str

    def __str__(self) -> str:
        return f"{self.message} Did you mean {quoted(self.query, 200)}?"


def hint_for(text: str) -> Hint | None:
    corrected, messages = text, []
    for pattern, correct, message in _SLIPS if len(text) <= MAX_CHARACTERS else ():
        if (changed := _replace(pattern, correct, corrected)) != corrected:
            corrected = changed
            messages.append(message)
    try:
        if messages:
            read_query(corrected)
            return Hint(" ".join(dict.fromkeys(messages)), corrected)
    except QueryError:
        pass
    return None


Correction = Callable[[re.Match[str]], str | None]


def _replace(pattern: re.Pattern[str], correct: Correction, text: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        is_field = match["field"] and match["field"].lower() in FIELDS
        return (is_field and correct(match)) or match[0]

    return pattern.sub(replacement, text)


def _separators(match: re.Match[str]) -> str:
    may_hold_commas = FIELDS[match["field"].lower()].name in _WITH_COMMAS
    return r"\s*(?:\|+|[,;](?!\S))\s*" if may_hold_commas else r"\s*[,|;]+\s*"


def _separate_listed(match: re.Match[str]) -> str | None:
    if "~" in match["values"] or not re.search(_separators(match), match["values"]):
        return None
    return f"{match['field']}:({re.sub(_separators(match), ' ', match['values']).strip()})"


def _list_separated(match: re.Match[str]) -> str | None:
    is_text = FIELDS[match["field"].lower()].name in _WITH_COMMAS
    return None if is_text and "|" not in match["values"] else _separate_listed(match)


def _add_colon(match: re.Match[str]) -> str | None:
    operator = match["operator"].lstrip("=")
    if operator and operator not in FIELDS[match["field"].lower()].kind.operators:
        return None
    return f"{match['field']}:{operator}"


def _name_media_type(match: re.Match[str]) -> str | None:
    word = match["word"].lower()
    if FIELDS[match["field"].lower()].name != "mime" or word in _FAMILIES:
        return None
    return f"{match['field']}:{mimetypes.types_map.get(f'.{word}', f'*{word}*')}"


def _require_both_bounds(match: re.Match[str]) -> str | None:
    """Leave `size:(<1KB >1GB)`, whose alternatives do not overlap."""
    bounds = {}
    for text in (match["first"], match["second"]):
        value = text.lstrip("<>=")
        try:
            term = FIELDS[match["field"].lower()].read(Value(value, text.removesuffix(value)))
        except InvalidValue:
            return None
        bounds[text[0]] = term.condition
    match bounds:
        case {">": Between(low=int(low)), "<": Between(high=int(high))} if low <= high:
            return f"{match['field']}:({match['first']} AND {match['second']})"
    return None


def _slip(
    pattern: str, correct: Correction, message: str
) -> tuple[re.Pattern[str], Correction, str]:
    # Quoted text is matched too, so that nothing inside it is taken for a slip.
    return re.compile(f"{QUOTED}|{_FIELD}{pattern}"), correct, message


_SPACES = "Only spaces separate a field's values."
_SLIPS = [
    _slip(r"\s*(?P<operator>[<>]=?|==?)\s*(?=[^\s)])", _add_colon, "A field needs a colon."),
    _slip(r':\((?P<values>[^()"]*)\)', _separate_listed, _SPACES),
    _slip(rf":(?P<values>{_VALUE}(?:[,|;] ?(?![\w.]+:){_VALUE})+)", _list_separated, _SPACES),
    _slip(
        r":(?P<word>[A-Za-z][A-Za-z0-9]*)(?![^\s)])",
        _name_media_type,
        "A media type has two parts.",
    ),
    _slip(
        rf":\(\s*(?P<first>{_BOUND})\s+(?P<second>{_BOUND})\s*\)",
        _require_both_bounds,
        "Values in brackets are alternatives, so these two allow anything.",
    ),
]
