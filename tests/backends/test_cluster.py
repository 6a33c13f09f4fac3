"""Indexing, reindexing and falling back. What a cluster's searches find is tested elsewhere."""

import json
from base64 import b64encode

import pytest
from django.db.models import F

from benchmarks.servers import free_port
from filesearch.environment import cluster_node
from search.backends import notices
from search.backends.opensearch import backlog, feeder, indexer, reindex
from search.backends.opensearch.client import request
from search.backends.opensearch.errors import ClusterError
from search.backends.searches import all_matches, search
from search.jobs import queue
from search.models import ClusterIndex, File, Host, Job, Note, Observation
from search.query.errors import TooSlow
from search.query.reader import read_query
from search.store.deleting import delete_observations
from search.store.editing import correct_file, correct_host
from search.values.hashes import Hashes
from tests.support.cluster import relay, sync_cluster
from tests.support.index import day, hashes, names, run, store
from tests.support.servers import Reply

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("cluster")]


def on_cluster(query):
    notices.clear()
    found = names(query)
    assert notices.current() == ""
    return found


def indexes():
    return list(request("GET", "/filesearch-*/_alias"))


def body_of(response):
    return b"".join(response.streaming_content).decode()


def test_worker_builds_the_first_index_and_the_database_answers_until_then(client):
    store("/a")
    assert client.get("/healthz").json()["cluster"]["state"] == "no index"
    assert "has no index yet" in client.get("/api/v1/search").json()["notice"]
    assert "Searches now use" in run("worker", "--once").err
    assert on_cluster("a") == ["a"]
    assert "notice" not in client.get("/api/v1/search").json()


