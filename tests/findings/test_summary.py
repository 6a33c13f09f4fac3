import csv
import io
import json
from datetime import date

import pytest
from lxml import html

from search.findings import reconciler
from search.models import Deadline, Rule
from search.monitoring.targets import save_target
from search.values.times import DAY_SECONDS, parse_time
from tests.support.findings import decide, tracked
from tests.support.index import hashes, run, store
from tests.support.monitoring import add_target
from tests.support.pages import get, text

pytestmark = pytest.mark.usefixtures("rules")

API, PAGE = "/api/v1/findings/summary", "/findings/summary"
OTHER = "https://other.example.org"


@pytest.fixture
def on(monkeypatch):
    """Return a function that sets the clock of findings."""

    def on(time):
        for module in ("ledger", "owners", "reconciler", "summary"):
            monkeypatch.setattr(f"search.findings.{module}.now", lambda: parse_time(time).seconds)

    return on


@pytest.fixture
def summary(client):
    def summary(month="", **given):
        answer = client.get(API, {"month": month, **given})
        assert answer.status_code == 200, answer.json()
        return answer.json()

    return summary


def serve(*urls):
    store(*({"url": url, **hashes(url)} for url in urls))


def remove(*urls):
    store(*({"url": url, "status": "gone"} for url in urls))


def ids_of(name):
    return [row["id"] for row in tracked(q=f"filename:={name}")]


def nonzero(figures):
    return {name: value for name, value in figures.items() if value}


def edit_rule(name, **values):
    Rule.objects.filter(name=name).update(**values)
    reconciler.apply_edits()


@pytest.fixture
def january(on, admin_client):
    """One month of work for two owners. Returns the first one's target."""
    on("2025-01-01")
    target = add_target("https://files.example.org/", owner="Web")
    add_target(OTHER, owner="Office")
    serve("/a.sql", "/b.sql", "/c.sql", "/late.sql", "/id_rsa", "/a.log", "/b.log")
    serve(f"{OTHER}/d.bak", f"{OTHER}/e.log", "https://nobody.example.org/f.log")
    for day, url in ((2, "/a.sql"), (4, "/b.sql"), (11, "/c.sql"), (21, f"{OTHER}/d.bak")):
        on(f"2025-01-{day:02}")
        remove(url)
    remove("/id_rsa")
    decide(admin_client, "accept", ids_of("a.log"), reason="r", until=date(2999, 1, 1))
    decide(admin_client, "dismiss", ids_of("b.log"), reason="r")
    on("2025-02-10")
    return target


def test_month_is_counted_by_severity_and_by_owner(january, summary):
    found = summary("2025-01")
    assert (found["complete"], found["as_of"]) == (True, "2025-02-01T00:00:00Z")
    assert found["total"] == {
        "open": 3,
        "removed": 1,
        "overdue": 2,
        "opened": 10,
        "reopened": 0,
        "fixed": 4,
        "accepted": 1,
        "dismissed": 1,
        "closed_with_rule": 0,
        "median_seconds_to_fix": 6.5 * DAY_SECONDS,
    }

    def rows(group):
        keys = (group, "open", "opened", "fixed", "overdue", "median_seconds_to_fix")
        return [tuple(row[key] for key in keys) for row in found[f"by_{group}"]]

    assert rows("severity") == [
        ("critical", 0, 1, 0, 1, None),
        ("high", 1, 4, 3, 1, 3 * DAY_SECONDS),
        ("medium", 0, 1, 1, 0, 20 * DAY_SECONDS),
        ("low", 2, 4, 0, 0, None),
    ]
    assert rows("owner") == [
        ("Web", 1, 7, 3, 2, 3 * DAY_SECONDS),
        (None, 1, 1, 0, 0, None),
        ("Office", 1, 2, 1, 0, 20 * DAY_SECONDS),
    ]
    assert nonzero(summary()["total"]) == {"open": 3, "removed": 1, "overdue": 2}


