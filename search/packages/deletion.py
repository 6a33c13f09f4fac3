"""Delete from the catalogue, and queue the affected hosts for attribution."""

from django.db.models import QuerySet

from search.models import Installation, Observation, Package, PackageFile
from search.packages.catalogue import affected_hosts, delete_empty_packages
from search.store.outbox import drain_outbox, write_transaction

_BATCH_SIZE = 1000


def delete_package_files(files: QuerySet[PackageFile]) -> int:
    deleted = 0
    while rows := list(files.select_related("package").order_by()[:_BATCH_SIZE]):
        for row in (row for row in rows if row.has_contents):
            with write_transaction() as change_set:
                change_set.hosts_with_changed_files |= affected_hosts(row)
                altered = Observation.objects.filter(expected__package_file=row)
                change_set.observations.update(altered.values_list("id", flat=True))
                altered.update(expected=None)
                Installation.objects.filter(package_file=row).delete()
                row.members.all().delete()
                PackageFile.objects.filter(pk=row.pk).delete()
        with write_transaction():
            PackageFile.objects.filter(pk__in=[row.pk for row in rows], has_contents=False).delete()
            delete_empty_packages(Package.objects.filter(pk__in={row.package_id for row in rows}))
        deleted += len(rows)
    drain_outbox()
    return deleted


def delete_packages(packages: QuerySet[Package]) -> int:
    count = packages.count()
    delete_package_files(PackageFile.objects.filter(package__in=packages.values("pk")))
    return count
