"""Connect the app's signal handlers, system checks and outbox subscribers."""

import sys
from typing import Any

from django.apps import AppConfig
from django.core import checks
from django.db import connection, transaction
from django.db.backends.signals import connection_created
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import m2m_changed, post_delete, post_migrate, post_save, pre_migrate

from search.db import prepare_connection
from search.db.schema import copy_before_migrating, has_table
from search.ops.checks import check_deployment, check_settings


class SearchConfig(AppConfig):
    name = "search"
    verbose_name = "Index"

    def ready(self) -> None:
        from django.contrib.auth.models import User

        from search.accounts.roles import follow_curators
        from search.backends.checks import check_cluster_index
        from search.backends.router import QUERY_CHECKS
        from search.components import caveats, inventory
        from search.findings import reconciler
        from search.findings.owners import follow_target
        from search.hosts.summary import refresh_summaries
        from search.models import Target
        from search.monitoring.coverage import count_exposed_on
        from search.packages.attribution import attribute_files_on
        from search.store.outbox import subscribe

        connection_created.connect(prepare_connection)
        pre_migrate.connect(copy_before_migrating, sender=self)
        pre_migrate.connect(build_deferred_indexes, sender=self)
        post_migrate.connect(install_built_ins, sender=self)
        m2m_changed.connect(follow_curators, sender=User.groups.through)
        checks.register(check_settings, "settings")
        checks.register(check_cluster_index, "settings", checks.Tags.database)
        checks.register(check_deployment, checks.Tags.security, deploy=True)
        QUERY_CHECKS.add(caveats.about_query)
        subscribe("packages", attribute_files_on)
        subscribe("summaries", refresh_summaries)
        subscribe("coverage", count_exposed_on)
        subscribe(reconciler.SUBSCRIBER, reconciler.reconcile_hosts)
        subscribe(inventory.SUBSCRIBER, inventory.refresh_components)
        subscribe(
            reconciler.COMPONENTS_SUBSCRIBER, reconciler.reconcile_components, to_components=True
        )
        for signal in (post_save, post_delete):
            signal.connect(follow_target, sender=Target)


def built_ins_are_outdated() -> bool:
    """Whether this release has rules or permissions that the database has not been given."""
    from search.accounts.roles import PERMISSIONS, new_permissions
    from search.findings.builtin_rules import changed_definitions
    from search.findings.upgrade import is_upgrade_unfinished

    is_new = bool(changed_definitions()) or any(map(new_permissions, PERMISSIONS))
    return is_new or is_upgrade_unfinished()


def build_deferred_indexes(plan: list[Any], **signal: Any) -> None:
    """A migration expects every index, though a first import may have been killed without some."""
    from search.models import Job
    from search.store import indexes

    if plan and has_table(Job):
        indexes.build()


def install_built_ins(app_config: AppConfig, verbosity: int, **signal: Any) -> None:
    """Bring the built-in groups and rules up to date, once every migration has been applied."""
    from django.contrib.auth.management import create_permissions

    from search.accounts.roles import install_groups
    from search.findings.builtin_rules import install_rules
    from search.findings.upgrade import upgrade_findings

    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    # Django's own handler for this signal may not have run yet.
    create_permissions(app_config, verbosity=0)
    with transaction.atomic():
        changes = [*install_groups(), *install_rules()]
    upgrade_findings()
    if verbosity and changes:
        (signal.get("stdout") or sys.stdout).write("\n".join(changes) + "\n")
