import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.index import day, hashes, store
from tests.support.pages import card_lines, filenames, get, query_of, text

pytestmark = pytest.mark.django_db

SHA1 = "89de7d14dc87c5a2a305478c14f00f953d5309ed"
SHA256 = "5d34090d965215ce8d6ce1bc12e178c681d83ab491dd649c49c2d6aa537cebfe"
FULL = {
    "url": "/app/venv/lib/torch/_functional_collectives.py",
    "country": "CA",
    "asn": 64500,
    "organization": "Example Hosting Ltd",
    "sha1": SHA1,
    "sha256": SHA256,
    "mime": "text/x-python",
    "size": 44441,
    "modified": "2025-08-07T14:39:13Z",
    "last_seen": day(9),
}


def test_card_shows_its_parts_in_order(client):
    store(FULL)
    page = get(client)
    assert card_lines(page) == [
        [
            "files.example.org · _functional_collectives.py",
            "/app/venv/lib/torch/",
            "Canada · Example Hosting Ltd",
            f"SHA1: {SHA1}",
            f"SHA256: {SHA256}",
            "text/x-python",
            "43.40KB",
            "2025-08-07 14:39:13 +0000 UTC",
        ]
    ]
    assert text(page.find(".//title")) == "File Search Engine"
    assert [text(a) for a in page.xpath("//header//nav/a")][:4] == [
        "Search",
        "Syntax",
        "Fields",
        "API",
    ]


def test_unknown_parts_are_left_out_with_their_separators(client):
    store({"url": "http://a.example:8080/x", "organization": "Owner", "last_seen": day(1)})
    assert card_lines(get(client)) == [
        ["a.example:8080 · x", "/", "Owner", "last seen 2025-01-01 00:00:00 +0000 UTC"]
    ]


def test_no_two_cards_look_alike(client):
    urls = ["http://a.example/caf%E9", "http://a.example/caf%E8", "https://a.example/caf%E9"]
    urls += ["http://a.example:81/caf%E9", "http://a.example/caf%E9?v=2"]
    store(*({"url": url, "last_seen": day(1)} for url in urls))
    for number, content in enumerate("ABABA", 1):
        store({"url": "/b", "last_seen": day(number), "modified": day(1), **hashes(content)})
    cards = [text(card) for card in get(client, q="status:any").find_class("card")]
    assert len(set(cards)) == len(cards) == 10


@pytest.mark.parametrize(
    "row",
    [
        FULL,
        {**FULL, "url": 'http://bücher.example:81/-a (b)/c%5C"*%0A%E9 AND', "status": "gone"},
        {"url": "http://[2001:db8::1]/" + "%22" * 2500 + "/?file=a", **hashes("a", "md5")},
    ],
    ids=["plain", "awkward", "long"],
)
def test_every_value_links_to_a_search_that_finds_its_card(client, row):
    store(row, {"url": "http://other.example/other/other", "last_seen": day(1)})
    [card] = get(client, q="status:any -other").find_class("card")
    links = card.xpath("./*[not(@class='marks')]//a")
    assert len(links) >= 5
    for link in links:
        assert [text(c) for c in get(client, q=query_of(link)).find_class("card")] == [text(card)]


def test_link_out_is_marked_and_sends_no_referrer(client):
    store("http://a.example/a b")
    [link] = get(client).find_class("external")
    assert (link.get("href"), link.get("referrerpolicy")) == (
        "http://a.example/a%20b",
        "no-referrer",
    )
    assert text(link) == "http ↗ (external link to the file)"


def test_text_from_outside_stays_text(client):
    attack = '<img src=x onerror="alert(1)">'
    store({"url": f"/{attack}/{attack}%E2%80%AE", "organization": attack})
    page = get(client, q=f'img OR "<script>{attack[:9]}"', network=attack[:8])
    assert page.xpath("//main//img | //main//script") == []
    assert filenames(page) == [attack + r"\u202e"]
    assert get(client, status=400, q=f"{attack} size:{attack}").xpath("//main//img") == []


