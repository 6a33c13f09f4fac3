"""A target is closed only on proof."""

import gzip

import pytest

from search.crawl.database import RECHECK_GONE_FOR_SECONDS
from search.models import Host, ListedDirectory, Scan, Target
from search.store.deleting import delete_hosts
from search.store.outbox import drain_outbox
from search.values.times import DAY_SECONDS, now
from tests.support.index import found, names, run, store
from tests.support.monitoring import add_target, standing
from tests.support.pages import get, text
from tests.support.servers import file, listing, page, redirect

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.cases_once]

MISSING, DENIED, WELCOME = page("", 404), page("", 403), page("<h1>Welcome</h1>")
DELETED = {"/pub/a.sql": MISSING, "/pub/sub/b.sql": MISSING}


@pytest.mark.parametrize("top", [DENIED, MISSING, WELCOME, listing(), redirect("/")])
def test_scan_returns_to_a_directory_that_nothing_links_any_more(scan, top):
    scan()
    rotated = {"/pub/": top, "/pub/sub/": listing("c.sql"), "/pub/sub/c.sql": file(b"c")}
    assert scan(DELETED | rotated) == ("exposing", ["added c.sql", "gone a.sql", "gone b.sql"])
    assert names("unlisted:true") == []


def test_scan_returns_to_an_empty_directory_below_a_closed_one(scan):
    scan({"/pub/": listing("sub/"), "/pub/sub/": listing("deep/"), "/pub/sub/deep/": listing()})
    assert scan({"/pub/": DENIED, "/pub/sub/": DENIED})[0] == "closed"
    filled = {"/pub/sub/deep/": listing("new/"), "/pub/sub/deep/new/": listing("c.sql")}
    assert scan(filled | {"/pub/sub/deep/new/c.sql": file(b"c")}) == ("exposing", ["added c.sql"])


def test_scan_returns_to_a_directory_of_a_script(scan):
    def folder(links):
        return page(f"<title>Index of /pub/</title>{links}")

    scan({"/pub/": folder('<a href="?dir=d">d</a>'), "/pub/?dir=d": folder("")})
    changes = {"/pub/?dir=d": folder('<a href="d/c.sql">c.sql</a>'), "/pub/d/c.sql": file(b"c")}
    assert scan(changes | {"/pub/": WELCOME}) == ("exposing", ["added c.sql"])


@pytest.mark.parametrize("option", [{"exclusions": "sub"}, {"max_depth": 0}])
def test_directory_that_is_now_out_of_bounds_is_not_returned_to(scan, server, option):
    scan()
    Target.objects.update(**option)
    assert scan(DELETED | {"/pub/": DENIED})[0] == "failing"
    assert not any("/sub/" in request.path for request in server.requests)


@pytest.mark.parametrize(("answer", "is_asked"), [(MISSING, False), (DENIED, True)])
def test_only_a_directory_that_is_long_missing_is_given_up(scan, server, answer, is_asked):
    scan()
    scan(DELETED | {"/pub/": listing(), "/pub/sub/": answer})
    assert (Scan.objects.latest("id").outcome, "/pub/sub/" in server.paths()) == ("complete", True)
    long_ago = now() - RECHECK_GONE_FOR_SECONDS - DAY_SECONDS
    ListedDirectory.objects.exclude(missing_since=None).update(missing_since=long_ago)
    assert (scan()[0], "/pub/sub/" in server.paths()) == ("closed", is_asked)


@pytest.mark.parametrize("answer", [MISSING, DENIED, WELCOME])
def test_target_that_never_showed_a_listing_is_not_closed(scan, answer):
    assert [scan({"/pub/": answer})[0], scan()[0]] == ["no_listing"] * 2
    scan({"/pub/": listing()})
    assert scan({"/pub/": answer})[0] == "closed"


def test_target_is_not_closed_over_a_folder_that_never_showed_a_listing(scan, client):
    assert scan({"/pub/": listing("sub/"), "/pub/sub/": WELCOME})[0] == "no_listing"
    assert "1 of its directories has never shown a listing" in text(get(client, "/coverage"))


def test_state_follows_checks_between_scans(scan, check, client, target):
    scan()
    check(DELETED)
    assert standing(client, target)[0] == "closed"
    assert scan({"/pub/": DENIED, "/pub/sub/": DENIED})[0] == "closed"
    assert check({"/pub/a.sql": file(b"a")}) == {"a.sql": "reachable", "b.sql": "fixed"}
    assert standing(client, target)[0] == "exposing"
    assert "1 file in the index, where the last scan found 0" in text(get(client, "/coverage"))


