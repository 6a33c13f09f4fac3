"""Field types for text: names, directories, paths, extensions, owners and media types."""

import re

from search.query.conditions import (
    EVERYTHING,
    Attribute,
    Condition,
    Equals,
    HasValue,
    Not,
    Pattern,
    Regex,
    Term,
    all_of,
    any_of,
)
from search.query.field_types import FieldType, in_quotes
from search.query.regex import check_regex, escape
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.media_types import parse_media_type
from search.values.text import fold, normal

# Each wildcard in a path pattern adds an alternative to the query: see `path_pattern`.
MAX_WILDCARDS = 10


def pattern_parts(value: Value) -> tuple[str, ...]:
    """Split a value at its wildcards, and fold its case. Plain text is treated as `*text*`."""
    if not value.is_pattern:
        return "", fold(value.text), ""
    parts = tuple(re.split(r"\*+", fold(value.text)))
    if len(parts) > MAX_WILDCARDS + 1:
        raise InvalidValue(f"the pattern passes the limit of {MAX_WILDCARDS} wildcards")
    return parts


def describe_match(value: Value) -> tuple[str, str]:
    if value.operator == "=":
        return "is", f"exactly {in_quotes(value.text)}"
    if value.operator == "~":
        return "matches", f"the regular expression {in_quotes(value.text)}"
    if value.is_pattern:
        return "matches", f"the pattern {in_quotes(value.text)}"
    return "contains", in_quotes(value.text)


def text_type(attribute: Attribute, known: Condition, operators: tuple[str, ...]) -> FieldType:
    def read(subject: str, value: Value) -> Term:
        condition: Condition
        if value.operator == "=":
            condition = Equals(attribute, normal(value.text))
        elif value.operator == "~":
            condition = check_regex(attribute, value.text)
        else:
            condition = Pattern(attribute, pattern_parts(value))
        return Term(subject, *describe_match(value), condition)

    return FieldType("text", read, known, operators)


def path_pattern(parts: tuple[str, ...]) -> Condition:
    """Turn a pattern for the whole path into patterns for the directory and the name.

    They are stored apart, split at the path's last slash. That slash is either the last one in the
    pattern, or is matched by a wildcard after it. Each possibility becomes an alternative.
    """
    last = max((i for i, part in enumerate(parts) if "/" in part), default=None)
    splits = [((*parts[:i], ""), ("", *parts[i:])) for i in range((last or 0) + 1, len(parts))]
    if last is not None:
        head, slash, tail = parts[last].rpartition("/")
        splits.append(((*parts[:last], head + slash), (tail, *parts[last + 1 :])))
    return any_of(
        all_of(
            Pattern(attribute, half)
            for attribute, half in ((Attribute.DIRECTORY, directory), (Attribute.NAME, name))
            if any(half) or len(half) == 1
        )
        for directory, name in splits
    )


def _read_path(subject: str, value: Value) -> Term:
    if value.operator == "=":
        head, slash, name = normal(value.text).rpartition("/")
        halves = [Equals(Attribute.DIRECTORY, head + slash), Equals(Attribute.NAME, name)]
        return Term(subject, *describe_match(value), all_of(halves))
    return Term(subject, *describe_match(value), path_pattern(pattern_parts(value)))


def _read_extension(subject: str, value: Value) -> Term:
    ending = "." + value.text.removeprefix("*.").removeprefix(".")
    if ending == ".":
        raise InvalidValue("an extension needs more than its dot")
    if value.operator == "=":
        hint = ("", ending.lower() if ending.isascii() else "")
        exact = Regex(Attribute.NAME, ".*" + escape(normal(ending)), hint)
        return Term("the file name", "ends in", f"exactly {in_quotes(ending)}", exact)
    parts = fold(ending).split("*") if value.is_pattern else [fold(ending)]
    return Term(
        "the file name", "ends in", in_quotes(ending), Pattern(Attribute.NAME, ("", *parts))
    )


def _read_media_type(subject: str, value: Value) -> Term:
    text = value.text.lower()
    family = text.removesuffix("/*")
    if family.isalpha() and not value.operator:
        pattern = Pattern(Attribute.MIME, (f"{family}/", ""))
        return Term(subject, "is", f"in the {in_quotes(family)} family", pattern)
    if value.is_pattern:
        return Term(subject, *describe_match(value), Pattern(Attribute.MIME, pattern_parts(value)))
    name = parse_media_type(text)
    return Term(subject, "is", name, Equals(Attribute.MIME, name))


FILENAME = text_type(Attribute.NAME, Not(Equals(Attribute.NAME, "")), ("=", "~"))
DIRECTORY = text_type(Attribute.DIRECTORY, EVERYTHING, ("=", "~"))
ORGANIZATION = text_type(Attribute.ORGANIZATION, HasValue(Attribute.ORGANIZATION), ("=",))
OWNER = text_type(Attribute.OWNER, HasValue(Attribute.OWNER), ("=",))
PATH = FieldType("text", _read_path, EVERYTHING)
EXTENSION = FieldType("text", _read_extension, Regex(Attribute.NAME, r".*\.[^\.]+"))
MEDIA_TYPE = FieldType("media type", _read_media_type, HasValue(Attribute.MIME))
