"""Mail goes through a server that demands TLS and a login."""

import secrets
import ssl

import pytest
from aiosmtpd.smtp import AuthResult

from filesearch.environment import mail_server
from search.alerts.channels import MessageRefused, NotDelivered, send_email
from search.alerts.messages import Message
from tests.support.mail import MailServer

pytestmark = [pytest.mark.django_db, pytest.mark.once]

SETTINGS = ("HOST", "PORT", "HOST_USER", "HOST_PASSWORD", "USE_TLS", "USE_SSL")


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
def test_mail_needs_a_trusted_certificate_and_the_right_password(
    scheme, tls, settings, monkeypatch
):
    (context, certificate), password = tls, secrets.token_hex(8)

    def check_login(server, session, envelope, mechanism, given):
        is_right = (given.login, given.password) == (b"a@b", f"{password}/".encode())
        return AuthResult(success=is_right, handled=False)

    def send(login):
        monkeypatch.setenv("URL", f"{scheme}://{login}@127.0.0.1:{mail.server_address[1]}")
        for name, value in zip(SETTINGS, mail_server("URL"), strict=True):
            setattr(settings, f"EMAIL_{name}", value)
        send_email("ada@example.org", Message("A title", [], "Open", "https://search.example/"))

    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    options = {"tls_context": context, "require_starttls": True}
    if scheme == "smtps":
        options = {"ssl_context": context, "auth_require_tls": False}
    with MailServer(authenticator=check_login, auth_required=True, **options) as mail:
        with pytest.raises(ssl.SSLCertVerificationError):
            send(f"a%40b:{password}%2F")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(NotDelivered, match="refused the login") as failure:
            send("a%40b:wrong")
        assert not isinstance(failure.value, MessageRefused), "it must be tried again"
        send(f"a%40b:{password}%2F")
    assert [recipient for recipient, _ in mail.received] == ["ada@example.org"]
