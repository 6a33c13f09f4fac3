"""`search --explain`."""

import json

import pytest
from django.db import connection

from benchmarks.servers import free_port
from filesearch.environment import cluster_node
from search.backends.opensearch.client import request
from search.models import ClusterIndex, Observation
from tests.support.cluster import sync_cluster
from tests.support.index import run, store

pytestmark = pytest.mark.django_db


def explain(*arguments):
    ran = run("search", "--explain", *arguments)
    assert ran.status == 0, ran.err
    return ran.out


@pytest.mark.searches
def test_says_how_the_query_was_understood_and_prints_no_match():
    store("/found.sql")
    lines = explain("+ext:sql size:>1KB", "--sort", "-size").splitlines()
    assert lines[0] == "Query: Present files where the file name ends in “.sql”."
    assert lines[1].endswith("these do not filter at all: the size is over 1KB.")
    assert lines[2] == "Sort: Size, largest first"
    assert "found" not in "".join(lines)


@pytest.mark.searches
def test_mentions_suppressions_only_if_they_hide_something():
    store("/a")
    assert "Suppressed" not in explain()
    run("suppress", "example.org", "--reason", "r")
    assert "Suppressed files are left out." in explain()


@pytest.mark.searches
def test_control_characters_in_the_query_are_escaped():
    store("/a%1B[2J%C2%9B")
    assert explain('name:~"a\x1b.2J\x9b"').replace("\n", "").isprintable()


@pytest.mark.searches
@pytest.mark.parametrize("query", ["sha265:a", "exposure:misspelt"])
def test_bad_query_is_status_2(query):
    assert run("search", "--explain", query)[:2] == (2, "")


@pytest.mark.parametrize(
    ("query", "plan"),
    [
        ("ext:sql", "Branch 1 of 1: read the index observation_extension."),
        ("name:dump scheme:https", "observation_name at 1 key, then check 1 more condition"),
        ("port:81 OR size:>5", "Branch 2 of 2: read the index observation_size"),
        ("scheme:https", "Branch 1 of 1: scan the whole table."),
        ("host:absent.example", "nothing can match"),
        ("ext:sql", "Sample: 1 of 20 observations match, and each stands for 1."),
    ],
)
def test_database_shows_its_plan(query, plan):
    store("/dump.sql", *(f"/{n}" for n in range(19)))
    assert f"Backend: the database\nDatabase: {connection.display_name}\n" in explain(query)
    assert plan in explain(query)


def test_empty_database_has_a_plan_too():
    assert "Sample: 0 of 0 observations match" in explain("ext:sql")


@pytest.mark.cluster
def test_cluster_shows_a_request_that_finds_the_matches(cluster):
    store("/dump.sql", "/other")
    sync_cluster()
    out, alias = explain("dump"), ClusterIndex.objects.get().alias
    assert f"Backend: the search cluster\nIndex: {alias}" in out
    answer = request("POST", f"/{alias}/_search", json.loads(out[out.index("{") :]))
    match = Observation.objects.get(extension="sql")
    assert [hit["_id"] for hit in answer["hits"]["hits"]] == [str(match.pk)]


@pytest.mark.cluster
def test_database_is_explained_where_it_would_answer_for_the_cluster(cluster, settings):
    store("/a")
    sync_cluster()
    refused = run("search", "--explain", 'name:~".*a.{40}"')
    settings.OPENSEARCH_NODES = [cluster_node(f"http://127.0.0.1:{free_port()}")]
    down = run("search", "--explain", "a")
    assert ["Backend: the database" in ran.out for ran in (refused, down)] == [True, True]
    assert "cannot run this search" in refused.err
    assert "is not answering" in down.err
