"""Everything in the database as one file, which either engine can restore.

The file is JSON Lines under zstd. It opens with the migrations that had been applied, and a restore
builds that very schema, loads it and migrates forward: so any later version can read it. Each table
is then an object that names its columns, and an array for each row. The last line counts the rows.
"""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from django.apps import apps
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from search.db import dialect
from search.db.schema import applied_migrations, has_table
from search.ingest.source import zstd
from search.models import BuiltInGroup, BuiltInRule, Rule

FORMAT = "File Search Engine backup"
ROWS_AT_A_TIME = 5000
# A session would let whoever holds the file sign in. A cluster's index fits only the rows of now.
_LEFT_OUT = {"django_session", "search_clusterindex", "search_clustertask"}

MigrationKey = tuple[str, str]
Progress = Callable[[int], None]


def tables_of(
    loader: MigrationLoader, applied: list[MigrationKey]
) -> dict[str, type[models.Model]]:
    found = loader.project_state(applied).apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in found if m._meta.db_table not in _LEFT_OUT}


def back_up(path: Path, progress: Progress) -> int:
    """The file appears whole or not at all, and only its owner may read it. Return its rows."""
    options: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
        with zstd.ZstdFile(draft.name, "wb", options=options) as file, dialect().snapshot():
            rows = _write(file, progress)
        os.fsync(draft.fileno())
        # The draft's own name is removed as it closes.
        os.link(draft.name, whole := f"{draft.name}.whole")
        os.replace(whole, path)
    return rows


def _line(value: Any) -> bytes:
    return orjson.dumps(value, lambda data: data.hex(), orjson.OPT_APPEND_NEWLINE)


def _write(file: zstd.ZstdFile, progress: Progress) -> int:
    loader, total = MigrationLoader(connection), 0
    applied = applied_migrations(loader)
    file.write(_line({"format": FORMAT, "migrations": applied}))
    for table, model in tables_of(loader, applied).items():
        fields = model._meta.concrete_fields
        file.write(_line({"table": table, "columns": [field.column for field in fields]}))
        stored = model._base_manager.order_by("pk").values_list(*(f.attname for f in fields))
        rows = stored.iterator(ROWS_AT_A_TIME)
        while batch := list(islice(rows, ROWS_AT_A_TIME)):
            file.write(b"".join(map(_line, batch)))
            progress(total := total + len(batch))
    file.write(_line({"rows": total}))
    return total


def is_backup(path: Path) -> bool:
    with suppress(OSError, EOFError, zstd.ZstdError):
        if path.is_file():
            with zstd.open(path) as file:
                return FORMAT.encode() in file.read(100)
    return False


def has_data() -> bool:
    """Beyond what a new database starts with."""
    kept = [*apps.get_app_config("search").get_models(), apps.get_model("auth.User")]
    return any(
        model._base_manager.exists()
        for model in kept
        if model not in (Rule, BuiltInRule, BuiltInGroup) and has_table(model)
    )