def test_state_follows_a_check_after_an_outage(scan, check, client, target):
    scan()
    assert scan({"/pub/": page("", 502)})[0] == "failing"
    check()
    assert standing(client, target)[0] == "exposing"


def test_state_follows_imports_and_other_crawls_under_the_target_only(scan, client, target, server):
    scan({"/pub/": listing()})
    store(f"{server.url}/public/x", f"{server.url}/PUB/x", "http://127.0.0.1:1/pub/x")
    assert standing(client, target)[0] == "closed"
    run("crawl", f"{target.url}sub/")
    assert standing(client, target)[0] == "exposing"


def test_deleting_files_from_the_index_closes_nothing(scan, client, target):
    scan()
    delete_hosts(Host.objects.all())
    drain_outbox()
    assert standing(client, target)[0] == "exposing"


def test_named_paths_are_asked_for_on_every_scan_and_nothing_else_is(scan, server):
    Target.objects.update(also_paths=".env\r\n\r\n/pub/absent\ndenied\nno#1%2Fx")
    secret = {"/pub/": WELCOME, "/pub/.env": file(b"A=1"), "/pub/denied": DENIED}
    assert scan(secret) == ("exposing", ["added .env"])
    asked = ["/pub/", "/pub/.env", "/pub/absent", "/pub/denied", "/pub/no%231%2Fx"]
    assert sorted(set(server.paths())) == asked
    assert names("status:any") == names("hash:*") == [".env"]
    assert scan({"/pub/.env": MISSING}) == ("no_listing", ["gone .env"])
    assert scan({"/pub/absent": file(b"x")}) == ("exposing", ["added absent"])


@pytest.mark.parametrize("path", ["sub", "sub/"])
def test_named_directory_is_crawled(scan, path):
    Target.objects.update(also_paths=path)
    changes = {"/pub/": DENIED, "/pub/sub": redirect("/pub/sub/")}
    assert scan(changes) == ("exposing", ["added b.sql"])


def test_named_path_is_asked_for_when_the_listing_fails_and_counted_once_when_listed(scan):
    Target.objects.update(also_paths="a.sql")
    scan()
    assert (Scan.objects.get().exposed, names("unlisted:true")) == (2, [])
    assert scan({"/pub/": page("", 502)})[0] == "exposing"


def test_named_path_with_no_clear_answer_is_no_all_clear(scan):
    Target.objects.update(also_paths=".env")
    assert scan({"/pub/": listing(), "/pub/.env": page("", 502)})[0] == "failing"
    assert found() == []


def test_deletion_that_a_check_saw_first_is_in_the_next_scans_differences(scan, check):
    scan()
    check({"/pub/": listing("sub/"), "/pub/a.sql": MISSING})
    assert [scan()[1], scan()[1]] == [["gone a.sql"], []]


def test_change_that_a_crawl_or_an_import_saw_first_is_in_them_too(scan, target, server):
    scan()
    server.routes["/pub/a.sql"] = file(b"longer")
    run("crawl", target.url)
    assert scan()[1] == ["changed a.sql"]


def test_nested_targets_each_have_their_own_differences(scan, target, client):
    inner = add_target(f"{target.url}sub/")

    def both(changes=None):
        return scan(changes)[1], standing(client, inner)[1]

    assert both() == (["added a.sql", "added b.sql"], ["added b.sql"])
    assert both({"/pub/sub/b.sql": file(b"longer")}) == (["changed b.sql"],) * 2
    assert both({"/pub/sub/": listing()}) == (["unlisted b.sql"],) * 2
    assert both({"/pub/sub/b.sql": MISSING}) == (["gone b.sql"],) * 2
    assert both() == ([], [])


@pytest.mark.parametrize("was_hashed", [True, False])
@pytest.mark.parametrize("why", ["no hashing", "too large"])
def test_new_time_is_a_change_of_a_file_that_is_not_hashed(scan, settings, was_hashed, why):
    def version(hour):
        stamp = f"Tue, 05 Mar 2024 {hour}:07:13 GMT"
        row = ("a.sql", f"05-Mar-2024 {hour}:07  3")
        return {"/pub/": listing(row), "/pub/a.sql": file(b"%d!" % hour, Last_Modified=stamp)}

    if was_hashed:
        scan(version(14))
    if why == "too large":
        settings.MAX_HASH_BYTES = 1
    else:
        Target.objects.update(hashes=False)
    scan(version(14))
    assert (scan()[1], names("hash:*")) == ([], ["a.sql"] * was_hashed)
    assert (scan(version(15))[1], names("hash:*")) == (["changed a.sql"], [])
    assert scan()[1] == []


