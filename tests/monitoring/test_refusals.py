"""Only a URL's own answer says whether it is exposed."""

import os

import pytest

from search.models import AlertDigest, Observation, Target
from tests.support.index import BASE, found, names, run, store
from tests.support.pages import get, text
from tests.support.servers import file, listing, page

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.cases_once,
    pytest.mark.usefixtures("rules"),
]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root" / "sub").mkdir(parents=True)
    for path, content in {"a.sql": "a", "sub/b.sql": "b", ".bash_history": "ls"}.items():
        (tmp_path / "root" / path).write_text(content)
        os.utime(tmp_path / "root" / path, (0, 1754577553))
    return tmp_path / "root"


@pytest.mark.parametrize("status", [401, 403, 404, 410])
@pytest.mark.parametrize("hashes", [True, False])
def test_checked_fix_outlasts_scans_and_imports(
    scan, check, admin_client, target, root, status, hashes
):
    Target.objects.update(hashes=hashes)
    scan({"/pub/": listing(("a.sql", "07-Aug-2025 14:39  1"))})
    admin_client.post("/api/v1/saved-searches", {"name": "x", "q": "a.sql"}, "application/json")
    assert check({"/pub/a.sql": page("", status)}) == {"a.sql": "fixed"}
    assert [scan()[1], scan()] == [["refused a.sql"], ("closed", [])]
    assert "stay refused" in run("ingest", root, "--base-url", target.url).err
    run("worker", "--once")
    assert (names("a.sql"), names("refused:true"), AlertDigest.objects.count()) == (
        [],
        ["a.sql"],
        0,
    )
    assert check()["a.sql"] == "fixed"
    assert "added a.sql" in scan({"/pub/a.sql": file(b"a")})[1]
    assert (names("refused:true"), AlertDigest.objects.count()) == ([], 1)


@pytest.mark.searches
def test_file_that_has_only_ever_been_refused_raises_no_alarm(scan, client):
    changes = {"/pub/": listing("server.key", "a.sql"), "/pub/server.key": page("", 403)}
    assert scan(changes) == ("exposing", ["added a.sql", "refused server.key"])
    assert (names("refused:true"), names("refused:false")) == (["server.key"], ["a.sql"])
    assert names("severity:>=low") == names("-refused:true") == ["a.sql"]
    card = get(client, q="server.key").find_class("card")[0]
    assert (text(card.find_class("badge")[0]), card.find_class("findings")) == ("refused", [])
    assert "server.key" not in text(get(client, "/host/127.0.0.1/report"))
    assert scan({"/pub/server.key": file(b"key")})[1] == ["added server.key"]
    assert names("exposure:private-key") == ["server.key"]


@pytest.mark.searches
def test_file_that_is_gone_and_unlisted_is_not_refused(scan):
    scan()
    scan({"/pub/": listing("sub/"), "/pub/a.sql": page("", 403)})
    assert (names("status:gone"), names("refused:true")) == (["a.sql"], [])


@pytest.mark.parametrize(("status", "raised"), [(403, []), (404, ["a.sql"])])
def test_new_content_stays_denied_but_is_no_longer_missing(scan, target, root, status, raised):
    scan()
    scan({"/pub/": listing("sub/"), "/pub/a.sql": page("", status)})
    (root / "a.sql").write_text("written anew")
    run("ingest", root, "--base-url", target.url)
    assert names("a.sql exposure:*") == raised


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_refusal_survives_an_export(scan, tmp_path, form):
    scan({"/pub/a.sql": page("", 403)})
    before = found()
    (tmp_path / "export").write_text(run("search", "status:any", "--format", form).out)
    assert "0 new, 0 changed" in run("ingest", tmp_path / "export").out
    Observation.objects.all().delete()
    run("ingest", tmp_path / "export")
    assert (sorted(found(), key=str), names("refused:true")) == (sorted(before, key=str), ["a.sql"])


def test_scan_asks_for_imported_files_that_a_rule_raises(scan, server, target, root):
    run("ingest", root, "--base-url", target.url)
    assert "added .bash_history" in scan({"/pub/.bash_history": file(b"ls")})[1]
    assert scan({"/pub/.bash_history": page("", 404)})[1] == ["gone .bash_history"]


@pytest.mark.parametrize("top", [listing(), page("", 403), page("", 502)])
@pytest.mark.parametrize(("status", "kind"), [(404, "gone"), (403, "refused")])
def test_imported_file_that_never_answered_stops_being_raised(scan, target, top, status, kind):
    store(f"{target.url}home/.bash_history")
    changes = {"/pub/": top, "/pub/home/.bash_history": page("", status)}
    assert (scan(changes)[1], names("exposure:*")) == ([f"{kind} .bash_history"], [])
    assert scan({"/pub/home/.bash_history": file(b"ls")}) == ("exposing", ["added .bash_history"])


def test_plain_crawl_asks_for_no_imported_file(server, target):
    store(f"{target.url}.env")
    run("crawl", target.url)
    assert ".env" not in str(server.requests)


def test_server_that_keeps_failing_is_not_asked_for_every_import(scan, server, target):
    store(*(f"{target.url}{number}.sql" for number in range(60)))
    server.default = page("", 502)
    assert scan({"/pub/": server.default})[0] == "failing"
    assert (len(server.paths()) < 30, len(names("exposure:*"))) == (True, 60)


def test_sync_marks_as_gone_what_the_folder_lacks_and_nothing_else(root):
    others = ["/public/x", "/PUB/x", "http://files.example.org/pub/x", "/pub/a.sql?download"]
    store(*others, "/pub/sub/old.sql")
    arguments = ["ingest", root, "--base-url", f"{BASE}/pub", "--sync"]
    assert "1 gone (dry run" in run(*arguments, "--dry-run").out
    assert names("status:gone") == []
    assert run(*arguments) == (0, "3 new, 0 changed, 0 unchanged, 0 rejected, 1 gone\n", "")
    (root / ".bash_history").unlink()
    assert (run(*arguments).out[-7:], run(*arguments).out[-7:]) == ("1 gone\n", "0 gone\n")
    assert names("status:gone") == [".bash_history", "old.sql"]
    (root / ".bash_history").write_text("ls")
    run(*arguments)
    assert names("status:gone") == ["old.sql"]


def test_sync_leaves_what_it_could_not_look_at(root, monkeypatch):
    run("ingest", root, "--base-url", BASE)
    listdir = os.listdir

    def denied(path):
        if path.endswith(b"sub/"):
            raise PermissionError(13, "Permission denied")
        return listdir(path)

    with monkeypatch.context() as patch:
        patch.setattr("search.ingest.folder.os.listdir", denied)
        assert run("ingest", root, "--base-url", BASE, "--sync").status == 3
    ran = run("ingest", root / "mistyped", "--base-url", BASE, "--sync")
    assert (ran.status, "Nothing was marked as gone" in ran.err) == (1, True)
    assert run("ingest", root / "a.sql", "--base-url", BASE, "--sync").status == 2
    assert names("status:gone") == []