def test_one_owner_gets_only_their_own_figures(january, summary):
    found = summary("2025-01", owner="OFFICE")
    assert (found["owner"], found["by_owner"]) == (
        "Office",
        [{"owner": "Office", **found["total"]}],
    )
    assert [nonzero(point) for point in found["trend"]] == [
        {"month": "2025-01", "open": 1, "opened": 2, "fixed": 1}
    ]
    assert nonzero(summary("2025-01", owner="(none)")["total"]) == {"open": 1, "opened": 1}


def test_past_month_does_not_change_with_later_events(january, summary, on, admin_client):
    before = [summary("2025-01"), summary("2025-01", owner="Web")]
    serve("/a.sql", "/new.sql")
    decide(admin_client, "changed", ids_of("id_rsa"))
    decide(admin_client, "reopen", ids_of("b.log"))
    decide(admin_client, "assign", ids_of("f.log"), owner="Office")
    edit_rule("database-dump", severity=1)
    edit_rule("log", is_enabled=False)
    Deadline.objects.update_or_create({"days": 365}, severity=1)
    reconciler.apply_deadlines()
    january.owner = "New team"
    save_target(january)
    on("2025-03-05")
    february = summary("2025-02")
    assert nonzero(february["total"]) == {
        "open": 3,
        "opened": 1,
        "reopened": 2,
        "fixed": 1,
        "closed_with_rule": 3,
        "median_seconds_to_fix": 40 * DAY_SECONDS,
    }
    owners = {row["owner"]: (row["open"], row["fixed"]) for row in february["by_owner"]}
    assert owners == {"New team": (3, 0), "Office": (0, 0), "Web": (0, 1)}
    remove("/late.sql")
    Rule.objects.filter(name="database-dump").delete()
    january.delete()
    run("worker", "--once")
    assert [summary("2025-01"), summary("2025-01", owner="Web")] == before
    assert summary("2025-02") == february


@pytest.mark.parametrize("edit", [{"is_enabled": False}, {"query": "extension:dump"}])
def test_finding_closed_with_its_rule_is_not_a_fix(summary, edit):
    serve("/a.sql")
    edit_rule("database-dump", **edit)
    remove("/a.sql")
    assert nonzero(summary()["total"]) == {"opened": 1, "closed_with_rule": 1}


def test_months_meet_at_midnight_and_a_fix_is_timed_from_the_last_opening(summary, on):
    on("2024-12-31T23:59:59Z")
    serve("/a.sql")
    on("2025-01-01T00:00:00Z")
    remove("/a.sql")
    on("2025-03-01")
    serve("/a.sql")
    on("2025-03-03")
    remove("/a.sql")
    assert [nonzero(point) for point in summary()["trend"]] == [
        {"month": "2024-12", "open": 1, "opened": 1},
        {"month": "2025-01", "fixed": 1},
        {"month": "2025-02"},
        {"month": "2025-03", "reopened": 1, "fixed": 1},
    ]
    assert summary()["total"]["median_seconds_to_fix"] == 2 * DAY_SECONDS


def test_trend_covers_a_year_and_carries_older_findings(summary, on):
    on("2023-05-01")
    serve("/a.sql")
    on("2025-02-01")
    trend = summary()["trend"]
    assert (len(trend), trend[0]["month"], {p["open"] for p in trend}) == (12, "2024-03", {1})


@pytest.mark.searches
@pytest.mark.parametrize("hidden", ["other.example.org", f"{OTHER}/x/", hashes("x")["md5"]])
@pytest.mark.parametrize("most_listed", [1, 100])
def test_suppressed_files_are_in_no_figure(summary, on, client, monkeypatch, hidden, most_listed):
    monkeypatch.setattr("search.findings.services._MOST_HIDDEN_FILES_LISTED", most_listed)
    on("2025-01-01")
    serve("/a.sql")
    on("2025-02-01")
    before = summary("2025-01")
    on("2025-01-02")
    add_target(f"{OTHER}/x/", owner="Office")
    store(*({"url": f"{OTHER}/x/{name}", **hashes("x")} for name in ("b.sql", "c.log")))
    on("2025-02-01")
    assert summary("2025-01")["total"]["opened"] == 3
    run("suppress", hidden, "--reason=r")
    assert summary("2025-01") == before
    assert text(get(client, "/findings").find_class("tabs")[0]).endswith("All 1")


