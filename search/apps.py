from django.apps import AppConfig
from django.core import checks
from django.db.backends.signals import connection_created
from django.db.models.signals import m2m_changed, post_migrate, pre_migrate

from search.db import prepare_connection
from search.db.schema import copy_aside
from search.ops.checks import check_deployment, check_settings


class SearchConfig(AppConfig):
    name = "search"
    verbose_name = "Index"

    def ready(self) -> None:
        from django.contrib.auth.models import User

        from search.accounts.roles import admit_curators, make_groups
        from search.hosts.summary import refresh_summaries
        from search.monitoring.coverage import count_exposed_on
        from search.packages.attribution import attribute_files_on
        from search.store.outbox import SUBSCRIBERS

        connection_created.connect(prepare_connection)
        pre_migrate.connect(copy_aside, sender=self)
        post_migrate.connect(make_groups, sender=self)
        m2m_changed.connect(admit_curators, sender=User.groups.through)
        checks.register(check_settings, "settings")
        checks.register(check_deployment, checks.Tags.security, deploy=True)
        SUBSCRIBERS["packages"] = attribute_files_on
        SUBSCRIBERS["summaries"] = refresh_summaries
        SUBSCRIBERS["coverage"] = count_exposed_on
