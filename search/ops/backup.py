"""Back up the whole database to one file, which can be restored into SQLite or PostgreSQL.

The file is zstd-compressed JSON Lines. Its first line lists the applied migrations. A restore
builds that schema, loads the rows and then migrates, so any later version can read the file. Each
table is an object that names its columns, then an array for each row. The last line counts rows.
"""

import fcntl
import os
import tempfile
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, cast

import orjson
from django.apps import apps
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from search.db import dialect
from search.db.schema import applied_migrations, has_table
from search.models import (
    BuiltInGroup,
    BuiltInRule,
    Deadline,
    FingerprintKey,
    Job,
    Rule,
    WorkerHeartbeat,
)
from search.values.compression import zstd

FORMAT = "File Search Engine backup"
ROWS_AT_A_TIME = 5000
_DRAFT_PREFIX = ".filesearch-backup-draft-"
# A session would let whoever holds the file sign in. A cluster's index would not match the
# restored rows.
_LEFT_OUT = {
    "django_session",
    "search_clusterindex",
    "search_clustertask",
    "search_workerheartbeat",
}

MigrationKey = tuple[str, str]
Progress = Callable[[int], None]


def tables_of(
    loader: MigrationLoader, applied: list[MigrationKey]
) -> dict[str, type[models.Model]]:
    found = loader.project_state(applied).apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in found if m._meta.db_table not in _LEFT_OUT}


def back_up(path: Path, progress: Progress) -> int:
    """Write a backup that only its owner may read, and return its number of rows.

    The file appears whole or not at all.
    """
    _delete_abandoned_drafts(path.parent)
    options: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=_DRAFT_PREFIX)
    try:
        with open(descriptor, "wb") as output:
            fcntl.flock(output, fcntl.LOCK_EX)
            with zstd.ZstdFile(output, "wb", options=options) as file, dialect().snapshot():
                rows = _write(file, progress)
            output.flush()
            os.fsync(output)
            os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return rows


def _delete_abandoned_drafts(folder: Path) -> None:
    """Delete what killed backups left behind. A backup that is running holds a lock on its own."""
    for draft in folder.glob(f"{_DRAFT_PREFIX}*"):
        with suppress(OSError), draft.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()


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
        # After a failed write, the cursor must be closed before its connection is.
        with closing(cast(Generator[Any], stored.iterator(ROWS_AT_A_TIME))) as rows:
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
    """Whether the database holds more than a new one does."""
    kept = [*apps.get_app_config("search").get_models(), apps.get_model("auth.User")]
    return any(
        model._base_manager.exists()
        for model in kept
        if model
        not in (Rule, BuiltInRule, BuiltInGroup, Deadline, FingerprintKey, Job, WorkerHeartbeat)
        and has_table(model)
    )
