from django.apps import AppConfig
from django.db.backends.signals import connection_created

from search.database import prepare_connection


class SearchConfig(AppConfig):
    name = "search"
    verbose_name = "Index"

    def ready(self) -> None:
        from search.analysis.summary import refresh_summaries
        from search.packages.survey import survey_hosts
        from search.store.changes import FOLLOWERS, Follower

        connection_created.connect(prepare_connection)
        FOLLOWERS["packages"] = Follower("holdings", survey_hosts)
        FOLLOWERS["summaries"] = Follower("holdings", refresh_summaries)
