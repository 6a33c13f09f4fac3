"""What a digest of findings holds, who gets it, and when."""

import hmac
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.utils.timezone import localdate

from search.models import Delivery, Finding, FindingDigest, Owner, Scan, Target
from search.owners import digests
from search.values.times import now
from tests.support.findings import decide, tracked
from tests.support.index import BASE, hashes, run, store
from tests.support.monitoring import add_target
from tests.support.owners import ESTATE, OWNERS, make_due, send_digests, write
from tests.support.pages import get, text
from tests.support.servers import page

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.searches]


def watch(path, owner, days=99):
    """Add a target that no worker scans."""
    until = localdate() + timedelta(days=days)
    return add_target(BASE + path, owner=owner, authorised_until=until, is_sample=True)


def fail(target):
    scan = Scan.objects.create(
        url=target.url,
        host_name=target.host_name,
        target=target,
        started=now(),
        updated=now(),
        outcome="failed",
        problems=[f"{target.url}: missed: cannot connect"],
    )
    Target.objects.filter(pk=target.pk).update(last_scan=scan)


def put(*paths):
    store(*({"url": path, "size": 9, **hashes(path)} for path in paths))


def remove(*paths):
    store(*({"url": path, "status": "gone"} for path in paths))


def hide(client, path):
    answer = client.post("/admin/search/suppression/add/", {"target": BASE + path, "reason": "x"})
    assert answer.status_code == 302, answer.context["errors"]


@pytest.fixture
def web(admin_client):
    watch("/web/", "Web team")
    return write(admin_client, "post", OWNERS, name="Web team", email="web@example.org")


@pytest.fixture
def news(mailoutbox):
    """Send the digests. Return each one's headings, with the last part of the URLs under them."""

    def send():
        mailoutbox.clear()
        send_digests()
        found = {}
        for mail in mailoutbox:
            sections = [part.splitlines() for part in mail.body.split("\n\n")[1:-1]]
            found[mail.to[0].partition("@")[0]] = {
                heading: [line.partition(BASE)[2].split()[0] for line in lines if BASE in line]
                for heading, *lines in sections
            }
        assert len(found) == len(mailoutbox)
        return found

    return send


def test_each_change_is_told_once(web, news, mailoutbox):
    assert (news(), FindingDigest.objects.count()) == ({}, 0)
    put("/web/a.sql", "/web/id_rsa")
    assert news() == {"web": {"New: 1 critical, 1 high": ["/web/id_rsa", "/web/a.sql"]}}
    assert mailoutbox[0].subject == "[File Search Engine] Digest for Web team (2 new)"
    due = tracked(rule="database-dump")[0]["due"][:10]
    assert f"high, Database or dump: {BASE}/web/a.sql (due {due})" in mailoutbox[0].body
    assert news() == {}
    remove("/web/a.sql", "/web/id_rsa")
    assert news()["web"] == {
        "Removed, with credentials still to change: 1 critical": ["/web/id_rsa"],
        "Fixed: 1 high": ["/web/a.sql"],
    }
    put("/web/a.sql")
    assert news() == {"web": {"Reopened: 1 high": ["/web/a.sql"]}}
    assert news() == {}


def test_finding_that_changed_twice_is_told_as_it_stands(web, news, admin_client):
    put("/web/brief.sql", "/web/back.sql", "/web/harmless.sql")
    remove("/web/brief.sql", "/web/back.sql")
    put("/web/back.sql")
    decide(admin_client, "dismiss", [tracked(q="harmless")[0]["id"]], reason="Public")
    assert news()["web"] == {"New: 1 high": ["/web/back.sql"], "Fixed: 1 high": ["/web/brief.sql"]}
    decide(admin_client, "comment", reason="No news")
    assert news() == {}


def test_first_digest_has_all_that_is_open_and_no_old_fix(admin_client, news):
    put("/open.sql", "/fixed.sql")
    remove("/fixed.sql")
    write(admin_client, "patch", ESTATE, email="estate@example.org")
    assert news() == {"estate": {"New: 1 high": ["/open.sql"]}}


