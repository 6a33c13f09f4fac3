"""Alerts keep their interval whatever else hangs, and stop where a server says so."""

import ipaddress
import threading
import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from django.utils import timezone

from search.jobs import queue
from search.models import Delivery, Job, SavedSearch, Scan
from tests.support.index import run, store
from tests.support.mail import MailServer
from tests.support.monitoring import add_target
from tests.support.pages import get, text
from tests.support.programs import wait_until
from tests.support.servers import Reply, file, listing, page
from tests.support.workers import worker_thread

pytestmark = pytest.mark.django_db


@pytest.fixture
def save(admin_user, settings):
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    return lambda **channels: SavedSearch.objects.create(
        user=admin_user, name="Dumps", parameters="q=extension%3Asql", **channels
    )


@pytest.fixture
def mail(settings):
    with MailServer() as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        yield server


def alert(name):
    store(f"/{name}.sql")
    return run("worker", "--once").err


def states():
    return list(Delivery.objects.order_by("id").values_list("state", flat=True))


@pytest.mark.django_db(transaction=True)
def test_hanging_scans_and_webhooks_hold_up_no_other(save, server, settings, mailoutbox):
    settings.ALERT_SECONDS, released = 1, threading.Event()

    def hang(request):
        released.wait(60)

    server.routes = {"/slow/": listing("a"), "/slow/a": hang, "/good": page("")}
    server.routes |= {"/quick/": listing("a.sql"), "/quick/a.sql": file(b"a")}
    for number in range(5):
        server.routes[f"/hangs{number}"] = hang
        save(webhook_url=f"{server.url}/hangs{number}")
    save(webhook_url=f"{server.url}/good", email="analyst@example.org")
    add_target(f"{server.url}/slow/")
    with worker_thread():
        try:
            wait_until(lambda: "/slow/a" in server.paths())
            store("/first.sql")
            wait_until(lambda: len(server.paths("POST")) == 6)
            add_target(f"{server.url}/quick/")
            wait_until(lambda: server.paths("POST").count("/good") == len(mailoutbox) == 2)
            wait_until(Scan.objects.filter(outcome="complete").exists)
            assert Scan.objects.order_by("id").first().outcome == "running"
            assert not Delivery.objects.exclude(problem="").exists()
        finally:
            released.set()


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("is_date", [False, True])
def test_retry_after_pauses_all_that_goes_to_that_webhook(save, server, status, is_date):
    save(webhook_url=f"{server.url}/busy")
    save(webhook_url=f"{server.url}/good")
    header = formatdate(time.time() + 900, usegmt=True) if is_date else "900"
    server.routes = {"/busy": Reply(b"", status, {"Retry-After": header}), "/good": page("")}
    assert "asked us to wait" in alert("a")
    alert("b")
    assert server.paths("POST") == ["/busy", "/good", "/good"]
    paused = Job.objects.filter(pauses_group=True)
    assert paused.get().run_after > timezone.now() + timedelta(seconds=600)
    server.routes["/busy"] = page("")
    paused.update(run_after=queue.in_seconds(-1))
    run("worker", "--once")
    assert states() == ["sent"] * 4


def test_gone_webhook_stops_until_its_owner_sends_again(save, server, admin_client, mailoutbox):
    saved = save(webhook_url=f"{server.url}/hook")
    server.routes = {"/hook": page("", 410)}
    assert "is not tried again" in alert("a")
    alert("b")
    assert (server.paths("POST"), states()) == (["/hook"], ["refused"] * 2)
    told = "Alerts by webhook have stopped, because the server says that this address no longer"
    [notice] = mailoutbox
    assert (notice.to, told in notice.body) == (["admin@example.com"], True)
    assert told in text(get(admin_client, saved.get_absolute_url()))
    assert "alerts stopped" in text(get(admin_client, "/saved/"))
    assert told in admin_client.get("/api/v1/saved-searches").json()[0]["problem"]

    server.routes = {"/hook": page("")}
    assert admin_client.post(f"/api/v1/saved-searches/{saved.pk}/send-again").status_code == 204
    alert("c")
    assert states() == ["sent"] * 3
    assert admin_client.get("/api/v1/saved-searches").json()[0]["problem"] == ""


def test_only_the_owner_can_send_again(save, member):
    path = f"/saved/{save(email='analyst@example.org').pk}/send-again"
    assert member("analyst").post(path).status_code == 404


def test_refused_address_stops_and_the_account_is_told(save, mail, admin_client):
    saved = save(email="left@example.org")
    mail.replies = {"left@example.org": "550 <b>No such user"}
    alert("a")
    alert("b")
    assert (mail.asked, states()) == (["left@example.org", "admin@example.com"], ["refused"] * 2)
    assert "Alerts have stopped for Dumps" in mail.received[0][1]
    shown = text(get(admin_client, saved.get_absolute_url()))
    assert "refused the address (550 <b>No such user). 2 alerts have not been sent" in shown


def test_refused_message_is_not_sent_again_but_the_next_one_is(save, mail, admin_client):
    saved = save(email="analyst@example.org")
    mail.replies = {"DATA": "552 Too large"}
    alert("a")
    mail.replies = {}
    alert("b")
    assert (states(), len(mail.asked)) == (["refused", "sent"], 2)
    assert "not delivered" in text(get(admin_client, "/saved/"))
    admin_client.post(f"/saved/{saved.pk}/send-again")
    run("worker", "--once")
    assert states() == ["sent"] * 2


@pytest.mark.parametrize("step", ["analyst@example.org", "DATA"])
def test_temporary_refusal_is_tried_again(save, mail, admin_client, step):
    saved = save(email="analyst@example.org")
    mail.replies = {step: "451 Try later"}
    assert "will be tried again" in alert("a")
    assert "Try later). Next try at 20" in text(get(admin_client, saved.get_absolute_url()))
    mail.replies = {}
    run("worker", "--once")
    assert (states(), len(mail.received)) == (["sent"], 1)
