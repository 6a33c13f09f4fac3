import pytest

from search.models import Host
from search.store.deleting import delete_hosts
from tests.support.index import day, found, hashes, run, store

pytestmark = [pytest.mark.django_db, pytest.mark.searches]


def test_json_lines_give_an_empty_index_the_same_records(client, tmp_path):
    store(
        {"url": "/a%FF%0A", "last_seen": day(1), "size": "1KB", "country": "NL", **hashes("a")},
        {"url": "/a%FF%0A", "last_seen": day(2), "mime": "text/plain", **hashes("b")},
        {"url": "/gone?x=1", "last_seen": day(3), "status": "gone", "modified": day(1)},
    )
    before = found()
    (tmp_path / "all").write_bytes(client.get("/export?q=status:any&format=jsonl").getvalue())
    delete_hosts(Host.objects.all())
    assert (found(), run("ingest", tmp_path / "all").status, found()) == ([], 0, before)


def test_export_obeys_filters_and_escapes_formulas(client):
    store("/=cmd()", "https://other.example/b")
    lines = (
        client.get("/export", {"without": "host:other.example"}).getvalue().decode().splitlines()
    )
    assert [line.split(",")[3] for line in lines] == ["filename", "'=cmd()"]


@pytest.mark.parametrize("parameters", [{"q": "size:x"}, {"format": "xml"}, {"sort": "x"}])
def test_bad_request_is_refused_before_anything_is_sent(client, parameters):
    assert client.get("/export", parameters).status_code == 400


def test_export_that_breaks_off_says_so_and_fails(client, settings, monkeypatch):
    monkeypatch.setattr("search.backends.searches._STREAM_PAGE_SIZE", 2)
    monkeypatch.setattr("search.web.downloads._LINES_PER_CHUNK", 2)
    store("/a", "/b", "/c")
    chunks = client.get("/export?format=urls").streaming_content
    assert next(chunks).count(b"\n") == 2
    settings.QUERY_SECONDS = 1e-9
    assert next(chunks).startswith(b"INCOMPLETE")
    with pytest.raises(Exception, match="time limit"):
        next(chunks)
