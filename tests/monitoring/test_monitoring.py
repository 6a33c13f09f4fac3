"""Targets, scans and coverage, against a scripted server on loopback."""

import signal
import subprocess
import sys
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from django.utils import timezone
from django.utils.timezone import localdate

from benchmarks.servers import free_port
from search.crawl import crawler
from search.models import Scan, Target
from search.monitoring.targets import ids_being_scanned
from tests.support.index import found, hashes, names, run, store
from tests.support.monitoring import add_target
from tests.support.pages import filenames, get, text
from tests.support.programs import ROOT, wait_until
from tests.support.servers import Reply, file, listing, page, redirect

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.cases_once]


def test_scan_records_what_was_added_changed_and_gone(scan, client):
    assert scan() == ("exposing", ["added a.sql", "added b.sql"])
    assert scan() == ("exposing", [])
    changes = {
        "/pub/": listing("a.sql", "c.sql"),
        "/pub/a.sql": file(b"longer"),
        "/pub/c.sql": file(b"c"),
        "/pub/sub/": page("", 404),
        "/pub/sub/b.sql": page("", 404),
    }
    assert scan(changes) == ("exposing", ["added c.sql", "changed a.sql", "gone b.sql"])
    path = Scan.objects.latest("id").get_absolute_url()
    assert text(get(client, path).find_class("tabs")[0]) == "Added 1Changed 1Gone 1Unlisted 0"
    assert filenames(get(client, path, kind="gone")) == ["b.sql"]
    assert "dot-files" in text(get(client, path))
    back = {"/pub/": listing("a.sql", "c.sql", "sub/"), "/pub/sub/": listing("b.sql")}
    assert scan(back | {"/pub/sub/b.sql": file(b"b")})[1] == ["added b.sql"]


@pytest.mark.parametrize("closed", [page("", 403), page("", 404), page("<h1>Welcome</h1>")])
def test_turning_the_listing_off_is_no_all_clear(scan, closed):
    scan()
    off = {"/pub/": closed, "/pub/sub/": closed}
    assert scan(off) == ("exposing", ["unlisted a.sql", "unlisted b.sql"])
    assert names("unlisted:true") == ["a.sql", "b.sql"]
    assert scan({"/pub/a.sql": file(b"edited")}) == ("exposing", ["changed a.sql"])
    assert scan({"/pub/a.sql": page("", 403)}) == ("exposing", ["gone a.sql"])
    assert scan({"/pub/sub/b.sql": page("", 410)}) == ("closed", ["gone b.sql"])
    assert names("") == []


def test_directory_that_now_redirects_to_the_top_has_its_files_checked(scan):
    scan()
    assert scan({"/pub/sub/": redirect("/pub/")}) == ("exposing", ["unlisted b.sql"])


@pytest.mark.searches
def test_file_that_is_listed_again_is_no_longer_unlisted(scan, server):
    scan()
    scan({"/pub/sub/": listing()})
    assert names("unlisted:true") == ["b.sql"]
    assert scan({"/pub/sub/": listing("b.sql")})[1] == names("unlisted:true") == []


@pytest.mark.parametrize(
    "outage",
    [
        page("", 500),
        Reply(b"", 503),
        lambda request: None,
        page("<h1>Down for maintenance</h1>"),
        redirect("/sign-in"),
    ],
    ids=["500", "503", "hangs up", "notice", "redirect"],
)
def test_outage_changes_nothing(scan, server, client, outage):
    scan()
    before = found()
    assert scan(dict.fromkeys(server.routes, outage)) == ("failing", [])
    assert found() == before
    assert "Could not look" in text(get(client, "/coverage"))


@pytest.mark.parametrize(
    "unseen",
    [
        {"/pub/sub/": page("", 500)},
        {"/pub/sub/": Reply(listing().body, 200, {"Content-Length": 9999})},
        {"/robots.txt": file(b"User-agent: *\nDisallow: /pub/sub/")},
    ],
    ids=["failed", "cut short", "robots"],
)
def test_files_under_an_unread_directory_are_not_asked_for(scan, server, unseen):
    scan()
    assert scan(unseen | {"/pub/sub/b.sql": page("", 404)}) == ("exposing", [])
    assert not any("b.sql" in request.path for request in server.requests)


