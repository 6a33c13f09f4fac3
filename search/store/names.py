"""Find or add the shared rows that hold names, directories and media types."""

from collections.abc import Iterable

from search.db import dialect
from search.models import Directory, MediaType, Name
from search.models.names import lookup_key
from search.values.text import decode, fold, normal


def path_part_ids(model: type[Name | Directory], values: Iterable[bytes]) -> dict[bytes, int]:
    """Return the id of each name or directory, adding those that are new."""
    table = model._meta.db_table
    keys = {raw: lookup_key(raw) for raw in dict.fromkeys(values)}
    stored = dialect().select(
        table, ["id", "text", "original"], ["key"], [(key,) for key in sorted(set(keys.values()))]
    )
    ids = {
        text.encode() if original is None else original: row_id for row_id, text, original in stored
    }
    missing = [raw for raw in keys if raw not in ids]
    rows = []
    for raw in missing:
        text = normal(decode(raw.rpartition(b"/")[2] if model is Name else raw))
        rows.append((keys[raw], text, fold(text), None if text.encode() == raw else raw))
    new_ids = dialect().insert(table, ["key", "text", "folded", "original"], rows)
    return ids | dict(zip(missing, new_ids, strict=True))


def media_type_ids(values: Iterable[str | None]) -> dict[str | None, int]:
    """Return the id of each media type, adding those that are new."""
    table = MediaType._meta.db_table
    keys = [(name,) for name in dict.fromkeys(values) if name]
    ids: dict[str | None, int] = dict(dialect().select(table, ["name", "id"], ["name"], keys))
    missing = [key for key in keys if key[0] not in ids]
    new_ids = dialect().insert(table, ["name"], missing)
    return ids | {name: row_id for (name,), row_id in zip(missing, new_ids, strict=True)}
