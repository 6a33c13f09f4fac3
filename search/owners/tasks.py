"""Making each digest of findings when it is due. `search.alerts.delivery` sends them."""

from collections.abc import Iterator

from search.alerts.delivery import find_recipient, key_of
from search.jobs.registry import Run, task
from search.models import Estate, Owner
from search.models.owners import DigestRecipient
from search.owners import messages  # noqa: F401 (the deliveries need what it registers)
from search.owners.digests import send_if_due
from search.values.times import now


def _due_keys() -> Iterator[str]:
    for model in (Estate, Owner):
        yield from map(key_of, model.objects.filter(next_digest__lte=now()).only("id"))


# So a digest from `worker --once` includes what the scans of that run found.
@task("make-digests", batch_size=20, find_due=_due_keys, find_last=_due_keys, runs_last=True)
def make_digests(run: Run) -> None:
    for job in run.jobs:
        run.stop_if_asked()
        if isinstance(recipient := find_recipient(job.key or ""), DigestRecipient):
            send_if_due(recipient)
