from collections import Counter

import pytest

from search.backends.timeline import timeline
from tests.support.index import day, hashes, store
from tests.support.pages import filenames, get, text

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.searches]

NL = {"country": "NL", "asn": 64500, "organization": "Example Hosting"}


def facets(client, **parameters):
    answer = client.get("/api/v1/facets", parameters).json()
    return {f["name"]: {v["value"]: v["count"] for v in f["values"]} for f in answer["facets"]}


def test_each_facet_is_counted_and_can_be_included_or_excluded(client):
    store(
        {"url": "https://a.example/x.sql", "mime": "application/sql", **NL},
        {"url": "https://a.example/y.txt", "mime": "text/plain"},
        'https://b.example/z.t"x OR*',
    )
    assert facets(client) == {
        "exposure": {"Database or dump": 1},
        "host": {"a.example": 2, "b.example": 1},
        "country": {"Netherlands": 2},
        "network": {"Example Hosting AS64500": 2},
        "extension": {"sql": 1, "txt": 1, 't"x or*': 1},
        "mime": {"application/sql": 1, "text/plain": 1},
    }
    rows = get(client, q="x OR y OR z").get_element_by_id("facets").findall(".//li")
    assert len(rows) == 10
    for row in rows:
        include, exclude = (filenames(get(client, link.get("href"))) for link in row.iter("a"))
        assert (len(include), len(include + exclude)) == (int(row.findtext("span")), 3)


def test_facets_are_sent_after_the_cards_and_have_their_own_budget(client, settings):
    store("/a.sql")
    settings.FACET_SECONDS = 1e-9
    cards, rest = map(bytes.decode, client.get("/?q=a").streaming_content)
    assert ("a.sql" in cards, "FILESEARCH_FACET_SECONDS" in rest) == (True, True)


@pytest.mark.parametrize("query", ["", "extension:log"])
def test_facets_of_many_matches_say_that_they_are_estimates(client, monkeypatch, query):
    monkeypatch.setattr("search.backends.sql.strategies.MAX_COUNT", 50)
    monkeypatch.setattr("search.backends.sql.strategies.SAMPLE_ROWS", 40)
    monkeypatch.setattr("search.backends.base.MAX_COUNT", 50)
    monkeypatch.setattr("search.backends.base.SAMPLE_ROWS", 100)
    store(*(f"https://{'ab'[n >= 300]}.example/{n}.log" for n in range(400)))
    store(*(f"https://a.example/{n}.txt" for n in range(2000 * bool(query))))
    assert facets(client, q=query)["host"] == pytest.approx(
        {"a.example": 300, "b.example": 100}, abs=15
    )
    assert "Estimated from a sample" in text(get(client, q=query).get_element_by_id("facets"))


def test_timeline_bar_narrows_to_its_days(client):
    store({"url": "/a", "last_seen": day(1)}, {"url": "/b", "last_seen": day(9)})
    links = get(client).xpath("//svg//a/@href")
    assert [filenames(get(client, link)) for link in links] == [["a"], ["b"]]


@pytest.mark.once
@pytest.mark.parametrize("span", [0, 3599, 10**6, 10**8, 10**9, 253402300799])
def test_timeline_holds_every_time_in_a_few_bars(span):
    bars = timeline(Counter([0, span // 2, span]))
    assert (sum(bar.files for bar in bars), len(bars) <= 49) == (3, True)


@pytest.mark.parametrize("choice", ["nonsense", "size:x", "zzz:1", "host:\0"])
def test_bad_choice_is_refused(client, choice):
    assert "Bad value for with" in client.get("/api/v1/search", {"with": choice}).json()["error"]


def groups(client, by, **parameters):
    url, found = "/api/v1/groups", []
    parameters |= {"group": by, "sort": "first_seen", "limit": 2}
    while url:
        answer, parameters = client.get(url, parameters).json(), None
        found += [(row["url"], row["matches"]) for row in answer["results"]]
        url = answer["next"]
    return found


def test_copies_and_www_aliases_are_grouped_into_one_card(client):
    store(
        *({"url": f"https://a.example/lib{n}/x", **hashes("x")} for n in range(40)),
        {"url": "https://www.a.example/lib/x", **hashes("x")},
        "https://b.example/unhashed",
        "https://b.example/also",
        {"url": "https://c.example/y", **hashes("y")},
    )
    first, b, c = "https://a.example/lib0/x", "https://b.example/", "https://c.example/y"
    assert groups(client, "content") == [(first, 41), (f"{b}unhashed", 1), (f"{b}also", 1), (c, 1)]
    assert groups(client, "host") == [(first, 41), (f"{b}unhashed", 2), (c, 1)]
    assert groups(client, "content", q="directory:lib1") == [("https://a.example/lib1/x", 11)]
    [link] = get(client, group="content").find_class("folded")
    assert text(link) == "seen in 41 places"
    assert text(get(client, link.get("href")).find_class("count")[0]) == "41 results"


def test_host_groups_link_finds_just_what_was_counted(client):
    store("https://a.example/1", "https://www.a.example/2", "https://files.a.example/3")
    [link] = get(client, group="host").find_class("folded")
    assert filenames(get(client, link.get("href"))) == ["2", "1"]


def test_status_can_be_chosen(client):
    store("/here", {"url": "/gone", "status": "gone"})
    assert filenames(get(client, **{"with": "status:gone"})) == ["gone"]


def test_timeline_of_one_bar_is_left_out(client):
    store("/a")
    assert get(client).xpath("//svg") == []
