"""Read YAML with every value as text, so that a version such as 1.10 does not become a number."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from search.ingest.source import Line
from search.values import InvalidValue

MAX_CHARACTERS = 4 * 2**20
_MAX_VALUES = 300_000
_MAX_LEVELS = 100
_TAG = "tag:yaml.org,2002:"
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _TextLoader(_SafeLoader):  # type: ignore[misc]
    yaml_constructors = _SafeLoader.yaml_constructors | {
        _TAG + kind: _SafeLoader.construct_yaml_str
        for kind in ("int", "float", "bool", "timestamp", "value")
    }


def split(lines: Iterable[Line]) -> Iterator[Line]:
    """Yield each document with the number of its first line. One that is too long is cut off."""
    first, size, has_begun = 1, 0, False
    kept: list[str] = []
    for number, text in lines:
        if has_begun and re.match(r"---(\s|$)", text):
            yield Line(first, "".join(kept))
            first, size, kept = number, 0, []
        has_begun = has_begun or text.lstrip()[:1] not in ("", "#", "%")
        if size <= MAX_CHARACTERS:
            kept.append(text)
            size += len(text)
    yield Line(first, "".join(kept))


def parse(document: Line) -> Any:
    """Raises `InvalidValue`, which quotes none of the text."""
    try:
        _check_size(document.text)
        return yaml.load(document.text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = document.number + (error.problem_mark.line if error.problem_mark else 0)
        raise InvalidValue(f"not valid YAML at line {line}: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InvalidValue("it is not JSON or YAML, or holds a control character") from None


def _check_size(text: str) -> None:
    """Measure a document before it is built. An alias counts as all that it repeats."""
    too_large = InvalidValue(
        f"it is over the limit of {MAX_CHARACTERS >> 20} MB or {_MAX_VALUES:,} values of YAML"
    )
    if len(text) > MAX_CHARACTERS:
        raise too_large
    values = characters = 0
    opened: list[tuple[str, int, int]] = []
    anchors: dict[str, tuple[int, int]] = {}
    for event in yaml.parse(text, _TextLoader):
        if isinstance(event, yaml.AliasEvent):
            if any(event.anchor == name for name, *_ in opened):
                raise InvalidValue("a value contains itself")
            repeated = anchors.get(event.anchor or "", (0, 0))
            values, characters = values + repeated[0], characters + repeated[1]
        elif isinstance(event, yaml.NodeEvent):
            opened.append((event.anchor or "", values, characters))
            values, characters = values + 1, characters + len(getattr(event, "value", ""))
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
            name, values_before, characters_before = opened.pop()
            anchors[name] = (values - values_before, characters - characters_before)
        if len(opened) > _MAX_LEVELS:
            raise InvalidValue(f"it is nested past the limit of {_MAX_LEVELS} levels")
        if values > _MAX_VALUES or characters > MAX_CHARACTERS:
            raise too_large
