"""The largest deployment: PostgreSQL, a site, two workers, and three nodes with one replica."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import urllib3

from benchmarks.servers import free_port, running
from tests.support.cluster import own_cluster
from tests.support.outside import ADD_TARGET, ask
from tests.support.postgresql import own_postgresql
from tests.support.programs import MANAGE, call, wait_until
from tests.support.servers import file, listing

pytestmark = pytest.mark.cluster

TARGETS, FILES = 4, 150


@pytest.fixture
def deployment(fresh):
    with own_cluster(3) as nodes, own_postgresql() as database:
        env = fresh | {
            "DATABASE_URL": database.url,
            "FILESEARCH_OPENSEARCH_URL": ",".join(node.url for node in nodes),
            "FILESEARCH_ALLOW_NETWORKS": "127.0.0.1",
            "FILESEARCH_QUERY_SECONDS": "30",
        }
        call(*MANAGE, "migrate", env=env)
        assert "3 shards and 1 replica" in call(*MANAGE, "reindex", "--shards=3", env=env).stdout
        cluster_says(nodes[0], "_cluster/health?wait_for_status=green")
        port = free_port()
        with running([*MANAGE, "serve", "--no-worker", f"--bind={port}"], port, env=env) as site:
            yield nodes, database, env, site


def cluster_says(node, path, **body):
    method = "PUT" if body else "GET"
    return urllib3.request(method, f"{node.url}/{path}", json=body or None, timeout=60).json()


def run_search(site):
    status, body = ask(f"{site}/api/v1/search?q=filename:dump&limit=1000")
    assert status == 200
    return json.loads(body)


def test_killing_a_node_loses_no_row_and_fails_no_search(deployment, server):
    nodes, database, env, site = deployment
    halfway, killed, done = threading.Semaphore(0), threading.Event(), threading.Event()

    def held(request):
        halfway.release()
        killed.wait(120)
        return file(b"held")

    paths = [f"/{target}/dump{n}" for target in range(TARGETS) for n in range(FILES)]
    server.routes = {path: file(path.encode()) for path in paths}
    for target in range(TARGETS):
        server.routes[f"/{target}/"] = listing(*(f"dump{n}" for n in range(FILES)))
        server.routes[f"/{target}/dump{FILES // 2}"] = held
    adding = (ADD_TARGET.format(f"{server.url}/{target}/") for target in range(TARGETS))
    call(*MANAGE, "shell", "-c", ";".join(adding), env=env)

    def keep_searching():
        answers = []
        while not done.wait(0.2):
            answers.append(run_search(site))
        return answers

    def is_settled():
        finished = database.ask("SELECT count(*) FROM search_scan WHERE outcome = 'complete'")
        lag = json.loads(ask(f"{site}/healthz")[1])["cluster"]["changes_waiting"]
        return (finished, lag) == ([(TARGETS,)], 0) and "notice" not in run_search(site)

    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        stack.callback(done.set)
        for _ in range(2):
            worker = stack.enter_context(subprocess.Popen([*MANAGE, "worker"], env=env))
            stack.callback(worker.terminate)
        searching = pool.submit(keep_searching)
        assert [halfway.acquire(timeout=60) for _ in range(2)] == [True, True]
        wait_until(lambda: run_search(site)["count"])
        # Kill the cluster manager, whose loss is the hardest to recover from.
        manager = cluster_says(nodes[0], "_cat/cluster_manager?format=json")[0]["node"]
        nodes.sort(key=lambda node: str(node.port) != manager)
        nodes[0].kill()
        killed.set()
        wait_until(is_settled)

    answers = searching.result()
    assert all(answer["count"] == len(answer["results"]) for answer in answers)
    assert [answer for answer in answers if "notice" not in answer]
    assert sorted(row["url"] for row in run_search(site)["results"]) == sorted(
        server.url + path for path in paths
    )
    assert len(server.paths()) == len(paths) + TARGETS

    # With no replicas, losing another node makes some shards unavailable.
    cluster_says(nodes[1], "filesearch-*/_settings", number_of_replicas=0)
    cluster_says(
        nodes[1], "_cluster/health?wait_for_status=green&wait_for_no_relocating_shards=true"
    )
    shards = cluster_says(nodes[1], "_cat/shards/filesearch-*?format=json")
    assert {shard["node"] for shard in shards} == {str(node.port) for node in nodes[1:]}
    nodes[1].kill()
    answer = run_search(site)
    assert (answer["count"], "only part of its index" in answer["notice"]) == (len(paths), True)
