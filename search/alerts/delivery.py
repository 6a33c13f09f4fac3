"""Sending digests. One is marked as sent only afterwards, so a crash cannot lose it."""

import asyncio
import hmac
from collections.abc import Callable

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import Error
from django.db.models import F

from search.alerts.digests import records_of
from search.http.client import Client
from search.http.options import ConnectionOptions
from search.http.responses import FetchError
from search.models import AlertDigest, Delivery
from search.output import to_json
from search.values.text import counted, printable
from search.values.times import format_iso, now
from search.values.urls import parse_given_url

RECORDS_SENT = 100
_WEBHOOK_SECONDS = 30
_LONGEST_PAUSE_SECONDS = 3600


def deliver_due(log: Callable[[str], None], *, is_early: bool = False) -> None:
    """`is_early` also tries those that are waiting after a failure."""
    waiting = Delivery.objects.filter(due__lte=2**62 if is_early else now())
    for delivery in waiting.select_related("digest__saved_search").order_by("id"):
        ours = waiting.filter(id=delivery.pk, attempts=delivery.attempts, leased_until__lte=now())
        lease_end = now() + int(settings.LEASE_SECONDS)
        if not ours.update(attempts=F("attempts") + 1, leased_until=lease_end):
            continue
        row = Delivery.objects.filter(id=delivery.pk)
        try:
            # All of its files may have been suppressed while it waited.
            if AlertDigest.objects.filter(id=delivery.digest_id, total__gt=0).exists():
                (_mail if delivery.channel == Delivery.Channel.EMAIL else _post)(delivery)
        except Error:
            raise
        except Exception as error:
            # smtplib alone raises several kinds, and none may stop the worker.
            problem = printable(str(error))[:500]
            pause = min(
                settings.ALERT_SECONDS * 2 ** min(delivery.attempts, 20), _LONGEST_PAUSE_SECONDS
            )
            row.update(due=now() + int(pause), leased_until=0, problem=problem)
            name = delivery.digest.saved_search.name
            log(f"The {delivery.channel} for {name} failed, and will be tried again: {problem}")
        else:
            row.update(due=None, problem="")


def _link(digest: AlertDigest) -> str:
    return settings.SITE_URL + digest.get_absolute_url()


def _mail(delivery: Delivery) -> None:
    digest = delivery.digest
    saved, records = digest.saved_search, records_of(digest, 0, RECORDS_SENT).records
    news = f"{counted(digest.total, 'new match', 'new matches')} for {printable(saved.name)}"
    lines = [f"{news}:", "", *(str(record.url) for record in records)]
    if digest.total > len(records):
        lines.append(f"and {digest.total - len(records):,} more")
    lines += ["", f"See them all, or stop these messages: {_link(digest)}", ""]
    # With the same id each time, a mailbox can drop one that a crash made us repeat.
    headers = {"Message-ID": f"<{digest.created}.{delivery.pk}@filesearch.invalid>"}
    subject = f"[File Search Engine] {news}"
    EmailMessage(subject, "\n".join(lines), to=[saved.email], headers=headers).send()


def _post(delivery: Delivery) -> None:
    digest = delivery.digest
    saved, records = digest.saved_search, records_of(digest, 0, RECORDS_SENT).records
    body = to_json(
        {
            "id": digest.pk,
            "created": format_iso(digest.created),
            "search": {"id": saved.pk, "name": saved.name},
            "url": _link(digest),
            "count": digest.total,
            "results": [record.as_dict() for record in records],
        }
    ).encode()
    signature = hmac.digest(saved.webhook_secret.encode(), body, "sha256").hex()
    headers = {"Content-Type": "application/json", "X-Filesearch-Signature": f"sha256={signature}"}

    async def post() -> None:
        async with (
            Client(ConnectionOptions(private_networks=settings.ALLOW_NETWORKS)) as client,
            client.open(
                parse_given_url(saved.webhook_url),
                lambda source, target: False,
                method="POST",
                headers=headers,
                body=body,
                seconds=_WEBHOOK_SECONDS,
            ) as response,
        ):
            if not 200 <= response.status < 300:
                raise FetchError(f"the server answered {response.status}")

    asyncio.run(post())
