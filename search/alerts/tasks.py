"""Checking saved searches at their interval. `delivery.py` has the tasks that send the digests."""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import QuerySet

from search.alerts.evaluation import evaluate, newest_classified_id, send_daily_digest
from search.jobs.registry import Run, task
from search.models import SavedSearch
from search.query.errors import QueryError
from search.values.times import now


def _active() -> QuerySet[SavedSearch]:
    return SavedSearch.objects.filter(user__is_active=True).order_by("checked", "id")


def _due_ids() -> Iterable[int]:
    due = _active().filter(checked__lte=now() - settings.ALERT_SECONDS)
    return due.values_list("id", flat=True)


@task(
    "check-saved-searches",
    threads=3,
    batch_size=10,
    find_due=_due_ids,
    find_last=lambda: _active().values_list("id", flat=True),
)
def check_saved_searches(run: Run) -> None:
    newest_id = newest_classified_id()
    for saved in _active().filter(id__in=[int(job.key or 0) for job in run.jobs]):
        run.stop_if_asked()
        try:
            evaluate(saved, newest_id)
        except QueryError as error:
            run.log(f"The saved search {saved.name} cannot be checked: {error}")
            SavedSearch.objects.filter(id=saved.pk).update(checked=now(), problem=str(error))
        send_daily_digest(saved)
