"""Sample data: real hashes of installed packages, and made-up secrets, on reserved names."""

from search.demo.samples import sample_records
from search.models import Host, Observation
from search.store.curation import delete_if_unused, delete_observations
from search.store.writer import Writer


def load() -> int:
    """Replace the samples with fresh ones. Return how many observations they are."""
    remove()
    writer = Writer()
    records = list(sample_records())
    names = {record.url.host for record in records}
    # Should someone have put real data on a sample's host, that host is theirs.
    taken = set(Host.objects.filter(name__in=names).values_list("name", flat=True))
    writer.write(record for record in records if record.url.host not in taken)
    writer.finish()
    return Observation.objects.filter(is_sample=True).count()


def remove() -> int:
    samples = Observation.objects.filter(is_sample=True)
    host_ids = set(samples.values_list("host_id", flat=True))
    removed = delete_observations(samples)
    delete_if_unused(Host, host_ids)
    return removed
