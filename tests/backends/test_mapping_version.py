"""An index that was built with another mapping is noticed, left unused, and replaced."""

import pytest
from django.core import checks

from search.backends import notices
from search.backends.opensearch import mapping, reindex
from search.backends.opensearch.client import request
from search.backends.opensearch.documents import documents
from search.models import ClusterIndex, Observation
from tests.support.cluster import sync_cluster
from tests.support.index import day, hashes, names, run, store
from tests.support.pages import get, text


def warnings():
    return [m.hint for m in checks.run_checks(tags=["database"]) if m.id == "search.W010"]


def begin_old_index(state):
    """Make an empty index named as the first release did, which refuses today's documents."""
    index = ClusterIndex.objects.create(
        name="filesearch-0a1b2c3d-4e5f6a7b",
        alias="filesearch-0a1b2c3d",
        state=state,
        shards=1,
        replicas=0,
    )
    aliases = {index.write_alias: {}} | ({index.alias: {}} if state == "live" else {})
    request("PUT", f"/{index}", {"mappings": {"dynamic": "strict"}, "aliases": aliases})
    return index


@pytest.mark.cluster
def test_outdated_index_is_not_searched_and_says_so_until_reindex(cluster, client):
    store("/a")
    begin_old_index("live")
    store("/b")
    sync_cluster()
    assert names("") == ["a", "b"]
    assert "needs `filesearch reindex`, so the database answered" in text(get(client, "/"))
    health = client.get("/healthz").json()
    assert (health["status"], health["cluster"]["state"]) == ("degraded", "outdated")
    assert health["cluster"]["changes_waiting"] == 0
    status = run("reindex", "--status")
    assert (status.status, "Run `filesearch reindex`" in status.out) == (3, True)
    assert "filesearch reindex" in warnings()[0]
    assert "filesearch reindex" in run("worker", "--once").err

    assert run("reindex").status == 0
    notices.clear()
    assert (names(""), notices.current(), warnings()) == (["a", "b"], "", [])
    assert run("reindex", "--status")[:2] == (
        0,
        "The index was built by this version, and needs no reindex.\n",
    )
    assert list(request("GET", "/filesearch-*/_alias")) == [ClusterIndex.objects.get().name]


@pytest.mark.cluster
def test_index_of_this_code_is_outdated_once_the_mapping_changes(cluster, monkeypatch):
    sync_cluster()
    monkeypatch.setattr(mapping, "VERSION", "v3.00000000")
    store("/a")
    sync_cluster()
    assert (names(""), "filesearch reindex" in notices.current()) == (["a"], True)


@pytest.mark.cluster
@pytest.mark.parametrize("by", ["worker", "reindex"])
def test_build_that_began_before_an_upgrade_is_replaced(cluster, by):
    store("/a")
    old = begin_old_index("building")
    if by == "reindex":
        assert reindex.begin(1, 0) != old
    sync_cluster()
    sync_cluster()
    assert (names(""), notices.current()) == (["a"], "")
    assert mapping.is_current(ClusterIndex.objects.get().name)


@pytest.mark.django_db
def test_status_without_a_cluster_says_so():
    ran = run("reindex", "--status")
    assert (ran.status, "no search cluster" in ran.out, warnings()) == (0, True, [])


@pytest.mark.django_db
def test_documents_change_only_together_with_their_revision():
    """If this fails, existing indexes would give wrong rows: raise the revision here and there."""
    row = {"url": "/D/%E9.SQL?q", "ip": "192.0.2.1", "refused": True, "last_seen": day(1)}
    store(row | hashes("a", "md5") | {"organization": "Org", "mime": "text/plain", "size": 1})
    [document] = documents([Observation.objects.get().pk])
    expected = {
        "size": 1,
        "first_seen": 1735689600,
        "port": 443,
        "status": 0,
        "is_https": 1,
        "name": "\ufffd.SQL",
        "name_bytes": "e92e53514c",
        "folded_name": "\0\ufffd.sql\0\0",
        "directory": "/D/",
        "folded_directory": "\0/d/\0\0",
        "extension": "sql",
        "reversed_host": "gro.elpmaxe.selif",
        "ip": "04c0000201",
        "folded_organization": "org",
        "has": ["md5", "refused"],
        "locations": ["4b86ea75fc5064c3814f", "6eb1c039dff64a6a7bac", "d81e508c6fb95288fbc6"],
    }
    assert ({key: document[key] for key in expected}, mapping.DOCUMENT_REVISION) == (expected, 2)
