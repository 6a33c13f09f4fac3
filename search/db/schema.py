"""Check that the database is migrated, and migrate the embedded one."""

import fcntl
import os
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model


def ensure_schema(data_is_outdated: Callable[[], bool]) -> None:
    """Migrate the embedded database if it is behind. For PostgreSQL, ask the administrator to.

    A release may change built-in data without a migration, which `data_is_outdated` detects.
    """
    if connection.vendor == "sqlite":
        _migrate_embedded(data_is_outdated)
    elif _is_behind():
        raise ImproperlyConfigured(
            "The PostgreSQL database is empty or out of date. Run `filesearch migrate` first."
        )


def create_embedded() -> None:
    """Create the embedded database's file if it is missing, readable only by its owner."""
    if connection.vendor == "sqlite" and not os.path.exists(
        path := connection.settings_dict["NAME"]
    ):
        os.close(os.open(path, os.O_CREAT, 0o600))


def _migrate_embedded(data_is_outdated: Callable[[], bool]) -> None:
    if sqlite3.sqlite_version_info < (3, 34):
        raise ImproperlyConfigured(
            f"This Python has SQLite {sqlite3.sqlite_version}, and searching needs 3.34 or later. "
            "Use a newer Python, or set DATABASE_URL to use PostgreSQL."
        )
    # Two commands may start together on an empty folder.
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        create_embedded()
        if _is_behind() or data_is_outdated():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _is_behind() -> bool:
    loader = MigrationLoader(connection)
    return len(applied_migrations(loader)) < len(loader.graph.nodes)


def applied_migrations(loader: MigrationLoader) -> list[tuple[str, str]]:
    applied = set(loader.applied_migrations)
    if any(app == "search" for app, _ in applied - loader.graph.nodes.keys()):
        raise ImproperlyConfigured(
            "A later version has migrated this database. Upgrade, or restore a backup."
        )
    return sorted(applied & loader.graph.nodes.keys())


def copy_before_migrating(plan: list[Any], **signal: Any) -> None:
    """Keep a copy of an existing embedded database before any migration changes it."""
    if connection.vendor != "sqlite" or not plan or connection.in_atomic_block:
        return
    if not MigrationLoader(connection).applied_migrations:
        return
    path = Path(f"{connection.settings_dict['NAME']}.before-{plan[0][0]}")
    draft = path.with_name(f"{path.name}.partial")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
        draft.replace(path)
    except (OSError, sqlite3.Error) as error:
        draft.unlink(missing_ok=True)
        raise ImproperlyConfigured(
            f"The database was not migrated, since it could not first be copied to {path}: "
            f"{error}. Make room for the copy."
        ) from None
    print(f"Migrating the database. A copy of it as it was is in {path}.", file=sys.stderr)


def has_table(model: type[Model]) -> bool:
    return model._meta.db_table in connection.introspection.table_names()
