"""Delivering digests as jobs. One is marked as sent only afterwards, so a crash cannot lose it."""

from django.conf import settings
from django.db import Error
from django.db.models import QuerySet

from search.alerts import channels
from search.alerts.channels import AddressRefused, AskedToWait, MessageRefused
from search.jobs import queue
from search.jobs.registry import Retry, Run, task
from search.models import AlertDigest, Delivery, SavedSearch
from search.models.names import lookup_key
from search.store.outbox import write_transaction
from search.values.text import printable
from search.values.times import DAY_SECONDS

Channel, State = Delivery.Channel, Delivery.State

_LONGEST_BACKOFF_SECONDS = 3600
_NOTICE_ATTEMPTS = 5


def _deliver(run: Run) -> None:
    row = Delivery.objects.filter(id=int(run.job.key or 0), state=State.WAITING)
    delivery = row.select_related("digest__saved_search").first()
    if delivery is None:
        return
    saved, channel = delivery.digest.saved_search, delivery.channel
    if reason := saved.stopped_channels.get(channel):
        row.update(state=State.REFUSED, problem=reason)
        return
    try:
        # All of its files may have been suppressed while it waited.
        if delivery.digest.total:
            (channels.send_email if channel == Channel.EMAIL else channels.send_webhook)(delivery)
    except Error:
        raise
    except MessageRefused as refusal:
        run.log(f"The {channel} for {saved.name} is not tried again: {_cause(refusal)}")
        with write_transaction():
            row.update(state=State.REFUSED, problem=_cause(refusal))
            if isinstance(refusal, AddressRefused):
                _stop_channel(saved.pk, channel, _cause(refusal))
    except Exception as error:
        # smtplib alone raises several kinds.
        problem = _cause(error)
        row.update(problem=problem)
        run.log(f"The {channel} for {saved.name} failed, and will be tried again: {problem}")
        if isinstance(error, AskedToWait):
            seconds = min(max(error.seconds, 1), DAY_SECONDS)
            raise Retry(problem, seconds, pauses_group=True) from None
        raise Retry(problem, _backoff_seconds(run)) from None
    else:
        row.update(state=State.SENT, problem="")


# A thread mostly waits, and one address never has more than one.
_TASKS = {
    Channel.EMAIL: task(Channel.EMAIL.value, threads=8)(_deliver),
    Channel.WEBHOOK: task(Channel.WEBHOOK.value, threads=32)(_deliver),
}


def _cause(error: Exception) -> str:
    return printable(str(error) or type(error).__name__)[:500]


def _backoff_seconds(run: Run) -> float:
    doubled: float = settings.ALERT_SECONDS * 2 ** min(run.job.attempts - 1, 20)
    return min(doubled, _LONGEST_BACKOFF_SECONDS)


def _address(saved: SavedSearch, channel: str) -> str:
    return saved.email if channel == Channel.EMAIL else saved.webhook_url


def queue_deliveries(digest: AlertDigest) -> None:
    """Have a new digest sent by each of its search's channels. Call it in the same transaction."""
    for channel in Channel:
        if _address(digest.saved_search, channel):
            _enqueue(Delivery.objects.create(digest=digest, channel=channel), digest.saved_search)


def _enqueue(delivery: Delivery, saved: SavedSearch) -> None:
    group = str(lookup_key(_address(saved, delivery.channel).encode()))
    queue.enqueue(_TASKS[Channel(delivery.channel)], delivery.pk, group=group)


def refused_deliveries(saved: SavedSearch) -> QuerySet[Delivery]:
    return Delivery.objects.filter(digest__saved_search=saved, state=State.REFUSED)


def send_again(saved: SavedSearch) -> int:
    """Resume stopped channels, and queue what was refused. Return how many deliveries that is."""
    with write_transaction():
        SavedSearch.objects.filter(id=saved.pk).update(stopped_channels={})
        for delivery in refused_deliveries(saved).order_by("id"):
            # The job that met the refusal may not have ended yet.
            queue.unfinished(delivery.channel).filter(key=str(delivery.pk)).delete()
            _enqueue(delivery, saved)
        return refused_deliveries(saved).update(state=State.WAITING, problem="")


def _stop_channel(saved_id: int, channel: str, reason: str) -> None:
    for saved in SavedSearch.objects.filter(id=saved_id):
        saved.stopped_channels[channel] = reason
        saved.save(update_fields=["stopped_channels"])
        queue.enqueue(tell_owner, saved_id)


@task("stop-notice")
def tell_owner(run: Run) -> None:
    """Say by mail that a channel has stopped, if there is an address that has not been refused."""
    saved = SavedSearch.objects.filter(id=int(run.job.key or 0)).select_related("user").first()
    if saved is None or saved.user is None or not saved.stopped_channels:
        return
    refused = saved.email if Channel.EMAIL in saved.stopped_channels else ""
    address = next((a for a in (saved.email, saved.user.email) if a not in ("", refused)), None)
    try:
        if address:
            channels.send_stop_notice(saved, address)
    except Error:
        raise
    except Exception as error:
        # The saved search's page says it too, and a site that only uses webhooks may have no mail.
        if run.job.attempts < _NOTICE_ATTEMPTS and not isinstance(error, MessageRefused):
            raise Retry(_cause(error), _backoff_seconds(run)) from None
        run.log(f"The owner of {saved.name} could not be told by mail: {_cause(error)}")
