"""Restore a backup that `search.ops.backup` wrote."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from search.db import dialect
from search.jobs import queue
from search.models import Job
from search.models.cluster import ClusterJob
from search.ops.backup import FORMAT, ROWS_AT_A_TIME, MigrationKey, Progress, tables_of
from search.values import InvalidValue
from search.values.compression import zstd
from search.values.text import storable

_MAX_LINE_BYTES = 2**28
_OUR_TABLES = ("search_", "auth_", "axes_", "django_")
_FIELDS_TO_CONVERT = (models.DateField, models.JSONField, models.GenericIPAddressField)


def restore(path: Path, progress: Progress) -> int:
    """Replace all data with the backup, and return its number of rows. On failure, change none."""
    with zstd.open(path) as file:
        lines = _lines(file)
        applied = _migrations_in(next(lines, None))
        dialect().reduce_memory_use()
        with connection.constraint_checks_disabled(), transaction.atomic():
            tables = _recreate_tables(applied)
            rows = _load(lines, tables, progress)
            connection.check_constraints()
            with connection.cursor() as cursor:
                for statement in connection.ops.sequence_reset_sql(no_style(), [*tables.values()]):
                    cursor.execute(statement)
            ContentType.objects.clear_cache()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            # A backup has no cluster index, and the workers that held its jobs are gone.
            queue.unfinished(*ClusterJob).delete()
            queue.release(queue.unfinished().filter(state=Job.State.RUNNING))
    dialect().refresh_statistics()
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


def _migrations_in(header: Any) -> list[MigrationKey]:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InvalidValue("it is not a backup")
    applied = [(app, name) for app, name in header["migrations"]]
    if set(applied) - MigrationLoader(None).graph.nodes.keys():
        raise InvalidValue("a later version made it; upgrade first")
    return applied


def _recreate_tables(applied: list[MigrationKey]) -> dict[str, type[models.Model]]:
    """Drop the tables, and create empty ones with the schema that the backup has."""
    quote = connection.ops.quote_name
    drop = connection.SchemaEditorClass.sql_delete_table.replace("TABLE", "TABLE IF EXISTS")
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith(_OUR_TABLES):
                cursor.execute(drop % {"table": quote(table)})
        executor = MigrationExecutor(connection)
        # Each app's names sort in the order in which they apply.
        executor.migrate(list(dict(sorted(applied)).items()))
        tables = tables_of(executor.loader, applied)
        for table in tables:
            cursor.execute(f"DELETE FROM {quote(table)}")
    # This also defers foreign key checks again, so that tables can be loaded in any order.
    connection.check_constraints()
    return tables


def _load(lines: Iterator[Any], tables: dict[str, type[models.Model]], progress: Progress) -> int:
    table, columns, total = "", list[str](), 0
    converters: list[tuple[int, Callable[[Any], Any]]] = []
    batch: list[Any] = []
    for line in lines:
        is_row = isinstance(line, list)
        if is_row:
            for position, convert in converters:
                if line[position] is not None:
                    line[position] = convert(line[position])
            batch.append(line)
        if not is_row or len(batch) == ROWS_AT_A_TIME:
            dialect().load(table, columns, batch)
            progress(total := total + len(batch))
            batch = []
        if not is_row and "table" in line:
            table, columns = line["table"], line["columns"]
            converters = _converters(tables.get(table), columns)
        # Reading on to the end is what verifies the checksum.
        elif not is_row and line.get("rows") == total and next(lines, None) is None:
            return total
    raise InvalidValue("it is cut short")


def _converters(
    model: type[models.Model] | None, columns: list[str]
) -> list[tuple[int, Callable[[Any], Any]]]:
    fields = {field.column: field for field in model._meta.concrete_fields} if model else {}
    if not fields or fields.keys() != set(columns):
        raise InvalidValue("its tables do not fit the version that it names")

    def converter(field: Any) -> Callable[[Any], Any]:
        if isinstance(field, models.BinaryField):
            return bytes.fromhex
        return lambda value: field.get_db_prep_save(value, connection)

    return [
        (position, converter(fields[column]))
        for position, column in enumerate(columns)
        if isinstance(fields[column], (models.BinaryField, *_FIELDS_TO_CONVERT))
    ]