def test_owner_gets_only_their_own_and_the_estate_gets_all(web, news, admin_client, mailoutbox):
    fail(watch("/web/shop/", "Shop", days=3))
    write(admin_client, "post", OWNERS, name="Shop", email="shop@example.org")
    write(admin_client, "patch", ESTATE, email="estate@example.org")
    put("/web/a.sql", "/web/shop/b.sql", "/c.sql")
    targets = {
        "Targets that could not be scanned: 1": ["/web/shop/"],
        "Authorisations that are ending: 1": ["/web/shop/"],
    }
    assert news() == {
        "web": {"New: 1 high": ["/web/a.sql"]},
        "shop": {"New: 1 high": ["/web/shop/b.sql"], **targets},
        "estate": {"New: 3 high": ["/web/a.sql", "/web/shop/b.sql", "/c.sql"], **targets},
    }
    [estate] = (mail.body for mail in mailoutbox if mail.to == ["estate@example.org"])
    assert ("(cannot connect) [Shop]" in estate, "[no owner]" in estate) == (True, True)
    decide(admin_client, "assign", [tracked(q="c.sql")[0]["id"]], owner="Web team")
    assert news() == {"web": {"New: 1 high": ["/c.sql"]}, "shop": targets, "estate": targets}


def test_overdue_is_repeated_until_it_is_dealt_with(web, news, admin_client):
    put("/web/a.sql")
    news()
    Finding.objects.update(due=now() - 1)
    assert news() == news() == {"web": {"Overdue: 1 high": ["/web/a.sql"]}}
    decide(admin_client, "accept", reason="Known", until=str(localdate() + timedelta(days=9)))
    assert news() == {}


def test_authorisation_is_mentioned_for_two_weeks_around_its_end(web, news, mailoutbox):
    for days in (-15, -1, 14, 15):
        watch(f"/{days}/", "Web team", days)
    assert news() == {"web": {"Authorisations that are ending: 2": ["/-1/", "/14/"]}}
    assert "/-1/ (not scanned since it ended on 20" in mailoutbox[0].body


def test_suppressed_file_is_news_only_once_that_is_lifted(web, news, admin_client):
    put("/web/a.sql")
    fail(watch("/web/sub/", "Web team", days=1))
    hide(admin_client, "/web/")
    assert news() == {}
    assert run("suppress", f"{BASE}/web/", "--lift").status == 0
    assert news()["web"]["New: 1 high"] == ["/web/a.sql"]


@pytest.mark.parametrize("change", ["suppress", "assign"])
def test_what_is_taken_away_while_a_digest_waits_is_not_sent(
    web, admin_client, client, receiver, mailoutbox, change
):
    receiver.routes = {"/hook": page(""), "/chat": page("")}
    urls = {"webhook_url": f"{receiver.url}/hook", "chat_url": f"{receiver.url}/chat"}
    write(admin_client, "post", OWNERS, name="Web team", chat_service="slack", **urls)
    Owner.named("Shop")

    def take_away(name):
        make_due()
        digests.send_if_due(Owner.named("Web team"))
        if change == "suppress":
            hide(admin_client, f"/web/{name}")
        else:
            decide(admin_client, "assign", [tracked(q=name)[0]["id"]], owner="Shop")
        run("worker", "--once")

    put("/web/kept.sql", "/web/private.sql")
    take_away("private.sql")
    shown = text(get(client, FindingDigest.objects.get().get_absolute_url()))
    sent = [shown, mailoutbox[0].body, *(request.body.decode() for request in receiver.requests)]
    assert [("kept" in each, "private" in each) for each in sent] == [(True, False)] * 4
    assert mailoutbox[0].subject.endswith("(1 new)")

    put("/web/only.sql")
    take_away("only.sql")
    assert (len(mailoutbox), len(receiver.requests)) == (1, 2)
    assert "Nothing was left to send" in text(get(admin_client, f"/digests/owner/{web['id']}"))


def test_crash_while_making_a_digest_loses_and_doubles_nothing(web, news, monkeypatch, settings):
    settings.LEASE_SECONDS = 0
    put("/web/a.sql")
    queue_deliveries = digests.queue_deliveries

    def crash(digest):
        queue_deliveries(digest)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(digests, "queue_deliveries", crash)
        with pytest.raises(KeyboardInterrupt):
            send_digests()
    assert (Delivery.objects.count(), Owner.objects.get().next_digest <= now()) == (0, True)
    assert news() == {"web": {"New: 1 high": ["/web/a.sql"]}}


