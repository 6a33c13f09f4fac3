import itertools
import time

import pytest
from django.db import connection

from search.backends import base, searches
from search.backends.searches import all_matches, search
from search.db import dialect
from search.db.common import DeadlineExceeded
from search.models import Name
from search.query.errors import QueryError
from search.query.paging import SORTS
from search.query.reader import read_query
from tests.support.index import day, names, store
from tests.support.work import work_done

pytestmark = [pytest.mark.django_db, pytest.mark.searches]

EVERYTHING = read_query("")


def numbers(results):
    return [int(record.url.name) for record in results.records]


@pytest.mark.parametrize("sort", SORTS)
def test_pages_run_both_ways_through_ties_with_unknowns_last(sort):
    rows = [
        {
            "url": f"/{n}",
            "size": [None, 5, 0][n % 3],
            "modified": [day(2), None, "1969-01-01", None][n % 4],
            "first_seen": day(1 + n % 2),
            "last_seen": day(5 + n % 5),
        }
        for n in range(23)
    ]
    store(*rows)
    key, is_descending = sort.lstrip("-"), sort.startswith("-")
    known = sorted((n for n in range(23) if rows[n][key] is not None), key=lambda n: rows[n][key])
    unknown = [n for n in range(23) if rows[n][key] is None]
    expected = known[::-1] + unknown[::-1] if is_descending else known + unknown

    pages = [search(EVERYTHING, sort=sort, limit=4)]
    while pages[-1].next_cursor:
        pages.append(search(EVERYTHING, sort=sort, limit=4, cursor=pages[-1].next_cursor))
    assert [n for page in pages for n in numbers(page)] == expected
    assert {(page.count, page.count_is_exact) for page in pages} == {(23, True)}
    assert pages[0].previous_cursor is None
    for earlier, later in itertools.pairwise(pages):
        assert search(EVERYTHING, sort=sort, limit=4, cursor=later.previous_cursor) == earlier


def test_new_rows_do_not_shift_the_next_page():
    store(*({"url": f"/{n}", "last_seen": day(1)} for n in range(6)))
    first = search(EVERYTHING, limit=3)
    store("/99")
    assert numbers(search(EVERYTHING, limit=3, cursor=first.next_cursor)) == [2, 1, 0]


def test_count_stops_at_its_cap_and_says_so(monkeypatch):
    monkeypatch.setattr(base, "MAX_COUNT", 5)
    store(*(f"/{n}" for n in range(5)))
    results = search(EVERYTHING, limit=2)
    assert (results.count, results.count_is_exact) == (5, True)
    store("/5")
    results = search(EVERYTHING, limit=2)
    assert (results.count, results.count_is_exact) == (5, False)


def test_all_matches_crosses_pages_and_obeys_a_limit(monkeypatch):
    monkeypatch.setattr(searches, "_STREAM_PAGE_SIZE", 3)
    store(*(f"/{n}" for n in range(10)))
    assert [len(list(all_matches(EVERYTHING, limit=n))) for n in (None, 0, 7, 99)] == [10, 0, 7, 10]


@pytest.mark.parametrize("cursor", ["junk", "after.size.1.1", "after.-first_seen.1." + "9" * 30])
def test_invalid_cursor_is_refused(cursor):
    with pytest.raises(QueryError, match="cursor"):
        search(EVERYTHING, cursor=cursor)


@pytest.mark.planner
@pytest.mark.parametrize("sort", ["-first_seen", "size"])
def test_deep_page_inside_one_big_tie_costs_what_the_second_does(sort, monkeypatch):
    monkeypatch.setattr(base, "MAX_COUNT", 100)
    store(*({"url": f"/{n}", "last_seen": day(1)} for n in range(6000)))
    shallow = search(EVERYTHING, sort=sort).next_cursor
    deep = search(EVERYTHING, sort=sort, skip=3000).next_cursor
    costs = [
        work_done(lambda c=cursor: search(EVERYTHING, sort=sort, cursor=c))
        for cursor in (shallow, deep)
    ]
    assert 0 < costs[1] <= 1.5 * costs[0]
    assert costs[1] < 1000


@pytest.mark.planner
def test_rare_name_is_found_without_reading_the_names():
    store(*(f"/file-{n}.txt" for n in range(20000)), "/id_rsa")
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT gin_clean_pending_list('search_name_trigrams')")
    assert names("filename:id_rsa") == ["id_rsa"]
    assert work_done(lambda: names("filename:id_rsa")) < 200


@pytest.mark.planner
def test_deadline_interrupts_a_statement_that_would_never_end():
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with pytest.raises(DeadlineExceeded), dialect().deadline(time.monotonic() + 0.05):
        connection.cursor().execute(endless)
    assert Name.objects.count() == 0
