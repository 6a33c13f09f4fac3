"""Delivering digests as jobs. One is marked as sent only afterwards, so a crash cannot lose it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TypeVar

from django.apps import apps
from django.conf import settings
from django.db import Error
from django.db.models import QuerySet

from search.alerts import channels
from search.alerts.channels import AddressRefused, AskedToWait, MessageRefused, cause_of
from search.alerts.messages import Message, Section, message_of, payload_of, site_link
from search.jobs import queue
from search.jobs.registry import Retry, Run, task
from search.models import AlertDigest, Delivery, FindingDigest
from search.models.alerts import Channel, Recipient
from search.models.names import lookup_key
from search.store.outbox import write_transaction
from search.values.text import printable
from search.values.times import DAY_SECONDS

State = Delivery.State
Digest = TypeVar("Digest", AlertDigest, FindingDigest)

_LONGEST_BACKOFF_SECONDS = 3600
_NOTICE_ATTEMPTS = 5


def key_of(recipient: Recipient) -> str:
    """Return the key that names a recipient of any kind in a job."""
    return f"{recipient._meta.model_name}:{recipient.pk}"


def find_recipient(key: str) -> Recipient | None:
    model_name, _, pk = key.partition(":")
    found: Recipient | None = apps.get_model("search", model_name).objects.filter(pk=pk).first()
    return found


def _deliver(run: Run) -> None:
    row = Delivery.objects.filter(id=int(run.job.key or 0), state=State.WAITING)
    delivery = row.select_related("digest__saved_search", "finding_digest__owner").first()
    if delivery is None:
        return
    recipient, channel = delivery.subject.recipient, delivery.channel
    what = f"The {channel} for {printable(str(recipient))}"
    if reason := recipient.stopped_channels.get(channel):
        _refuse(row, recipient, channel, reason)
        return
    try:
        was_sent = _send(delivery, recipient)
    except Error:
        raise
    except MessageRefused as refusal:
        run.log(f"{what} is not tried again: {cause_of(refusal)}")
        _refuse(row, recipient, channel, cause_of(refusal), isinstance(refusal, AddressRefused))
    except Exception as error:
        # smtplib alone raises several kinds.
        problem = cause_of(error)
        row.update(problem=problem)
        run.log(f"{what} failed, and will be tried again: {problem}")
        if isinstance(error, AskedToWait):
            seconds = min(max(error.seconds, 1), DAY_SECONDS)
            raise Retry(problem, seconds, pauses_group=True) from None
        raise Retry(problem, _backoff_seconds(run)) from None
    else:
        row.update(state=State.SENT, problem="" if was_sent else "nothing was left to send")


def _send(delivery: Delivery, recipient: Recipient) -> bool:
    """Send a digest. Return False if all that it held has been suppressed while it waited."""
    digest = delivery.subject
    if delivery.channel == Channel.WEBHOOK:
        if payload := payload_of(digest):
            channels.send_webhook(recipient, payload)
        return payload is not None
    message = message_of(digest)
    if message and delivery.channel == Channel.CHAT:
        channels.send_chat(recipient, message)
    elif message:
        # With the same id each time, a mailbox can drop one that a crash made us repeat.
        channels.send_email(recipient.email, message, f"{digest.created}.{delivery.pk}")
    return message is not None


# A thread mostly waits, and one address never has more than one.
_TASKS = {
    channel.value: task(channel.value, threads=threads)(_deliver)
    for channel, threads in {Channel.EMAIL: 8, Channel.WEBHOOK: 32, Channel.CHAT: 16}.items()
}


def _backoff_seconds(run: Run) -> float:
    doubled: float = settings.ALERT_SECONDS * 2 ** min(run.job.attempts - 1, 20)
    return min(doubled, _LONGEST_BACKOFF_SECONDS)


def _refuse(
    row: QuerySet[Delivery], recipient: Recipient, channel: str, reason: str, stops: bool = False
) -> None:
    with write_transaction():
        current = find_recipient(key_of(recipient))
        # If the address has been edited meanwhile, another job sends this to the new one.
        if current and current.addresses.get(channel) == recipient.addresses.get(channel):
            row.update(state=State.REFUSED, problem=reason)
            if stops:
                current.stopped_channels[channel] = reason
                current.save(update_fields=["stopped_channels"])
                queue.enqueue(send_stop_notice, key_of(current))


def queue_deliveries(digest: AlertDigest | FindingDigest) -> None:
    """Have a new digest sent to each of its recipient's addresses, in the same transaction."""
    for channel, address in digest.recipient.addresses.items():
        _enqueue(digest.deliveries.create(channel=channel), address)


