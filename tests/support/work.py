"""Measure a query's cost without timing it."""

from django.db import connection
from django.test.utils import CaptureQueriesContext


def work_done(action):
    """Run the action, and count SQLite's virtual machine steps or the rows PostgreSQL read."""
    if connection.vendor == "sqlite":
        with CaptureQueriesContext(connection) as queries:
            action()
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        for query in queries:
            connection.connection.execute(query["sql"]).fetchall()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    def rows_read():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class "
                "WHERE relnamespace = 'public'::regnamespace"
            )
            return int(cursor.fetchone()[0])

    before = rows_read()
    action()
    return rows_read() - before
