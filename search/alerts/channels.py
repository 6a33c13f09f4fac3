"""Sending one digest by email or to a webhook."""

import asyncio
import hmac
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import EmailMessage

from search.alerts.digests import records_of
from search.db.common import release_connection
from search.http.client import Client
from search.http.options import ConnectionOptions
from search.http.responses import FetchError
from search.models import AlertDigest, Delivery, SavedSearch
from search.output import to_json
from search.values.text import counted, printable
from search.values.times import format_iso
from search.values.urls import parse_given_url

RECORDS_SENT = 100
_WEBHOOK_SECONDS = 30


class MessageRefused(Exception):
    """The server will never take this message, so it is not sent again."""


class AddressRefused(MessageRefused):
    """The server will never take any message for this address."""


class AskedToWait(Exception):
    """The server answered with `Retry-After`."""

    def __init__(self, status: int, seconds: float) -> None:
        super().__init__(f"the server answered {status}, and asked us to wait")
        self.seconds = seconds


def send_email(delivery: Delivery) -> None:
    digest = delivery.digest
    saved, records = digest.saved_search, records_of(digest, 0, RECORDS_SENT).records
    news = f"{counted(digest.total, 'new match', 'new matches')} for {printable(saved.name)}"
    lines = [f"{news}:", "", *(str(record.url) for record in records)]
    if digest.total > len(records):
        lines.append(f"and {digest.total - len(records):,} more")
    lines += ["", f"See them all, or stop these messages: {_link(digest)}"]
    # With the same id each time, a mailbox can drop one that a crash made us repeat.
    headers = {"Message-ID": f"<{digest.created}.{delivery.pk}@filesearch.invalid>"}
    _mail(saved.email, news, lines, headers)


def send_stop_notice(saved: SavedSearch, address: str) -> None:
    lines = [
        *saved.stop_notices,
        "",
        f"New matches are still listed, and you can send them again, at {_link(saved)}",
    ]
    _mail(address, f"Alerts have stopped for {printable(saved.name)}", lines, {})


def _mail(address: str, subject: str, lines: list[str], headers: dict[str, str]) -> None:
    body = "".join(f"{line}\n" for line in lines)
    release_connection()
    try:
        EmailMessage(f"[File Search Engine] {subject}", body, to=[address], headers=headers).send()
    except SMTPRecipientsRefused as error:
        [(code, text)] = error.recipients.values()
        kind = AddressRefused if code >= 500 else FetchError
        raise kind(f"the mail server refused the address ({_smtp_reply(code, text)})") from None
    except SMTPResponseException as error:
        kind_of_reply = MessageRefused if error.smtp_code >= 500 else FetchError
        reply = _smtp_reply(error.smtp_code, error.smtp_error)
        raise kind_of_reply(f"the mail server refused the message ({reply})") from None


def _smtp_reply(code: int, text: bytes | str) -> str:
    return f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"


def send_webhook(delivery: Delivery) -> None:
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
    release_connection()
    asyncio.run(_post(saved.webhook_url, headers, body))


async def _post(url: str, headers: dict[str, str], body: bytes) -> None:
    # The queue does the waiting between attempts, so that no thread is held for it.
    options = ConnectionOptions(private_networks=settings.ALLOW_NETWORKS, attempts=1)
    async with (
        Client(options) as client,
        client.open(
            parse_given_url(url),
            lambda source, target: False,
            method="POST",
            headers=headers,
            body=body,
            seconds=_WEBHOOK_SECONDS,
        ) as response,
    ):
        status, wait_seconds = response.status, response.retry_after_seconds
    if status == 410:
        raise AddressRefused("the server says that this address no longer exists (410 Gone)")
    if not 200 <= status < 300:
        if wait_seconds is not None:
            raise AskedToWait(status, wait_seconds)
        raise FetchError(f"the server answered {status}")


def _link(page: AlertDigest | SavedSearch) -> str:
    return settings.SITE_URL + page.get_absolute_url()
