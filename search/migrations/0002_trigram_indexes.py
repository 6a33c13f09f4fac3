"""Trigram indexes on the folded names and directories, and on PostgreSQL's hosts.

On SQLite, a migration that rebuilds either table drops its triggers, and must make them again.
"""

from typing import Any

from django.db import migrations

TABLES = ("search_name", "search_directory")
CREATE = {
    "sqlite": [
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
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX {table}_trigrams ON {table} USING gin (folded gin_trgm_ops)",
    ],
}
DROP = {
    "sqlite": [
        "DROP TRIGGER {table}_inserted",
        "DROP TRIGGER {table}_deleted",
        "DROP TABLE {table}_trigrams",
    ],
    "postgresql": ["DROP INDEX {table}_trigrams"],
}
# Every bare word is looked for among the hosts, which PostgreSQL is slow to scan.
CREATE_FOR_HOSTS = """CREATE INDEX search_host_trigrams ON search_host
    USING gin (name gin_trgm_ops, folded gin_trgm_ops, organization_folded gin_trgm_ops)
    WITH (fastupdate = off)"""
DROP_FOR_HOSTS = "DROP INDEX search_host_trigrams"


def runner(statements: dict[str, list[str]], for_hosts: str) -> Any:
    def run(apps: Any, schema_editor: Any) -> None:
        for table in TABLES:
            for statement in statements[schema_editor.connection.vendor]:
                schema_editor.execute(statement.format(table=table))
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.execute(for_hosts)

    return run


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [
        migrations.RunPython(runner(CREATE, CREATE_FOR_HOSTS), runner(DROP, DROP_FOR_HOSTS))
    ]