@pytest.mark.parametrize("option", [{"max_depth": 0}, {"exclusions": "sub"}, {"max_files": 0}])
def test_what_a_scan_chose_not_to_see_is_not_gone(scan, option):
    scan()
    Target.objects.update(**option)
    assert scan({"/pub/sub/": listing(), "/pub/sub/b.sql": page("", 404)})[1] == []


def test_error_page_with_status_200_means_gone_where_the_listing_works(scan):
    scan()
    assert scan({"/pub/sub/": listing(), "/pub/sub/b.sql": page("<h1>Not found</h1>")})[1] == [
        "gone b.sql"
    ]


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (file(b"<p>hello", Content_Type="text/html"), "exposing"),
        (page("<h1>A script's output</h1>"), "failing"),
        (redirect("/store/db.sql"), "failing"),
    ],
    ids=["served as a page", "script", "redirect"],
)
def test_file_that_answers_as_it_always_did_is_not_gone(scan, reply, state):
    scan({"/pub/": listing(("db.sql", "2024-03-05 14:07  8")), "/pub/db.sql": reply})
    assert (scan({"/pub/": listing()})[0], names("")) == (state, ["db.sql"])


@pytest.mark.parametrize(
    ("answer", "state"),
    [
        (page(""), "closed"),
        (page("<h1>Welcome</h1>"), "closed"),
        (page("", 401), "closed"),
        (page("<h1>Down for maintenance</h1>"), "failing"),
        (page('<h1>Mine</h1><a href="a.sql">a.sql</a> <a href="b.sql">b.sql</a>'), "failing"),
        (file(b'{"files": [{"base": "db.sql"}]}', Content_Type="application/json"), "failing"),
        (Reply(b"", 403, {"CF-Mitigated": "challenge"}), "failing"),
    ],
)
def test_only_an_answer_that_is_understood_means_closed(scan, answer, state):
    scan({"/pub/": listing()})
    assert scan({"/pub/": answer})[0] == state


@pytest.mark.parametrize(
    "meddle",
    [
        lambda url: run("crawl", f"{url}?C=M;O=D"),
        lambda url: store({"url": f"{url}a.sql", **hashes("other")}),
        lambda url: store({"url": f"{url}a.sql", "last_seen": "2999-01-01"}),
    ],
    ids=["sorted page", "other hash", "future"],
)
def test_other_sources_do_not_hide_a_file_from_the_check(scan, server, target, meddle):
    scan({"/pub/": listing("a.sql"), "/pub/?C=M;O=D": listing("a.sql")})
    meddle(target.url)
    assert scan({"/pub/": page("", 403)})[0] == "exposing"


def test_target_is_not_closed_over_files_that_it_passed_over_or_may_not_ask_for(scan, target):
    Target.objects.update(exclusions="*.sql")
    assert scan()[0] == "failing"
    store(f"{target.url}notes.txt")
    assert scan({"/pub/": page("", 403), "/pub/sub/": page("", 403)})[0] == "failing"
    assert "1 file under it as present" in Scan.objects.latest("id").problems[-1]


def test_passing_refusal_of_everything_is_not_final(scan, server):
    scan()
    working = server.routes | {"/pub/": page("", 403)}
    assert scan(dict.fromkeys(working, page("", 403)))[0] == "closed"
    assert scan(working) == ("exposing", ["added a.sql", "added b.sql"])


def test_refusal_of_head_alone_is_not_believed(scan):
    scan()
    changes = {
        "/pub/sub/": listing(),
        "/pub/sub/b.sql": lambda r: page("", 403) if r.command == "HEAD" else file(b"b"),
    }
    assert scan(changes)[1] == ["unlisted b.sql"]


def test_imported_file_that_no_rule_matches_is_never_requested(scan, server, rules):
    store(f"{server.url}/pub/.hidden")
    scan(), scan()
    assert (names("hidden -unlisted:true"), "hidden" in str(server.requests)) == (
        [".hidden"],
        False,
    )


