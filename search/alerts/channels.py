"""Sending one message by email, to a webhook or to a chat service."""

import asyncio
import hmac
from smtplib import SMTPRecipientsRefused, SMTPResponseException
from typing import Any, NamedTuple

from django.conf import settings
from django.core.mail import EmailMessage

from search.alerts.chat import chat_payload
from search.alerts.messages import Message, Payload, Section, site_link
from search.db.common import release_connection
from search.http.client import Client
from search.http.options import ConnectionOptions
from search.http.responses import FetchError, OutOfBounds
from search.models.alerts import Channel, Recipient
from search.output import to_json
from search.values.text import decode, printable
from search.values.urls import parse_given_url

NO_ADDRESS = "There is no address to send to"
_DELIVERY_SECONDS = 30
_TEST_SECONDS = 10
_ANSWER_BYTES = 500
_SMTP_OK = 250
_SMTP_LOGIN_FAILED = (530, 534, 535, 538)


class Answer(NamedTuple):
    """A receiver's HTTP or SMTP status, and the start of what it said."""

    status: int
    body: str = ""


class NotDelivered(Exception):
    """The server answered, but did not take the message."""

    def __init__(self, cause: str, answer: Answer) -> None:
        super().__init__(cause)
        self.answer = answer


class MessageRefused(NotDelivered):
    """The server will never take this message, so it is not sent again."""


class AddressRefused(MessageRefused):
    """The server will never take any message for this address."""


class AskedToWait(NotDelivered):
    """The server answered with `Retry-After`."""

    def __init__(self, answer: Answer, seconds: float) -> None:
        super().__init__(f"the server answered {answer.status}, and asked us to wait", answer)
        self.seconds = seconds


class TestResult(NamedTuple):
    channel: str
    delivered: bool
    status: int | None
    body: str
    problem: str = ""


def cause_of(error: Exception) -> str:
    return printable(str(error) or type(error).__name__)[:500]


def send_email(address: str, message: Message, message_id: str = "") -> Answer:
    subject = f"[File Search Engine] {printable(message.title)}"
    headers = {"Message-ID": f"<{message_id}@filesearch.invalid>"} if message_id else {}
    release_connection()
    try:
        EmailMessage(subject, message.as_text(), to=[address], headers=headers).send()
    except SMTPRecipientsRefused as error:
        [(code, text)] = error.recipients.values()
        raise _smtp_refusal("address", AddressRefused, code, text) from None
    except SMTPResponseException as error:
        # A wrong setting says nothing about the message, which must go once that is corrected.
        if error.smtp_code in _SMTP_LOGIN_FAILED:
            raise _smtp_refusal("login", NotDelivered, error.smtp_code, error.smtp_error) from None
        raise _smtp_refusal("message", MessageRefused, error.smtp_code, error.smtp_error) from None
    # smtplib raises on any other reply, and does not keep the text of this one.
    return Answer(_SMTP_OK)


def _smtp_refusal(
    what: str, if_final: type[NotDelivered], code: int, text: bytes | str
) -> Exception:
    text = decode(text) if isinstance(text, bytes) else text
    answer = Answer(code, _as_text(text.encode(errors="replace")))
    kind = if_final if code >= 500 else NotDelivered
    return kind(f"the mail server refused the {what} ({code} {text})", answer)


def send_webhook(recipient: Recipient, payload: Payload, *, is_test: bool = False) -> Answer:
    body = to_json(payload).encode()
    signature = hmac.digest(recipient.webhook_secret.encode(), body, "sha256").hex()
    headers = {"X-Filesearch-Signature": f"sha256={signature}"}
    release_connection()
    return asyncio.run(_post(recipient.webhook_url, headers, body, is_test))


def send_chat(recipient: Recipient, message: Message, *, is_test: bool = False) -> Answer:
    body = to_json(chat_payload(recipient.chat_service, message)).encode()
    release_connection()
    return asyncio.run(_post(recipient.chat_url, {}, body, is_test))


async def _post(url: str, headers: dict[str, str], body: bytes, is_test: bool) -> Answer:
    # The queue does the waiting between attempts, so that no thread is held for it.
    options = ConnectionOptions(private_networks=settings.ALLOW_NETWORKS, attempts=1)
    status, wait_seconds, start = None, None, b""
    try:
        async with (
            Client(options) as client,
            client.open(
                parse_given_url(url),
                lambda source, target: False,
                method="POST",
                headers={"Content-Type": "application/json", **headers},
                body=body,
                seconds=_TEST_SECONDS if is_test else _DELIVERY_SECONDS,
            ) as response,
        ):
            status, wait_seconds = response.status, response.retry_after_seconds
            if is_test:
                async for chunk in response.decoded_chunks():
                    if len(start := start + chunk) > _ANSWER_BYTES:
                        break
    except OutOfBounds as redirect:
        # The path of a webhook's URL is often its password.
        origin = f"{redirect.target.scheme}://{redirect.target.authority}"
        raise FetchError(f"it redirects to {origin}, and no redirect is followed") from None
    except FetchError as error:
        if status is None:
            raise
        start += f"… ({error})".encode()
    answer = Answer(status, _as_text(start))
    if status == 410:
        cause = "the server says that this address no longer exists (410 Gone)"
        raise AddressRefused(cause, answer)
    if not 200 <= status < 300:
        if wait_seconds is not None:
            raise AskedToWait(answer, wait_seconds)
        raise NotDelivered(f"the server answered {status}", answer)
    return answer


def _as_text(body: bytes) -> str:
    lines = decode(body[:_ANSWER_BYTES]).splitlines()
    return "\n".join(map(printable, lines)) + "…" * (len(body) > _ANSWER_BYTES)


def send_test(recipient: Recipient, payload: Payload, user: Any) -> list[TestResult]:
    """Send a test message to each address now, and return what became of each.

    Only staff get the text of a 2xx answer, or any account could read files on a private network.
    """
    note = Section("This is a test", ["Real messages will arrive in the same way."], 1)
    link = site_link(recipient.deliveries_url)
    message = Message(f"Test message for {recipient}", [note], "Change these messages", link)
    senders = {
        Channel.EMAIL: lambda: send_email(recipient.email, message),
        Channel.WEBHOOK: lambda: send_webhook(recipient, payload | {"test": True}, is_test=True),
        Channel.CHAT: lambda: send_chat(recipient, message, is_test=True),
    }
    results = []
    for channel in recipient.addresses:
        try:
            status, body = senders[Channel(channel)]()
            results.append(TestResult(channel, True, status, body if user.is_staff else ""))
        except NotDelivered as error:
            results.append(TestResult(channel, False, *error.answer, cause_of(error)))
        except (FetchError, OSError, ValueError) as error:
            results.append(TestResult(channel, False, None, "", cause_of(error)))
    return results