def test_no_figures_never_read_as_nothing_exposed(client, summary, on):
    on("2025-02-01")
    add_target(OTHER)
    serve("/plain")
    assert "does not show that nothing was exposed" in text(get(client, PAGE, month="2025-01"))
    [warning] = summary()["warnings"]
    assert "1 target could not be scanned in full" in warning
    assert warning in text(get(client, PAGE))
    assert run("report", "--format=csv").err == f"{warning}\n"
    assert summary(owner="(none)")["warnings"] == summary("2025-01")["warnings"] == []


def test_page_draws_the_trend_to_scale_and_gives_it_as_a_table(january, client):
    page = get(client, PAGE)
    [chart] = page.xpath("//svg[@role='img']")
    assert [text(label) for label in chart.xpath("g/text")] == ["0", "5", "10"]
    bars = [(bar.get("class"), bar.get("y"), bar.get("height")) for bar in chart.iter("rect")]
    assert bars == [("opened", "0.00%", "100.00%"), ("fixed", "60.00%", "40.00%")]
    assert chart.xpath("circle/@cy") == ["60.00%", "60.00%"]
    assert page.xpath("//*[@style] | //style") == []
    rows = page.xpath("//*[@aria-label='Trend']//tbody/tr")
    assert [text(cell) for cell in rows[0]] == ["January 2025", "3", "1", "10", "0", "4"]
    [earlier] = page.xpath("//a[@rel='prev']/@href")
    assert "Median time to fix6.5 days" in text(get(client, PAGE + earlier))


def test_command_prints_what_the_api_and_the_page_show(january, client, summary):
    def report(*options):
        ran = run("report", "--month=2025-01", *options)
        assert (ran.status, ran.err) == (0, "")
        return ran.out

    assert json.loads(report("--format=json", "--owner=web")) == summary("2025-01", owner="Web")
    sheet = report("--format=csv")
    assert sheet == client.get(API, {"month": "2025-01", "format": "csv"}).getvalue().decode()
    rows = list(csv.DictReader(io.StringIO(sheet)))
    for group in ("total", "severity", "owner"):
        assert sum(int(row["opened"]) for row in rows if row["group"] == group) == 10
    assert [row["owner"] for row in rows[-3:]] == ["Web", "(none)", "Office"]

    file, page = html.fromstring(report()), get(client, PAGE, month="2025-01")
    assert list(map(text, file.iter("table"))) == list(map(text, page.iter("table")))
    assert (file.xpath("//@href | //@src"), ".trend" in file.findtext(".//style")) == ([], True)


def test_owner_that_looks_like_a_formula_stays_text():
    add_target("https://files.example.org/", owner="=1+1")
    serve("/a.sql")
    rows = csv.DictReader(io.StringIO(run("report", "--format=csv", "--owner", "=1+1").out))
    assert {row["owner"] for row in rows} == {"'=1+1"}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("month", "2025-13", "is not a month"),
        ("month", "0000-01", "is not a month"),
        ("month", "9999-12", "has not begun"),
        ("owner", "nobody", "Unknown owner"),
        ("owner", "a\0b", "Unknown owner"),
    ],
)
def test_bad_month_or_owner_is_refused(client, name, value, message):
    answer, ran = client.get(API, {name: value}), run("report", f"--{name}={value}")
    assert (answer.status_code, message in answer.json()["error"]) == (400, True)
    assert message in text(get(client, PAGE, status=400, **{name: value}))
    assert (ran.status, ran.out, message in ran.err) == (2, "", True)


def test_blank_owner_and_unknown_format_are_refused(client):
    assert run("report", "--owner=")[:2] == (2, "")
    assert client.get(API, {"format": "xml"}).status_code == 400
