"""The planner reads few rows, wherever the matches are. Work is counted, never timed."""

import pytest
from django.db import connection

from search.backends.searches import search
from search.backends.sql.plan import Plan
from search.backends.sql.strategies import Gathered, gather
from search.query.reader import read_query
from tests.support.index import day, hashes, run, store
from tests.support.work import work_done

pytestmark = pytest.mark.django_db

ROWS = 12_000
# The limits are a hundredth of their real values, to suit a small table.
LIMITS = {
    "base.MAX_COUNT": 100,
    "sql.plan.MAX_COUNT": 100,
    "sql.plan._SMALL_ENOUGH_ROWS": 20,
    "sql.plan._MANY_ROWS": 300,
    "sql.clauses._FEW_IDS": 40,
    "sql.strategies._SHORT_WALK_ROWS": 100,
}


def rows():
    """The oldest rows are a host's 400 images. The 400 headers are elsewhere, and never images."""
    for n in range(ROWS):
        host = "old" if n < 400 else f"h{n // 100}"
        path = f"img/{n}.png" if n < 400 else f"include/{n}.h" if n < 800 else f"doc/{n}.html"
        yield {
            "url": f"https://{host}.example{':8080' if n == 5000 else ''}/{path}",
            "size": n,
            "last_seen": day(1 + n // 1000),
            "status": "gone" if n == 6000 else "present",
            "mime": "text/x-rare" if n == 7000 else "text/plain",
        }


def test_no_search_reads_more_than_a_fraction_of_the_table(monkeypatch):
    store(*rows())
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT gin_clean_pending_list('search_name_trigrams')")
    # No index serves this one.
    whole_table = work_done(lambda: search(read_query("scheme:http")))
    for name, value in LIMITS.items():
        monkeypatch.setattr(f"search.backends.{name}", value)

    firsts = {
        "*": "11999.html",
        "-extension:png": "11999.html",
        "extension:png": "399.png",
        "host:old.example": "399.png",
        "directory:img": "399.png",
        "filename:.png directory:include": None,
        "filename:.html host:h50.example": "5099.html",
        "port:8080 OR mime:text/x-rare": "7000.html",
        "status:gone": "6000.html",
        "size:<300 -size:<100": "299.png",
        "first_seen:<2025-01-03": "1999.html",
        "-mime:*": None,
    }
    for text, first in firsts.items():
        query = read_query(text)
        assert [r.url.name.decode() for r in search(query).records[:1]] == [first] * bool(first)
        assert work_done(lambda q=query: search(q)) < whole_table / 2, text


def test_a_status_or_host_narrows_another_terms_index(monkeypatch):
    """Each term matches half of the rows, and each pair of terms just one."""

    def row(n, host, extension, status):
        return {"url": f"https://{host}.example/{n}.{extension}", "status": status}

    store(
        *(row(n, f"a{n % 3}.first", "png", "present") for n in range(3000)),
        *(row(n, "second", "txt", "gone") for n in range(3000)),
        row(0, "a0.first", "txt", "present"),
        row(0, "second", "png", "present"),
        row(-1, "a0.first", "png", "gone"),
        *(row(n, "second", "css", "present") for n in range(3000)),
    )
    whole_table = work_done(lambda: search(read_query("scheme:http")))
    for text in (
        "status:gone extension:png",
        "status:gone host:first.example",
        "host:second.example extension:png",
        "host:first.example (extension:txt OR extension:css)",
    ):
        query = read_query(text)
        assert search(query).count == 1, text
        assert work_done(lambda q=query: search(q)) < whole_table / 20, text


def test_suppressed_url_is_looked_up_only_for_rows_on_its_host():
    store(*(f"/{n}.png" for n in range(300)), "/a.txt", "https://other.example/a.txt")
    query = read_query("extension:png scheme:https")
    run("suppress", "other.example", "--reason", "r")
    with_host = work_done(lambda: search(query))
    run("suppress", "https://other.example/a/", "--reason", "r")
    assert work_done(lambda: search(query)) < 1.3 * with_host


def test_a_range_and_a_negated_one_are_one_seek():
    store(*({"url": f"/{size}", "size": size} for size in range(5)), "/unknown")
    query = read_query("size:<4 -size:<2")
    [branch] = Plan(query.condition).branches
    assert (branch.other_tests, [record.size for record in search(query).records]) == ((), [3, 2])


@pytest.mark.parametrize("kind", ["sha256", "sha1", "md5"])
def test_the_places_of_one_content_are_counted_without_being_listed(kind):
    store(*({"url": f"/{n}", **hashes("a")} for n in range(3)))
    plan = Plan(read_query(f"{kind}:{hashes('a')[kind]}").condition)
    assert gather(plan, 10) == Gathered(total=3, ids=None)


@pytest.mark.postgresql_only
def test_a_connection_keeps_a_bounded_number_of_plans(monkeypatch):
    store("/a.txt")

    def prepared():
        with connection.cursor() as cursor:
            cursor.execute("SELECT name FROM pg_prepared_statements")
            return {name for (name,) in cursor.fetchall()}

    search(read_query("size:>1 OR port:81"))
    before = prepared()
    search(read_query("size:>2 OR port:82"))
    assert prepared() == before != set()

    monkeypatch.setattr("search.db.prepared._MAX_STATEMENTS", len(before))
    for limit in range(31, 40):
        assert search(read_query("extension:txt"), limit=limit).count == 1
    assert len(prepared()) == len(before)
    assert prepared() != before


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        (r"a\*b\?\[c\]", "a*b?[c]"),
        ("[^a]{2,3}x+", "éßxx"),
        ("[a-cx]?[-^]{0,2}y", "y"),
        (r"[\]a]\d{3}", "]123"),
        ("(ab|c)d", "cd"),
        ("a.b", "a%0Ab"),
    ],
)
def test_shortcuts_for_a_regular_expression_lose_no_match(expression, name):
    store("/" + name.replace("?", "%3F"), "/other")
    text = f'filename:~"{expression}"'
    assert search(read_query(text)).count == 1


@pytest.mark.parametrize("extension", ["x" * 12, "x" * 13, "tar.gz", "É"])
def test_any_extension_is_found_whether_or_not_it_is_stored(extension):
    store(f"/a.{extension.lower()}", f"/a{extension}")
    assert search(read_query(f"extension:{extension}")).count == 1
    assert search(read_query(f"-extension:{extension}")).count == 1