@pytest.mark.parametrize("answer", [page("", 502), WELCOME, DENIED])
def test_scan_returns_to_a_directory_that_was_linked_and_never_read(scan, answer):
    assert scan({"/pub/": listing("new/"), "/pub/new/": answer})[0] != "closed"
    assert scan({"/pub/": DENIED})[0] != "closed"
    opened = {"/pub/new/": listing("z.sql"), "/pub/new/z.sql": file(b"z")}
    assert scan(opened) == ("exposing", ["added z.sql"])


def test_directory_that_was_never_read_stops_counting_once_it_is_missing(scan):
    scan({"/pub/": listing("new/"), "/pub/new/": WELCOME})
    assert scan({"/pub/": listing(), "/pub/new/": MISSING})[0] == "closed"


def test_scan_returns_to_a_directory_that_was_below_the_chosen_depth(scan):
    Target.objects.update(max_depth=0)
    scan({"/pub/": listing("sub/")})
    Target.objects.update(max_depth=None)
    assert scan({"/pub/": DENIED}) == ("exposing", ["added b.sql"])


def test_file_that_has_become_a_directory_is_entered(scan):
    scan({"/pub/": listing("bak"), "/pub/bak": file(b"b")})
    folder = {"/pub/bak": redirect("/pub/bak/"), "/pub/bak/": listing("z.sql")}
    changes = folder | {"/pub/": DENIED, "/pub/bak/z.sql": file(b"z")}
    assert scan(changes) == ("exposing", ["added z.sql", "gone bak"])


@pytest.mark.parametrize(("answer", "state"), [(WELCOME, "no_listing"), (MISSING, "closed")])
def test_named_directory_that_shows_no_listing_was_not_looked_into(scan, answer, state):
    Target.objects.update(also_paths="hid/")
    assert scan({"/pub/": listing(), "/pub/hid/": answer})[0] == state


@pytest.mark.parametrize("top", [listing("a.sql"), DENIED])
def test_refusal_that_cannot_be_confirmed_closes_nothing(scan, top):
    scan({"/pub/": listing("a.sql")})
    assert scan({"/pub/": top, "/pub/a.sql": DENIED})[0] == "closed"
    assert scan({"/pub/a.sql": page("", 500)})[0] == "failing"


def test_file_that_is_sent_but_cannot_be_hashed_is_no_longer_refused(scan):
    scan({"/pub/": listing("s.key"), "/pub/s.key": DENIED})
    garbled = file(b"key", **{"Content-Encoding": "UTF-8"})
    assert scan({"/pub/s.key": garbled}) == ("exposing", ["added s.key"])


def test_import_does_not_close_what_a_scan_saw_served(scan, target, client, tmp_path):
    scan()
    (empty := tmp_path / "unmounted").mkdir()
    assert "2 gone" in run("ingest", empty, "--base-url", target.url, "--sync").out
    drain_outbox()
    assert standing(client, target)[0] == "exposing"


def test_imported_file_is_reported_gone_once(scan, target, rules, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / ".bash_history").write_text("ls")
    for changes in (["gone .bash_history"], []):
        run("ingest", root, "--base-url", target.url, "--sync")
        assert scan({"/pub/": listing()}) == ("closed", changes)


def test_page_that_answers_for_every_path_raises_no_alarm(scan, rules):
    scan({"/pub/": listing("id_rsa"), "/pub/id_rsa": file(b"key")})
    headers = {"Content-Type": "text/html", "Last-Modified": "Tue, 04 Mar 2025 14:39:00 GMT"}
    app = file(b"<!doctype html><div id=app></div>", **headers)
    Target.objects.update(also_paths=".git/config")
    changes = {"/pub/": listing(), "/pub/id_rsa": app, "/pub/.git/config": app}
    assert scan(changes) == ("failing", [])
    assert names("") == ["id_rsa"]


@pytest.mark.parametrize("top", [listing("a.sql"), DENIED])
def test_head_that_is_allowed_does_not_show_that_a_file_can_be_downloaded(scan, check, top):
    scan({"/pub/": listing("a.sql")})
    head_only = {"/pub/a.sql": lambda r: file(b"a") if r.command == "HEAD" else DENIED}
    assert check(head_only) == {"a.sql": "fixed"}
    assert scan({"/pub/": top})[0] == "closed"


def test_compressed_answer_is_not_hashed_as_a_file_with_gz_inside_its_name(scan):
    packed = file(gzip.compress(b"text" * 99), **{"Content-Encoding": "gzip"})
    scan({"/pub/": listing("a.gz.asc"), "/pub/a.gz.asc": packed})
    assert [row["sha256"] for row in found()] == [None]