def test_password_comes_from_the_environment_and_a_rejected_one_changes_nothing(
    scan, server, monkeypatch
):
    Target.objects.update(username="me", password_variable="FILESEARCH_PASSWORD_A")
    assert (scan(), server.requests) == (("failing", []), [])
    assert "FILESEARCH_PASSWORD_A" in Scan.objects.get().cause
    monkeypatch.setenv("FILESEARCH_PASSWORD_A", "hunter2")
    scan()
    assert server.requests[-1].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert scan(dict.fromkeys(server.routes, page("", 401))) == ("failing", [])


def test_private_target_needs_its_network_allowed(scan, server, settings):
    settings.ALLOW_NETWORKS = []
    assert (scan(), server.requests) == (("failing", []), [])
    assert "FILESEARCH_ALLOW_NETWORKS" in Scan.objects.get().cause


def test_schedule_and_rehash_interval(target, server):
    run("worker", "--once"), run("worker", "--once")
    target.refresh_from_db()
    assert (Scan.objects.count(), target.due_at) == (1, target.scanned_at + timedelta(hours=24))

    server.routes["/pub/a.sql"] = file(b"A")
    for age, content in ((29, "a"), (31, "A")):
        Target.objects.update(
            due_at=timezone.now(), rehashed_at=timezone.now() - timedelta(days=age)
        )
        run("worker", "--once")
        assert found("a.sql")[0]["md5"] == hashes(content)["md5"]


def test_expired_and_sample_targets_never_run(target, server):
    for change in (
        {"is_sample": True},
        {"is_sample": False, "authorised_until": localdate() - timedelta(1)},
    ):
        Target.objects.update(is_requested=True, **change)
        run("worker", "--once")
    assert (server.requests, Scan.objects.count()) == ([], 0)


def test_scan_stops_when_its_authorisation_ends(target, server, monkeypatch):
    monkeypatch.setattr(crawler, "HEARTBEAT_SECONDS", 0.05)

    def withdraw(request):
        Target.objects.update(authorised_until=localdate() - timedelta(1))
        connections.close_all()
        request.rfile.read(1)

    server.routes["/pub/sub/"] = withdraw
    run("worker", "--once")
    assert Scan.objects.get().outcome == "interrupted"


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_stopped_workers_target_is_taken_up_without_hashing_again(
    target, server, process_env, stop
):
    good, server.routes["/pub/sub/b.sql"] = (
        server.routes["/pub/sub/b.sql"],
        lambda r: r.rfile.read(1) or None,
    )
    settings = {"FILESEARCH_ALLOW_NETWORKS": "127.0.0.1", "FILESEARCH_LEASE_SECONDS": "3"}
    worker = subprocess.Popen(
        [sys.executable, ROOT / "manage.py", "worker"], env=process_env | settings
    )
    try:
        wait_until(lambda: names("") == ["a.sql"])
        run("worker", "--once")
        assert (ids_being_scanned(), Scan.objects.count()) == ({target.pk}, 1)
    finally:
        worker.send_signal(stop)
        worker.wait()
    server.routes["/pub/sub/b.sql"] = good
    wait_until(lambda: run("worker", "--once") and Scan.objects.count() == 2)
    assert [scan.outcome for scan in Scan.objects.order_by("id")] == ["interrupted", "complete"]
    assert (names("hash:*"), server.paths().count("/pub/a.sql")) == (["a.sql", "b.sql"], 1)


def test_coverage_tells_the_states_apart(target, server, client):
    server.routes["/empty/"] = listing()
    add_target(f"{server.url}/empty/")
    add_target(f"{server.url}/pbu/")
    add_target(f"http://127.0.0.1:{free_port()}/")
    run("worker", "--once")
    add_target("http://new.example/")
    rows = [[text(cell) for cell in row] for row in get(client, "/coverage").xpath("//tbody/tr")]
    assert [row[0][2:] for row in rows] == [
        *("Exposing files", "Failing", "No listing", "Never scanned", "Closed")
    ]
    assert "Could not look: cannot connect" in rows[1][1]
    assert "never shown a listing (the server answered 404), so its files were not" in rows[2][1]
    assert "Looked, and found nothing" in rows[4][1]
    assert [text(badge) for badge in get(client, "/coverage").find_class("good")] == ["✓ Closed"]
    assert (rows[0][4], rows[0][5][:5]) == ("0 minutes ago", "in 23")
    assert len(get(client, "/coverage", state="closed").xpath("//tbody/tr")) == 1
    assert len(get(client, "/scans/", target=target.pk).xpath("//tbody/tr")) == 1
    assert client.get("/api/v1/scans", {"outcome": "failed"}).json()["count"] == 1


