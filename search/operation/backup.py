"""Everything in the database as one file, which either engine can restore.

The file is JSON Lines under zstd. It opens with the migrations that had been applied, and a restore
builds that very schema, loads it and migrates forward: so any later version can read it. Each table
is then an object that names its columns, and an array for each row. The last line counts the rows.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from search.database import engine
from search.database.schema import applied_migrations
from search.ingest.source import zstd
from search.models import Rule
from search.values import InvalidValue
from search.values.text import storable

_FORMAT = "File Search Engine backup"
_ROWS_AT_A_TIME = 5000
_MAX_LINE_BYTES = 2**28
# A session would let whoever holds the file sign in. A cluster's index fits only the rows of now.
_LEFT_OUT = {"django_session", "search_clusterindex", "search_clustertask"}
_OUR_TABLES = ("search_", "auth_", "axes_", "django_")
_NOT_AS_IN_JSON = (models.DateField, models.JSONField, models.GenericIPAddressField)

_Key = tuple[str, str]
Progress = Callable[[int], None]


def _tables(loader: MigrationLoader, applied: list[_Key]) -> dict[str, type[models.Model]]:
    found = loader.project_state(applied).apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in found if m._meta.db_table not in _LEFT_OUT}


def back_up(path: Path, progress: Progress) -> int:
    """The file appears whole or not at all, and only its owner may read it. Return its rows."""
    options: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
        with zstd.ZstdFile(draft.name, "wb", options=options) as file, engine().snapshot():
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
    file.write(_line({"format": _FORMAT, "migrations": applied}))
    for table, model in _tables(loader, applied).items():
        fields = model._meta.concrete_fields
        file.write(_line({"table": table, "columns": [field.column for field in fields]}))
        stored = model._base_manager.order_by("pk").values_list(*(f.attname for f in fields))
        rows = stored.iterator(_ROWS_AT_A_TIME)
        while batch := list(islice(rows, _ROWS_AT_A_TIME)):
            file.write(b"".join(map(_line, batch)))
            progress(total := total + len(batch))
    file.write(_line({"rows": total}))
    return total


def is_backup(path: Path) -> bool:
    with suppress(OSError, EOFError, zstd.ZstdError):
        if path.is_file():
            with zstd.open(path) as file:
                return _FORMAT.encode() in file.read(100)
    return False


def has_data() -> bool:
    """Beyond what a new database starts with."""
    kept = [*apps.get_app_config("search").get_models(), apps.get_model("auth.User")]
    tables = connection.introspection.table_names()
    return any(
        model._base_manager.exists()
        for model in kept
        if model is not Rule and model._meta.db_table in tables
    )


def restore(path: Path, progress: Progress) -> int:
    """Replace everything, in one transaction: after an `InvalidValue`, nothing has changed."""
    with zstd.open(path) as file:
        lines = _lines(file)
        applied = _migrations_in(next(lines, None))
        engine().spare_memory()
        with connection.constraint_checks_disabled(), transaction.atomic():
            tables = _rebuild(applied)
            rows = _load(lines, tables, progress)
            connection.check_constraints()
            with connection.cursor() as cursor:
                for statement in connection.ops.sequence_reset_sql(no_style(), [*tables.values()]):
                    cursor.execute(statement)
            ContentType.objects.clear_cache()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    engine().refresh_statistics()
    return rows


def _lines(file: zstd.ZstdFile) -> Iterator[Any]:
    number = 0
    try:
        while line := file.readline(_MAX_LINE_BYTES):
            value = orjson.loads(line)
            # SQLite can hold a NUL in text, and PostgreSQL cannot.
            if b"\\u0000" in line and isinstance(value, list):
                value = [storable(v) if isinstance(v, str) else v for v in value]
            yield value
            number += 1
    except (EOFError, zstd.ZstdError, orjson.JSONDecodeError):
        cause = f"it is damaged or cut short after line {number:,}"
        raise InvalidValue(cause if number else "it is not a backup, or it is damaged") from None


def _migrations_in(header: Any) -> list[_Key]:
    if not isinstance(header, dict) or header.get("format") != _FORMAT:
        raise InvalidValue("it is not a backup")
    applied = [(app, name) for app, name in header["migrations"]]
    if set(applied) - MigrationLoader(None).graph.nodes.keys():
        raise InvalidValue("a later version made it; upgrade first")
    return applied


def _rebuild(applied: list[_Key]) -> dict[str, type[models.Model]]:
    """Empty tables, as they were when the backup was made."""
    quote = connection.ops.quote_name
    drop = connection.SchemaEditorClass.sql_delete_table.replace("TABLE", "TABLE IF EXISTS")
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith(_OUR_TABLES):
                cursor.execute(drop % {"table": quote(table)})
        executor = MigrationExecutor(connection)
        # Each app's names sort in the order in which they apply.
        executor.migrate(list(dict(sorted(applied)).items()))
        tables = _tables(executor.loader, applied)
        for table in tables:
            cursor.execute(f"DELETE FROM {quote(table)}")
    # This also defers the keys that a migration made immediate, so tables may come in any order.
    connection.check_constraints()
    return tables


def _load(lines: Iterator[Any], tables: dict[str, type[models.Model]], progress: Progress) -> int:
    table, columns, total = "", list[str](), 0
    readers: list[tuple[int, Callable[[Any], Any]]] = []
    batch: list[Any] = []
    for line in lines:
        is_row = isinstance(line, list)
        if is_row:
            for place, read in readers:
                if line[place] is not None:
                    line[place] = read(line[place])
            batch.append(line)
        if not is_row or len(batch) == _ROWS_AT_A_TIME:
            engine().load(table, columns, batch)
            progress(total := total + len(batch))
            batch = []
        if not is_row and "table" in line:
            table, columns = line["table"], line["columns"]
            readers = _readers(tables.get(table), columns)
        # Reading on to the end is what verifies the checksum.
        elif not is_row and line.get("rows") == total and next(lines, None) is None:
            return total
    raise InvalidValue("it is cut short")


def _readers(
    model: type[models.Model] | None, columns: list[str]
) -> list[tuple[int, Callable[[Any], Any]]]:
    fields = {field.column: field for field in model._meta.concrete_fields} if model else {}
    if not fields or fields.keys() != set(columns):
        raise InvalidValue("its tables do not fit the version that it names")

    def reader(field: Any) -> Callable[[Any], Any]:
        if isinstance(field, models.BinaryField):
            return bytes.fromhex
        return lambda value: field.get_db_prep_save(value, connection)

    return [
        (place, reader(fields[column]))
        for place, column in enumerate(columns)
        if isinstance(fields[column], (models.BinaryField, *_NOT_AS_IN_JSON))
    ]
