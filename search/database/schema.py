"""Making sure that the database has the tables that this version needs."""

import fcntl
import os
import sqlite3

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def ensure_schema() -> None:
    """The embedded database migrates itself. A shared one is its administrator's to migrate."""
    if connection.vendor == "sqlite":
        _migrate_embedded()
    elif _is_behind():
        raise ImproperlyConfigured(
            "The PostgreSQL database is empty or out of date. Run `filesearch migrate` first."
        )


def _migrate_embedded() -> None:
    if sqlite3.sqlite_version_info < (3, 34):
        raise ImproperlyConfigured(
            f"This Python has SQLite {sqlite3.sqlite_version}, and searching needs 3.34 or later. "
            "Use a newer Python, or set DATABASE_URL to use PostgreSQL."
        )
    # Two commands may start together on an empty folder.
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        path = connection.settings_dict["NAME"]
        if not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT, 0o600))
        if _is_behind():
            call_command("migrate", verbosity=0, interactive=False)


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