def test_digest_is_made_once_for_each_time_that_it_is_due(web):
    put("/web/a.sql")
    Finding.objects.update(due=0)
    run("worker", "--once")
    assert FindingDigest.objects.count() == 0
    make_due()
    seen_by_two_workers = Owner.objects.get()
    for _ in range(2):
        digests.send_if_due(seen_by_two_workers)
    assert FindingDigest.objects.count() == 1


def test_webhook_is_signed_and_has_every_section(web, admin_client, receiver):
    receiver.routes = {"/hook": page("")}
    write(admin_client, "post", OWNERS, name="Web team", webhook_url=f"{receiver.url}/hook")
    fail(watch("/web/sub/", "Web team", days=0))
    put("/web/a.sql")
    send_digests()
    [request] = receiver.requests
    signature = hmac.digest(web["webhook_secret"].encode(), request.body, "sha256").hex()
    assert request.headers["X-Filesearch-Signature"] == f"sha256={signature}"
    body = json.loads(request.body)
    severities = {"critical": 0, "high": 1, "medium": 0, "low": 0}
    assert body["new"] == {"count": 1, "severities": severities, "results": tracked()}
    assert (body["owner"], body["fixed"]["count"]) == ("Web team", 0)
    assert body["failing_targets"]["results"][0]["cause"] == "cannot connect"
    assert body["ending_authorisations"]["results"][0]["authorised_until"] == str(localdate())


def test_long_digest_counts_the_rest_and_its_page_has_them_all(web, mailoutbox, client):
    put(*(f"/web/{number}.sql" for number in range(103)))
    send_digests()
    path = FindingDigest.objects.get().get_absolute_url()
    assert (mailoutbox[0].body.count(BASE), "and 3 more" in mailoutbox[0].body) == (100, True)
    assert "All 103" in text(get(client, path))
    assert text(get(client, path, section="new", page=3)).count(BASE) == 3


def test_refused_address_stops_and_a_new_one_gets_what_was_missed(web, admin_client, receiver):
    receiver.routes = {"/old": page("", 410), "/new": page("")}
    write(admin_client, "post", OWNERS, name="Web team", webhook_url=f"{receiver.url}/old")
    put("/web/a.sql")
    send_digests()
    assert "410 Gone" in admin_client.get(OWNERS).json()[0]["problems"][0]
    assert "Not delivered" in text(get(admin_client, "/admin/search/owner/"))
    saved = write(admin_client, "post", OWNERS, name="Web team", webhook_url=f"{receiver.url}/new")
    run("worker", "--once")
    assert (saved["problems"], receiver.paths("POST")) == ([], ["/new", "/old"])


def test_digest_can_be_sent_now_even_when_turned_off(web, admin_client, mailoutbox):
    write(admin_client, "post", OWNERS, name="Web team", schedule="off")
    put("/web/a.sql")
    send_digests()
    assert mailoutbox == []
    write(admin_client, "post", f"{OWNERS}/{web['id']}/send", 202)
    run("worker", "--once")
    assert (len(mailoutbox), Owner.objects.get().next_digest) == (1, None)


@pytest.mark.once
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"schedule": "daily", "hour": 9}, "2025-01-01T09:00:00Z"),
        ({"schedule": "daily", "hour": 8}, "2025-01-02T08:00:00Z"),
        ({"weekday": "wednesday", "hour": 9}, "2025-01-01T09:00:00Z"),
        ({"weekday": "wednesday", "hour": 0}, "2025-01-08T00:00:00Z"),
        ({}, "2025-01-06T08:00:00Z"),
        ({"schedule": "off"}, None),
        ({"email": None}, None),
    ],
)
def test_schedule(admin_client, monkeypatch, fields, expected):
    wednesday = int(datetime(2025, 1, 1, 8, tzinfo=UTC).timestamp())
    monkeypatch.setattr("search.models.alerts.now", lambda: wednesday)
    write(admin_client, "patch", ESTATE, email="estate@example.org")
    assert write(admin_client, "patch", ESTATE, **fields)["next_digest"] == expected


def test_pruning_keeps_a_waiting_digest_and_repeats_no_news(web, news):
    put("/web/sent.sql")
    news()
    put("/web/waiting.sql")
    make_due()
    digests.send_if_due(Owner.objects.get())
    FindingDigest.objects.update(created=0)
    assert (run("prune", "--days", "1").status, FindingDigest.objects.count()) == (0, 1)
    assert news() == {"web": {"New: 1 high": ["/web/waiting.sql"]}}