@pytest.mark.searches
def test_owner_finds_what_lies_under_their_targets():
    add_target("http://a.example/pub", owner="Größe GmbH")
    add_target("http://a.example:81/", owner="Other")
    store(
        "https://a.example/pub/x/1",
        "http://a.example/public/2",
        "http://a.example:81/pub/3",
        "/pub/4",
    )
    assert names("owner:GRÖSSE") == ["1"]
    assert (names("owner:=Other"), names("-owner:*")) == (["3"], ["2", "4"])


FORM = {"owner": "Web", "authorised_by": "Security", "authorised_until": "2999-01-01"}
FORM |= {"interval_hours": 24, "connections": 4}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"url": "http://A.example/pub"}, "a target already"),
        ({"url": "http://me:secret@b.example/"}, "Leave the password out"),
        ({"url": "ftp://b.example/"}, "neither http nor https"),
        ({"username": "me", "password_variable": "DATABASE_URL"}, "FILESEARCH_PASSWORD_"),
        ({"ca_certificate": "junk"}, "PEM"),
        ({"authorised_by": ""}, "required"),
        ({"url": "http://b.example/pub/", "also_paths": ".env\n../x"}, "line 2"),
        ({"also_paths": "http://c.example/.env"}, "is not under"),
        ({"also_paths": "*.sql"}, "wildcard"),
        ({"also_paths": "\n".join(map(str, range(101)))}, "limit of 100"),
    ],
)
def test_bad_target_is_refused(admin_client, values, message):
    add_target("http://a.example/pub/")
    response = admin_client.post(
        "/admin/search/target/add/", FORM | {"url": "http://b.example/"} | values
    )
    assert (message in response.content.decode(), Target.objects.count()) == (True, 1)


def test_scan_now_passes_over_an_expired_target(admin_client):
    chosen = [
        add_target("http://a.example/"),
        add_target("http://b.example/", authorised_until="2020-01-01"),
    ]
    data = {"action": "scan_now", "_selected_action": [target.pk for target in chosen]}
    assert (
        "has expired: 1 target"
        in admin_client.post("/admin/search/target/", data, follow=True).content.decode()
    )
    assert [str(target) for target in Target.objects.filter(is_requested=True)] == [
        "http://a.example/"
    ]


def test_many_targets_come_from_a_file_all_or_none(admin_client):
    def upload(content):
        data = FORM | {"file": SimpleUploadedFile("targets", content)}
        return admin_client.post(
            "/admin/search/target/add-many/", data, follow=True
        ).content.decode()

    assert "Line 2, url" in upload(b"http://a.example/\nnonsense\n")
    assert "needs a header" in upload(b"http://a.example/,Alice,Bob\n")
    assert "day first or month first" in upload(
        b"url,authorised_until\nhttp://a.example/,03/04/2027"
    )
    assert not Target.objects.exists()
    assert "Added 2 targets" in upload(
        b"http://a.example/\r\n\r\n# note\r\nhttp://b.example/x,y\r\n"
    )
    table = "URL;Owner;Authorized until\nhttp://a.example;;\nhttp://c.example/;Müller;31.12.2030\n"
    assert "left alone: 1 target" in upload(table.encode("utf-16"))
    assert [(t.url, t.owner, t.authorised_until.year) for t in Target.objects.order_by("url")] == [
        ("http://a.example/", "Web", 2999),
        ("http://b.example/x,y", "Web", 2999),
        ("http://c.example/", "Müller", 2030),
    ]
