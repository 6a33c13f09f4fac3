"""Trigram indexes on the folded names and directories, and on PostgreSQL's hosts.

On SQLite, a migration that rebuilds either table drops its triggers, and must make them again.
"""

from typing import Any

from django.db import migrations


def for_each_table(*statements: str) -> list[str]:
    tables = ("search_name", "search_directory")
    return [statement.format(table=table) for table in tables for statement in statements]


CREATE = {
    "sqlite": for_each_table(
        # Matches are checked against the table, so the index need not store positions.
        # A slash at each end gives trigrams to a short start or ending, such as ".c".
        """CREATE VIRTUAL TABLE {table}_trigrams USING fts5(
            folded, content='', tokenize='trigram case_sensitive 1', detail=none, columnsize=0
        )""",
        """CREATE TRIGGER {table}_inserted AFTER INSERT ON {table} BEGIN
            INSERT INTO {table}_trigrams (rowid, folded) VALUES (new.id, '/' || new.folded || '/');
        END""",
        """CREATE TRIGGER {table}_deleted AFTER DELETE ON {table} BEGIN
            INSERT INTO {table}_trigrams ({table}_trigrams, rowid, folded)
            VALUES ('delete', old.id, '/' || old.folded || '/');
        END""",
    ),
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        *for_each_table("CREATE INDEX {table}_trigrams ON {table} USING gin (folded gin_trgm_ops)"),
        # Every bare word is looked for among the hosts, which PostgreSQL is slow to scan.
        """CREATE INDEX search_host_trigrams ON search_host
            USING gin (name gin_trgm_ops, folded gin_trgm_ops, organization_folded gin_trgm_ops)
            WITH (fastupdate = off)""",
    ],
}
DROP = {
    "sqlite": for_each_table(
        "DROP TRIGGER {table}_inserted",
        "DROP TRIGGER {table}_deleted",
        "DROP TABLE {table}_trigrams",
    ),
    "postgresql": [
        *for_each_table("DROP INDEX {table}_trigrams"),
        "DROP INDEX search_host_trigrams",
    ],
}


def runner(statements: dict[str, list[str]]) -> Any:
    def run(apps: Any, schema_editor: Any) -> None:
        for statement in statements[schema_editor.connection.vendor]:
            schema_editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [migrations.RunPython(runner(CREATE), runner(DROP))]