def _enqueue(delivery: Delivery, address: str) -> None:
    queue.enqueue(_TASKS[delivery.channel], delivery.pk, group=str(lookup_key(address.encode())))


def refused_deliveries(recipient: Recipient) -> QuerySet[Delivery]:
    return recipient.deliveries.filter(state=State.REFUSED)


def send_again(recipient: Recipient) -> int:
    """Resume stopped channels, and queue what was refused. Return how many deliveries that is."""
    with write_transaction():
        return _resume(recipient, Channel.values, refused_deliveries(recipient))


def follow_addresses(recipient: Recipient, changed_channels: Collection[str]) -> None:
    """Resume the channels whose addresses were edited, and send what has not arrived there."""
    unsent = recipient.deliveries.filter(channel__in=changed_channels).exclude(state=State.SENT)
    _resume(recipient, changed_channels, unsent)


def _resume(recipient: Recipient, resumed: Collection[str], unsent: QuerySet[Delivery]) -> int:
    recipient.refresh_from_db()
    for channel in resumed:
        recipient.stopped_channels.pop(channel, None)
    recipient.save(update_fields=["stopped_channels"])
    for delivery in unsent.order_by("id"):
        # Its job may be waiting for the old address, or may not have ended after the refusal.
        queue.unfinished(delivery.channel).filter(key=str(delivery.pk)).delete()
        if address := recipient.addresses.get(delivery.channel):
            _enqueue(delivery, address)
        else:
            delivery.delete()
    return unsent.update(state=State.WAITING, problem="")


def with_deliveries(
    digests: Sequence[Digest],
) -> list[tuple[Digest, list[tuple[Delivery, datetime | None]]]]:
    """Pair digests with their deliveries, and those with the time of the next attempt, if any."""
    keys = [str(sending.pk) for digest in digests for sending in digest.deliveries.all()]
    jobs = queue.unfinished(*Channel.values).filter(key__in=keys)
    times = dict(jobs.values_list("key", "run_after"))
    return [(each, [(d, times.get(str(d.pk))) for d in each.deliveries.all()]) for each in digests]


@task("stop-notice")
def send_stop_notice(run: Run) -> None:
    """Say by mail that a channel has stopped, if there is an address that has not been refused."""
    recipient = find_recipient(run.job.key or "")
    if recipient is None or not (notices := recipient.stop_notices):
        return
    refused = recipient.email if Channel.EMAIL in recipient.stopped_channels else ""
    usable = [a for a in (recipient.email, recipient.fallback_email) if a not in ("", refused)]
    message = Message(
        f"Alerts have stopped for {recipient}",
        [Section("What happened", notices, len(notices))],
        "Nothing is lost. Send it again, or change the address",
        site_link(recipient.deliveries_url),
    )
    try:
        if usable:
            channels.send_email(usable[0], message)
    except Error:
        raise
    except Exception as error:
        # The recipient's page says it too, and a site that only uses webhooks may have no mail.
        if run.job.attempts < _NOTICE_ATTEMPTS and not isinstance(error, MessageRefused):
            raise Retry(cause_of(error), _backoff_seconds(run)) from None
        run.log(f"No mail could say that alerts have stopped for {recipient}: {cause_of(error)}")
