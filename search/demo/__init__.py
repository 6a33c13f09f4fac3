"""Load and remove the sample data.

It has real hashes of installed packages and made-up secrets, all on reserved host names.
"""

from django.db import transaction

from search.demo.analysis import add_analysis, remove_analysis
from search.demo.catalogue import CHANNEL, sample_builds
from search.demo.components import add_components, remove_advisories
from search.demo.history import add_history
from search.demo.inspected import add_inspected, remove_marks
from search.demo.monitoring import (
    add_history_scans,
    add_history_targets,
    add_targets,
    remove_owners,
    remove_targets,
)
from search.demo.samples import DATA, INTRANET, sample_records
from search.models import Host, Observation, Package
from search.packages.catalogue import CatalogueWriter
from search.packages.deletion import delete_packages
from search.store.deleting import delete_if_unused, delete_observations
from search.store.outbox import drain_outbox
from search.store.writer import Writer
from search.values.urls import parse_url


def load() -> int:
    """Replace the samples with fresh ones. Return the number of sample observations."""
    remove()
    writer = Writer()
    records = list(sample_records())
    names = {record.url.host for record in records}
    names |= {parse_url(site.url).host for site in (INTRANET, DATA)}
    # Skip any sample host on which someone has stored real data.
    taken = set(Host.objects.filter(name__in=names).values_list("name", flat=True))
    writer.write(record for record in records if record.url.host not in taken)
    writer.finish()
    if not Package.objects.filter(channel=CHANNEL).exists():
        catalogue = CatalogueWriter(lambda place, cause: None)
        with transaction.atomic():
            for build in sample_builds():
                catalogue.add(build, build.name)
            catalogue.finish()
            Package.objects.filter(channel=CHANNEL).update(is_sample=True)
    add_targets()
    targets = add_history_targets()
    add_history(taken)
    add_inspected(taken)
    add_components(taken)
    add_history_scans(targets)
    add_analysis()
    return Observation.objects.filter(is_sample=True).count()


def remove() -> int:
    """Delete all sample data. Return the number of observations deleted."""
    samples = Observation.objects.filter(is_sample=True)
    host_ids = set(samples.values_list("host_id", flat=True))
    remove_targets()
    remove_analysis()
    remove_marks()
    removed = delete_observations(samples)
    delete_if_unused(Host, host_ids)
    remove_owners()
    remove_advisories()
    delete_packages(Package.objects.filter(is_sample=True))
    drain_outbox()
    return removed
