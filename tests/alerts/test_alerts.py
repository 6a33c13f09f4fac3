import hmac
import ipaddress
import json

import pytest

from search.alerts import channels
from search.models import AlertDigest, Delivery, SavedSearch
from search.store.writer import Writer
from tests.support.index import day, found, hashes, record, run, store
from tests.support.servers import page

pytestmark = pytest.mark.django_db


@pytest.fixture
def save(admin_client):
    def post(q="extension:sql", **fields):
        search = {"name": "Dumps", "q": q, **fields}
        return admin_client.post("/api/v1/saved-searches", search, "application/json").json()

    return post


def test_only_what_newly_matches_is_sent_and_in_one_digest(save, mailoutbox):
    def news():
        mailoutbox.clear()
        run("worker", "--once")
        return [
            [line[26:] for line in mail.body.split() if "files.example" in line]
            for mail in mailoutbox
        ]

    store({"url": "/old.sql", **hashes("a")})
    save(email="analyst@example.org")
    assert news() == []
    store({"url": "/old.sql", **hashes("a")}, "/other.txt")
    assert news() == []
    store({"url": "/ancient.sql", "last_seen": day(1)}, {"url": "/old.sql", **hashes("b")})
    assert news() == [["ancient.sql", "old.sql"]]
    store({"url": "/old.sql", "status": "gone"})
    assert news() == []
    store("/old.sql")
    assert news() == [["old.sql"]]


def test_webhook_is_signed_guarded_and_tried_until_it_arrives(save, server, settings):
    allowed = settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    secret = save(webhook_url=f"{server.url}/hook")["webhook_secret"]
    settings.ALLOW_NETWORKS = []
    store("/a.sql")
    assert "FILESEARCH_ALLOW_NETWORKS" in run("worker", "--once").err
    assert server.requests == []
    settings.ALLOW_NETWORKS = allowed
    for status in (500, 200, 200):
        server.routes = {"/hook": page("", status)}
        run("worker", "--once")
    failed, arrived = server.requests
    signature = hmac.digest(secret.encode(), arrived.body, "sha256").hex()
    assert (failed.body, arrived.headers["X-Filesearch-Signature"]) == (
        arrived.body,
        f"sha256={signature}",
    )
    assert [row["filename"] for row in json.loads(arrived.body)["results"]] == ["a.sql"]


def test_crash_while_sending_loses_nothing(save, mailoutbox, monkeypatch, settings):
    settings.LEASE_SECONDS = 0
    save(email="analyst@example.org", name="Line\nbreak")
    store("/a.sql")

    def crash(*message):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(channels, "send_email", crash)
        with pytest.raises(KeyboardInterrupt):
            run("worker", "--once")
    run("worker", "--once")
    assert [mail.subject for mail in mailoutbox] == [
        "[File Search Engine] 1 new match for Line break"
    ]
    assert (AlertDigest.objects.count(), Delivery.objects.get().state) == (1, "sent")


def test_saved_search_is_its_owners_alone(save, client, admin_client, django_user_model):
    path = f"/saved/{save()['id']}"
    store("/a.sql")
    run("worker", "--once")
    assert "a.sql" in admin_client.get(path).content.decode()
    [digest] = admin_client.get(api := path.replace("saved", "api/v1/saved-searches")).json()
    assert admin_client.get(f"{api}/{digest['id']}").json()["results"][0]["filename"] == "a.sql"
    assert client.get(path).url.startswith("/login")
    client.force_login(django_user_model.objects.create_user("other"))
    assert (client.get(path).status_code, client.delete(api).status_code) == (404, 404)
    assert (admin_client.delete(api).status_code, AlertDigest.objects.count()) == (204, 0)


def test_search_that_cannot_be_kept_is_refused(save, monkeypatch):
    monkeypatch.setattr("search.alerts.evaluation.MAX_MATCHES_WHEN_SAVED", 1)
    store("/a.sql", "/b.sql")
    assert "limit of 1 matches" in save()["error"]
    assert "at most 100 characters" in save("c", name="\u0344" * 100)["error"]
    assert "Bad value for size" in save("size:x")["error"]
    assert "neither http nor https" in save("c", webhook_url="ftp://hook.example/")["error"]


def test_mail_that_cannot_be_encoded_does_not_stop_the_worker(save, monkeypatch):
    save(email="analyst@example.org")
    store("/a.sql")
    monkeypatch.setattr(channels, "send_email", lambda delivery: "é".encode("ascii"))
    assert "will be tried again" in run("worker", "--once").err


@pytest.mark.slow
def test_unfinished_import_alerts_at_once_but_not_for_its_stock_files(save):
    run("demo")
    [stock] = found("path:gunicorn/config.py host:example.org")
    saved = SavedSearch.objects.get(id=save("known:false extension:key")["id"])
    writer = Writer()
    writer.write([record({"url": "/test.key", "sha256": stock["sha256"]}), record("/mine.key")])
    run("worker", "--once")
    assert [digest.total for digest in saved.digests.all()] == [1]
    writer.finish()
    run("worker", "--once")
    assert [digest.total for digest in saved.digests.all()] == [1]