def test_pages_hold_twenty_and_keep_the_query_sort_and_filters(client):
    store(*({"url": f"/{n}.sql", "size": n} for n in range(46)), "/other")
    first = get(client, q="ext:sql", sort="size", size_min="1")
    second = get(client, "/" + first.xpath("//a[@rel='next']/@href")[0])
    third = get(client, "/" + second.xpath("//a[@rel='next']/@href")[0])
    assert filenames(second) == [f"{n}.sql" for n in range(21, 41)]
    assert (len(filenames(third)), third.xpath("//a[@rel='next']")) == (5, [])
    assert text(third.find_class("count")[0]) == "45 results"
    back = get(client, "/" + second.xpath("//a[@rel='prev']/@href")[0])
    assert (filenames(back), back.xpath("//a[@rel='prev']")) == (filenames(first), [])


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"country": "CA"}, "a.py"),
        ({"country": "Netherlands"}, "b.png"),
        ({"network": "hosting"}, "a.py"),
        ({"network": "AS64501"}, "b.png"),
        ({"network": '" OR *'}, ""),
        ({"type": "image"}, "b.png"),
        ({"type": "image/*"}, "b.png"),
        ({"type": "text/x-python"}, "a.py"),
        ({"type": ".png"}, "b.png"),
        ({"size_min": "10 KB"}, "a.py"),
        ({"size_min": "0", "size_max": "0"}, "b.png"),
        ({"modified_after": "2025-08-07", "modified_before": "2025-08-07"}, "a.py"),
        ({"last_seen_after": "2025-01-10"}, "b.png"),
        ({"country": "", "size_min": ""}, "a.py b.png"),
    ],
)
@pytest.mark.parametrize("query", ["a.py OR b.png", "+(a.py b.png) c.py"])
def test_filters_narrow_the_whole_query(client, query, filters, expected):
    image = {"mime": "image/png", "size": 0, "country": "NL", "asn": 64501}
    store(
        FULL | {"url": "/a.py"}, FULL | {"url": "/c.py"}, {"url": "http://b.example/b.png"} | image
    )
    assert sorted(filenames(get(client, q=query, **filters))) == expected.split()


def test_page_says_how_it_read_the_query_and_what_it_ignored(client):
    page = get(client, q="+ext:sql backup", country="NL")
    assert text(page.find_class("reading")[0]) == (
        "Present files where the file name ends in “.sql” and the country is Netherlands."
    )
    assert "do not filter at all: the path or host contains “backup”" in text(page)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"q": "a sha265:b"}, 'at column 3. Did you mean "sha256"?'),
        ({"q": "\0"}, "cannot be searched for"),
        ({"sort": "name"}, "Unknown sort"),
        ({"cursor": "x"}, "first page"),
        ({"size_min": "big"}, "size filter"),
        ({"country": "Atlantis"}, "country filter"),
        ({"network": "\0"}, "network filter"),
    ],
)
def test_bad_request_is_explained(client, parameters, message):
    assert message in text(get(client, status=400, **parameters).get_element_by_id("problem"))


def test_empty_index_and_no_match_each_say_what_to_do(client):
    assert "filesearch crawl" in text(get(client).find_class("empty")[0])
    store({"url": "/a.sql", "status": "gone"})
    for query in ("a.sql", "+ext:sql b", ""):
        [advice] = get(client, q=query).find_class("empty")
        assert "No file matches" in text(advice)
        [wider] = advice.xpath(".//a[contains(., 'gone or replaced')]")
        assert filenames(get(client, q=query_of(wider))) == ["a.sql"]


def test_number_of_queries_does_not_grow_with_the_cards(client):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            get(client)
        return len(captured)

    store(FULL)
    with_one = queries()
    store(*({"url": f"http://h{n}.example/d{n}/f{n}", **hashes(str(n))} for n in range(19)))
    assert queries() == with_one


def test_unknown_name_for_the_site_is_refused(client):
    assert client.get("/", headers={"host": "rebound.example"}).status_code == 400


def test_health(client):
    assert client.get("/healthz").json() == {"status": "ok"}
