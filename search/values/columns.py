"""Declarations of stored, searchable columns.

A column is declared once, as a field of `search.values.record.Record`. Its model field and index,
import, merging, search field on every backend, and output all follow from that declaration.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any

from search.values import InvalidValue
from search.values.text import quoted, whole_number

_BOOLEANS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}
# Together these keep a value within the length that OpenSearch allows a term.
_LABEL = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_MAX_LABELS = 500


@dataclass(frozen=True, eq=False, kw_only=True)
class Column:
    """What all types of column have. In a record, None means that its source did not say."""

    key: str = ""
    """Its name in imports, outputs and queries. Without one, it is only stored and indexed."""
    help: str = ""
    """What the key means in a record."""
    search_help: str = ""
    example: str = ""
    section: str = ""
    """The heading that it comes under on the Fields page."""
    subject: str = "the file"
    """How a sentence that describes a search starts."""
    is_imported: bool = True
    """False for what only our own code may set."""
    is_per_content: bool = False
    """Store it once for all copies of a content, in `File`, and not in each `Observation`."""
    name: str = ""
    """The attribute of the record and of the model. `columns_of` fills it in."""

    def parse(self, text: str) -> Any:
        """Turn imported text into a record's value, or raise `InvalidValue`."""
        raise NotImplementedError

    def to_database(self, value: Any) -> Any:
        return value

    def from_database(self, stored: Any) -> Any:
        return stored

    def to_output(self, value: Any) -> Any:
        return value


@dataclass(frozen=True, eq=False, kw_only=True)
class Flag(Column):
    """True for few files. It is false until a record says otherwise."""

    def parse(self, text: str) -> bool:
        return parse_boolean(text)

    def to_database(self, value: bool | None) -> bool:
        return bool(value)

    def to_output(self, value: bool | None) -> bool:
        return bool(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Number(Column):
    """A whole number of zero or more."""

    def parse(self, text: str) -> int:
        if (number := whole_number(text)) is None:
            raise InvalidValue(f"{quoted(text)} is not a whole number")
        return number


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Column):
    """One of a few lower-case words."""

    choices: tuple[str, ...]
    true_means: str = ""
    """The choice that a search for true finds. A search for false then finds all other files."""

    def parse(self, text: str) -> str:
        if text.lower() not in self.choices:
            raise InvalidValue(f"{quoted(text)} is not one of {', '.join(self.choices)}")
        return text.lower()


@dataclass(frozen=True, eq=False, kw_only=True)
class Labels(Column):
    """A set of lower-case words. They are stored as one text, with a space either side of each."""

    choices: tuple[str, ...] = ()
    """Every possible label, if they are known. A misspelt search is then an error."""

    def parse(self, text: str) -> tuple[str, ...]:
        labels = tuple(map(self.parse_label, text.split()))
        if len(labels) > _MAX_LABELS:
            raise InvalidValue(f"it has more than {_MAX_LABELS} labels")
        return labels

    def parse_label(self, text: str) -> str:
        label = text.lower()
        if self.choices and label not in self.choices:
            raise InvalidValue(f"{quoted(text)} is not one of {', '.join(self.choices)}")
        if not _LABEL.fullmatch(label):
            raise InvalidValue(f"{quoted(text)} is not a label of up to 64 letters, digits and ._-")
        return label

    def to_database(self, value: Iterable[str] | None) -> str | None:
        return f" {' '.join(sorted(set(value)))} " if value else None

    def from_database(self, stored: str | None) -> tuple[str, ...] | None:
        return tuple(stored.split()) if stored else None

    def to_output(self, value: Iterable[str] | None) -> list[str]:
        return list(value or ())


def stored(column: Column) -> Any:
    """Declare a field of a dataclass to be this column."""
    return field(default=None, metadata={"column": column})


def columns_of(record_class: Any) -> Iterator[Column]:
    for each in fields(record_class):
        if "column" in each.metadata:
            yield replace(each.metadata["column"], name=each.name)


def parse_boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise InvalidValue(f"{quoted(text)} is neither true nor false")
    return _BOOLEANS[text.lower()]
