from django.apps import AppConfig
from django.db.backends.signals import connection_created

from search.database import prepare_connection


class SearchConfig(AppConfig):
    name = "search"
    verbose_name = "Index"

    def ready(self) -> None:
        connection_created.connect(prepare_connection)