def test_every_kind_of_write_is_reported_as_lag_until_it_is_indexed(client, settings):
    store({"url": "/a", **hashes("a", "md5")}, "/b", "https://other.example/c")
    sync_cluster()
    nodes, settings.OPENSEARCH_NODES = settings.OPENSEARCH_NODES, []
    store("/d", {"url": "/b", "status": "gone"})
    correct_host(Host.objects.get(name="other.example").pk, {"country_code": "JP"})
    correct_file(File.objects.get().pk, Hashes(b"1" * 32))
    settings.OPENSEARCH_NODES = nodes
    asked = ["filename:*", "country:JP", "sha256:*"]
    assert [on_cluster(query) for query in asked] == [["a", "b", "c"], [], []]

    Job.objects.update(created=F("created") - 600)
    health = client.get("/healthz").json()["cluster"]
    assert (health["lag_seconds"] // 60, health["changes_waiting"]) == (10, 4)
    assert "is 10 minutes behind" in body_of(client.get("/?q=a"))
    sync_cluster()
    assert [on_cluster(query) for query in asked] == [["a", "c", "d"], ["c"], ["a"]]
    assert client.get("/healthz").json() == {
        "status": "ok",
        "cluster": {"state": "ok", "lag_seconds": 0, "changes_waiting": 0, "is_building": False},
    }


@pytest.mark.parametrize("how", ["deleted", "secret.example", "https://secret.example/x/", "hash"])
def test_nothing_deleted_or_suppressed_shows_while_the_index_lags(client, how):
    store("/a.txt", {"url": "https://secret.example/x/secret.key", "asn": 64511, **hashes("s")})
    sync_cluster()
    if how == "deleted":
        delete_observations(Observation.objects.filter(extension="key"))
    else:
        run("suppress", hashes("s")["md5"] if how == "hash" else how, "--reason", "r")
    for path in ("search", "groups", "groups?group=host"):
        answer = client.get(f"/api/v1/{path}").json()
        assert (answer["count"], len(answer["results"]), answer.get("notice")) == (1, 1, None)
    assert client.get("/api/v1/facets").json()["examined"] == 1
    shown = body_of(client.get("/")) + body_of(client.get("/export"))
    assert [word for word in ("a.txt", "secret.", "64511", "extension:.key") if word in shown] == [
        "a.txt"
    ]
    sync_cluster()
    assert request("GET", "/filesearch-*/_count")["count"] == (1 if how == "deleted" else 2)


def test_row_that_just_got_a_suppressed_hash_is_hidden_before_it_is_indexed(client):
    store("/a")
    sync_cluster()
    run("suppress", hashes("a")["md5"], "--reason", "r")
    store({"url": "/a", **hashes("a")})
    assert (on_cluster(""), client.get("/api/v1/facets").json()["examined"]) == ([], 0)


def test_export_follows_the_index_order_while_rows_change_under_it(monkeypatch):
    monkeypatch.setattr("search.backends.searches._STREAM_PAGE_SIZE", 2)
    store(*({"url": f"/{n}", "last_seen": day(n)} for n in range(1, 7)))
    sync_cluster()
    store({"url": "/2", "last_seen": day(20)})
    found = all_matches(read_query(""), sort="last_seen")
    assert [int(record.url.name) for record in found] == [1, 2, 3, 4, 5, 6]


def test_slow_worker_cannot_undo_what_a_quicker_one_sent(monkeypatch):
    sync_cluster()
    store({"url": "/a", "last_seen": day(1)}, "/b")
    read = indexer.documents

    def overtaken(ids):
        stale = list(read(ids))
        monkeypatch.setattr(indexer, "documents", read)
        store({"url": "/a", "status": "gone", "last_seen": day(2)})
        delete_observations(Observation.objects.filter(name__text="b"))
        sync_cluster()
        return stale

    monkeypatch.setattr(indexer, "documents", overtaken)
    sync_cluster()
    assert (on_cluster(""), on_cluster("status:gone")) == ([], ["a"])
    assert request("GET", "/filesearch-*/_count")["count"] == 1


def test_jobs_of_a_killed_worker_go_to_the_next_when_its_lease_ends():
    sync_cluster()
    store("/a")
    assert len(queue.claim(feeder.send_changed, queue.ready(), "killed")) == 1
    sync_cluster()
    assert on_cluster("") == []
    Job.objects.update(lease_until=queue.in_seconds(-1))
    sync_cluster()
    assert on_cluster("") == ["a"]


def test_rows_that_the_cluster_refuses_stay_in_the_queue():
    sync_cluster()
    store("/a")
    request("PUT", "/filesearch-*/_settings", {"blocks.write": True})
    with pytest.raises(ClusterError):
        sync_cluster()
    request("PUT", "/filesearch-*/_settings", {"blocks.write": False})
    sync_cluster()
    assert on_cluster("") == ["a"]


def test_reindex_switches_with_no_gap_and_loses_no_write(monkeypatch):
    monkeypatch.setattr(reindex, "_IDS_PER_COPY", 2)
    store(*(f"/old{n}" for n in range(6)))
    sync_cluster()
    [before], expected = indexes(), {f"old{n}" for n in range(6)}
    read, turns = indexer.documents, iter(range(3))

    def busy(ids):
        """Between each read of the copy and its write, rows come and go."""
        rows = list(read(ids))
        with monkeypatch.context() as inner:
            inner.setattr(indexer, "documents", read)
            if (n := next(turns, None)) is not None:
                store(f"/new{n}")
                delete_observations(Observation.objects.filter(name__text=f"old{2 * n}"))
                expected.symmetric_difference_update({f"new{n}", f"old{2 * n}"})
                while feeder.run_next(feeder.send_changed) or feeder.run_next(feeder.send_deleted):
                    assert on_cluster("old OR new")
                assert set(on_cluster("")) == expected
        return rows

    monkeypatch.setattr(indexer, "documents", busy)
    ran = run("reindex", "--shards", 3, "--replicas", 2)
    [after] = indexes()
    assert (ran.status, after != before, f"{after}, with 3 shards" in ran.out) == (0, True, True)
    made = request("GET", f"/{after}/_settings")[after]["settings"]["index"]
    assert (made["number_of_shards"], made["number_of_replicas"]) == ("3", "2")
    assert on_cluster("") == ["new0", "new1", "new2", "old1", "old3", "old5"]
    assert request("GET", f"/{after}/_count")["count"] == 6


def test_interrupted_reindex_is_resumed_or_replaced():
    store("/a")
    sync_cluster()
    begun = reindex.begin(2, 0)
    assert reindex.begin(2, 0) == begun
    other = reindex.begin(3, 0)
    sync_cluster()
    assert (indexes(), on_cluster("")) == ([other.name], ["a"])


def test_lost_index_is_not_mistaken_for_an_empty_one_and_reindex_replaces_it():
    store("/a")
    sync_cluster()
    request("DELETE", "/filesearch-*")
    store("/b")
    with pytest.raises(ClusterError, match="filesearch reindex"):
        sync_cluster()
    assert (indexes(), names("")) == ([], ["a", "b"])
    assert "has lost its index" in notices.current()
    assert run("reindex").status == 0
    assert on_cluster("") == ["a", "b"]


def test_deletes_alone_do_not_create_an_index_in_place_of_a_lost_one():
    store("/a")
    sync_cluster()
    request("DELETE", "/filesearch-*")
    delete_observations(Observation.objects.all())
    with pytest.raises(ClusterError, match="filesearch reindex"):
        sync_cluster()
    assert indexes() == []


def test_leaving_the_cluster_deletes_the_index_and_records_no_more(settings):
    sync_cluster()
    assert run("reindex", "--remove").status == 0
    store("/a")
    assert (indexes(), ClusterIndex.objects.count(), Job.objects.count()) == ([], 0, 0)
    settings.OPENSEARCH_NODES = []
    assert "FILESEARCH_OPENSEARCH_URL" in run("reindex").err


@pytest.mark.usefixtures("rules")
def test_database_answers_everywhere_and_says_so_while_the_cluster_is_down(client, settings):
    sync_cluster()
    store("/a.sql")
    nodes, settings.OPENSEARCH_NODES = (
        settings.OPENSEARCH_NODES,
        [cluster_node(f"http://127.0.0.1:{free_port()}")],
    )
    told = "The search cluster is not answering, so the database answered."
    for path in ("search", "groups", "findings", "facets", "exposures"):
        answer = client.get(f"/api/v1/{path}?q=extension:sql").json()
        assert (path, answer.get("notice"), "sql" in json.dumps(answer)) == (path, told, True)
    assert client.get("/json").json()["notice"] == told
    assert body_of(client.get("/")).count(told) == 1
    for needs_no_cluster in ("/exposures", "/p/syntax"):
        page = client.get(needs_no_cluster)
        assert (page.status_code, told in page.text) == (200, False)
    export = client.get("/export")
    assert (export["Search-Notice"], "a.sql" in body_of(export)) == (told, True)
    ran = run("search", "--format=urls")
    assert (ran.status, "a.sql" in ran.out, ran.err) == (0, True, told + "\n")
    health = client.get("/healthz")
    assert (health.status_code, health.json()["status"]) == (200, "degraded")
    with pytest.raises(ClusterError):
        sync_cluster()
    settings.OPENSEARCH_NODES = nodes
    sync_cluster()
    assert request("GET", "/filesearch-*/_count")["count"] == 1


def test_export_goes_on_from_the_database_when_the_cluster_fails_midway(settings, monkeypatch):
    monkeypatch.setattr("search.backends.searches._STREAM_PAGE_SIZE", 2)
    store(*({"url": f"/{n}", "size": n if n < 3 else None} for n in range(7)))
    sync_cluster()
    found = all_matches(read_query(""), sort="-size")
    first = [next(found) for _ in range(4)]
    settings.OPENSEARCH_NODES = [cluster_node(f"http://127.0.0.1:{free_port()}")]
    assert [int(record.url.name) for record in [*first, *found]] == [2, 1, 0, 6, 5, 4, 3]


def test_search_that_times_out_on_the_cluster_is_reported_as_too_slow(cluster, server, settings):
    store("/a")
    sync_cluster()
    server.default = relay(cluster, lambda path, answer: answer | {"timed_out": True})
    settings.OPENSEARCH_NODES = [cluster_node(server.url)]
    with pytest.raises(TooSlow):
        search(read_query(""))


def test_cluster_that_hangs_holds_up_one_search_and_not_the_next(server, settings):
    store("/a")
    sync_cluster()
    server.default = lambda handler: handler.rfile.read(1) and None
    settings.OPENSEARCH_NODES, settings.QUERY_SECONDS = [cluster_node(server.url)], 0.5
    assert (names(""), names(""), len(server.requests)) == (["a"], ["a"], 2)


@pytest.mark.parametrize("query", ['filename:~".*a.{40}"', "tag:x"])
def test_search_that_the_cluster_cannot_run_falls_back_to_the_database(query, monkeypatch):
    store("/" + "a" * 50)
    Note.objects.create(host_name="files.example.org", tag="x")
    sync_cluster()
    monkeypatch.setattr("search.backends.opensearch.clauses.MAX_TERMS", 0)
    assert names(query) == ["a" * 50]
    assert "cannot run this search" in notices.current()
    assert on_cluster("a") == ["a" * 50]


def test_longest_and_oddest_values_are_indexed_and_found():
    deep, owner = "/a" * 4000, "\ufdfa" * 997 + "end"
    store({"url": f"{deep}/x", "size": 2**63 - 1, "organization": owner}, "/😀%F0%9F%98%81*")
    sync_cluster()
    assert on_cluster(f"size:>{2**63 - 3} org:end dir:/a/a/") == ["x"]
    assert on_cluster("😁") == on_cluster('name:~"..\\*"') == ["😀😁*"]


def test_tls_and_credentials(cluster, secure, settings, caplog, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    store("/a")
    passing = relay(cluster)
    secure.default = lambda handler: (
        passing(handler)
        if handler.headers["Authorization"]
        == "Basic " + b64encode("fs:hunter,2@€".encode()).decode()
        else Reply(b"Unauthorized", 401)
    )
    for password, ca_file, problem in (
        ("hunter%2C2%40€", "", "CERTIFICATE_VERIFY_FAILED"),
        ("hunter3", str(secure.certificate), "401"),
    ):
        settings.OPENSEARCH_NODES = [cluster_node(secure.url.replace("//", f"//fs:{password}@"))]
        settings.OPENSEARCH_CA_FILE = ca_file
        with pytest.raises(ClusterError, match=problem) as error:
            sync_cluster()
        assert "hunter" not in str(error.value) + caplog.text
    settings.OPENSEARCH_NODES = [cluster_node(secure.url.replace("//", "//fs:hunter%2C2%40€@"))]
    sync_cluster()
    assert on_cluster("") == ["a"]


@pytest.mark.parametrize("body", [b"", b"hello", b"{}", b"[]"])
def test_something_else_at_the_address_is_an_outage(client, server, settings, body):
    store("/a")
    sync_cluster()
    server.default = Reply(body, 200, {"Content-Type": "application/json"})
    settings.OPENSEARCH_NODES = [cluster_node(server.url)]
    assert (names(""), client.get("/healthz").json()["status"]) == (["a"], "degraded")


def test_queue_does_not_grow_while_a_worker_tries_again(settings):
    store("/a", "/b")
    sync_cluster()
    correct_host(Host.objects.get().pk, {"country_code": "JP"})
    settings.OPENSEARCH_NODES = [cluster_node(f"http://127.0.0.1:{free_port()}")]
    for _ in range(3):
        with pytest.raises(ClusterError):
            sync_cluster()
    assert [job.size for job in backlog.changes()] == [2]


def test_index_lost_during_its_build_is_dropped_and_the_live_one_still_updated():
    sync_cluster()
    live = indexes()
    request("DELETE", f"/{reindex.begin(2, 0)}")
    store("/a")
    sync_cluster()
    assert (on_cluster(""), indexes(), reindex.index_names()) == (["a"], live, live)


def test_interrupted_and_superseded_switch_leaves_the_alias_on_the_live_index():
    store("/a")
    sync_cluster()
    reindex._point_alias_at(reindex.begin(2, 0))
    reindex.begin(3, 0)
    reindex.delete_retired()
    assert on_cluster("") == ["a"]


def test_writes_are_indexed_after_the_database_is_rolled_back():
    sync_cluster()
    store("/a")
    store({"url": "/a", "size": 1})
    sync_cluster()
    ClusterIndex.objects.update(version=1)
    store({"url": "/a", "status": "gone"})
    sync_cluster()
    assert on_cluster("status:gone") == ["a"]


def test_restore_deletes_the_index_and_a_worker_builds_another(transactional_db, tmp_path):
    store("/a")
    sync_cluster()
    run("backup", tmp_path / "backup")
    store("/b")
    sync_cluster()
    assert (run("restore", tmp_path / "backup", "--overwrite").status, indexes()) == (0, [])
    sync_cluster()
    assert on_cluster("") == ["a"]
