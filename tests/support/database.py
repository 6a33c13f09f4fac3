"""Reset the test database quickly after a test that commits."""

from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection, transaction

from search.db import dialect


class Snapshot:
    """The rows that the database holds now, which `restore` puts back.

    Django's own flush truncates every table and then works out the permissions, groups and rules
    again. That takes longer than most tests.
    """

    def __init__(self):
        self._contents = {}
        with connection.cursor() as cursor:
            for model in apps.get_models(include_auto_created=True):
                if model._meta.managed and not model._meta.proxy:
                    cursor.execute(f'SELECT * FROM "{model._meta.db_table}"')
                    self._contents[model] = [c[0] for c in cursor.description], cursor.fetchall()

    def restore(self):
        with transaction.atomic(), connection.cursor() as cursor:
            for model, (columns, rows) in self._contents.items():
                cursor.execute(f'DELETE FROM "{model._meta.db_table}"')
                dialect().load(model._meta.db_table, columns, rows)
            # A test that restored a backup may have set the sequences back.
            filled = [model for model, (_, rows) in self._contents.items() if rows]
            for statement in connection.ops.sequence_reset_sql(no_style(), filled):
                cursor.execute(statement)
        ContentType.objects.clear_cache()
