from django.apps import AppConfig
from django.core import checks
from django.db.backends.signals import connection_created
from django.db.models.signals import m2m_changed, post_migrate, pre_migrate

from search.database import prepare_connection
from search.database.schema import copy_aside
from search.operation.checks import check_deployment, check_settings


class SearchConfig(AppConfig):
    name = "search"
    verbose_name = "Index"

    def ready(self) -> None:
        from django.contrib.auth.models import User

        from search.access.roles import admit_curators, make_groups
        from search.analysis.summary import refresh_summaries
        from search.packages.survey import survey_hosts
        from search.store.changes import FOLLOWERS
        from search.watch.coverage import count_exposed_on

        connection_created.connect(prepare_connection)
        pre_migrate.connect(copy_aside, sender=self)
        post_migrate.connect(make_groups, sender=self)
        m2m_changed.connect(admit_curators, sender=User.groups.through)
        checks.register(check_settings, "settings")
        checks.register(check_deployment, checks.Tags.security, deploy=True)
        FOLLOWERS["packages"] = survey_hosts
        FOLLOWERS["summaries"] = refresh_summaries
        FOLLOWERS["coverage"] = count_exposed_on
