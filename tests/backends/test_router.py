"""What the router does for any backend, shown with one that knows almost nothing."""

from collections import Counter
from contextlib import nullcontext

import pytest

from search.backends import notices, router
from search.backends.base import BackendError, Count, Hits, Sample, SearchBackend
from search.backends.searches import all_matches, search
from search.backends.sql.backend import SqlBackend
from search.db.common import DeadlineExceeded
from search.models import Observation
from search.query.conditions import All, AnyOf, Equals, InIds, Not, Term
from search.query.errors import TooSlow
from search.query.paging import Cursor
from search.query.reader import read_query
from tests.support.index import hashes, names, run, store

pytestmark = pytest.mark.django_db


class ListBackend(SearchBackend):
    """Searches a list of rows for equal values, in order of id."""

    name = "list"
    may_lag = True
    rows = ()

    def session(self, deadline):
        return nullcontext()

    def _passes(self, row, condition):
        match condition:
            case Term(condition=member):
                return self._passes(row, member)
            case Not(member):
                return not self._passes(row, member)
            case All(members) | AnyOf(members):
                results = [self._passes(row, member) for member in members]
                return all(results) if isinstance(condition, All) else any(results)
            case Equals(attribute, value) if attribute in row:
                return row[attribute] == value
            case InIds(attribute, ids):
                return row[attribute] in ids
        raise BackendError

    def _matches(self, condition):
        return [row for row in self.rows if self._passes(row, condition)]

    def find(self, condition, sort, start, limit, with_count):
        cursors = [Cursor(sort, None, row["id"]) for row in self._matches(condition)]
        return Hits(cursors[:limit], self.count(condition))

    def count(self, condition):
        return Count(len(self._matches(condition)), True)

    def find_keys(self, condition, key, sort, limit):
        return {row["id"]: row[key] for row in self._matches(condition)[:limit]}

    def count_by_key(self, condition, key, keys):
        return Counter(row[key] for row in self._matches(condition))

    def sample(self, condition):
        return Sample([row["id"] for row in self._matches(condition)], 1)

    def explain(self, condition, sort):
        yield f"Read all {len(self.rows)} rows."


@pytest.fixture
def list_backend(monkeypatch):
    """Copies the table as it is now into the backend, and puts that first."""
    store("/a", "/b", "https://secret.example/c")
    monkeypatch.setattr(ListBackend, "rows", list(Observation.objects.order_by("id").values()))
    monkeypatch.setattr(router, "BACKENDS", [ListBackend, SqlBackend])


@pytest.mark.usefixtures("list_backend")
def test_one_class_serves_searches_groups_and_facets_without_what_is_suppressed(client):
    store("/not-copied")
    run("suppress", "secret.example", "--reason", "r")
    assert (names(""), notices.current()) == (["a", "b"], "")
    [group] = client.get("/api/v1/groups?group=host").json()["results"]
    assert (group["host"], group["matches"]) == ("files.example.org", 2)
    assert client.get("/api/v1/facets").json()["examined"] == 2
    assert run("search", "--explain").out.endswith("Backend: the list\nRead all 3 rows.\n")


@pytest.mark.usefixtures("list_backend")
def test_next_backend_answers_what_the_first_cannot_and_says_so():
    store("/not-copied")
    assert names("copied") == ["not-copied"]
    assert notices.current() == "The list failed, so the database answered."


@pytest.mark.usefixtures("list_backend")
def test_record_that_a_stale_copy_does_not_know_to_be_suppressed_is_not_shown():
    store({"url": "/a", **hashes("a")})
    run("suppress", hashes("a")["md5"], "--reason", "r")
    assert names("") == ["b", "c"]


@pytest.mark.usefixtures("list_backend")
def test_backend_that_is_behind_gives_way_if_a_suppressed_file_is_too_common(monkeypatch):
    monkeypatch.setattr(ListBackend, "lag_seconds", 1)
    store({"url": "/a", **hashes("a")}, {"url": "/b", **hashes("a")})
    run("suppress", hashes("a")["md5"], "--reason", "r")
    assert (search(read_query("")).count, notices.current()) == (1, "")
    monkeypatch.setattr("search.backends.suppression._MAX_LISTED_OBSERVATIONS", 2)
    assert search(read_query("")).count == 1
    assert "is too far behind" in notices.current()


@pytest.mark.searches
def test_suppression_applies_to_the_rest_of_a_running_export(monkeypatch):
    monkeypatch.setattr("search.backends.searches._STREAM_PAGE_SIZE", 1)
    store("/a", "https://secret.example/b", "/c")
    records = all_matches(read_query(""), sort="first_seen")
    first = next(records)
    run("suppress", "secret.example", "--reason", "r")
    assert [record.url.name for record in (first, *records)] == [b"a", b"c"]


def out_of_time(*arguments):
    raise DeadlineExceeded


def test_rows_are_shown_when_counting_runs_out_of_time(monkeypatch):
    store("/a", "/b", "/c")
    monkeypatch.setattr("search.backends.sql.backend.gather", out_of_time)
    results = search(read_query(""), limit=1)
    assert (len(results.records), results.count, results.count_is_exact) == (1, 2, False)
    assert names("") == ["a", "b", "c"]
    monkeypatch.setattr("search.backends.sql.backend.first_rows", out_of_time)
    with pytest.raises(TooSlow, match="FILESEARCH_QUERY_SECONDS"):
        search(read_query(""))
