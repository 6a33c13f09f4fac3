"""The search page keeps what was chosen, and offers what was probably meant."""

from urllib.parse import parse_qs, urlsplit

import pytest

from search.query.hints import hint_for
from tests.support.index import hashes, run, store
from tests.support.pages import filenames, get, text

pytestmark = [pytest.mark.django_db, pytest.mark.searches]

CHOSEN = {"with": "country:NL", "size_min": "1", "sort": "size", "group": "host"}


def link(page, words):
    [found] = (a.get("href") for a in page.iter("a") if text(a) == words)
    return found


def parameters(url):
    return {name: value for name, [value] in parse_qs(urlsplit(url).query).items()}


@pytest.mark.once
def test_form_keeps_every_choice_through_an_error(client):
    [form] = get(client, status=400, q="extention:py", **CHOSEN).find_class("controls")
    assert {k: v for k, v in form.form_values() if v} == {"q": "extention:py", **CHOSEN}
    page = get(client, status=400, q="a", **{"with": "nonsense"})
    assert parameters(link(page, "With nonsense ×(remove)")) == {"q": "a"}


@pytest.mark.once
def test_each_link_changes_only_what_it_says(client):
    store("/other")
    page = get(client, q="a", **CHOSEN)
    past = link(page, "Include files that are gone or replaced")
    assert parameters(past) == {"q": "a status:any", **CHOSEN}
    for words in ("Clear filters", "Search without the filters"):
        assert parameters(link(page, words)) | {"size_min": "1"} == {"q": "a", **CHOSEN}


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        ("Artist - Title.mp3", "/Artist - Title.mp3"),
        ("backup_2025-01-01T10:30:00.sql", "/backup_2025-01-01T10:30:00.sql"),
        ("host.example.net:8080", "http://host.example.net:8080/a"),
        ("DO NOT DELETE.txt", "/DO NOT DELETE.txt"),
        ("Budget -final.xlsx", "/Budget -final.xlsx"),
        ("files.example.org/pub/a%20b.txt", "/pub/a b.txt"),
        ("https://files.example.org/pub/a b.txt", "/pub/a b.txt"),
        ("get.php?file=a.zip", "/get.php?file=a.zip"),
        ('12" mix (live.wav', '/12" mix (live.wav'),
    ],
)
def test_pasted_text_is_offered_as_it_stands(client, pasted, url):
    store(url, "https://other.example/Budget.txt")
    page = get(client, status=client.get("/", {"q": pasted}).status_code, q=pasted, sort="size")
    [offer] = page.xpath("//*[contains(@class, 'offer')]/a/@href")
    assert parameters(offer)["sort"] == "size"
    [name] = filenames(get(client, offer))
    assert name != "Budget.txt"


@pytest.mark.once
@pytest.mark.parametrize("query", ["budget -final", "extension:zip", "nothing", "a:b"])
def test_nothing_is_offered_that_would_find_nothing(client, query):
    store("/budget.txt")
    assert "offer" not in client.get("/", {"q": query}).getvalue().decode()


@pytest.mark.once
@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("extension:(sql, bak)", "extension:(sql bak)"),
        ("a -extension:sql,bak host:x.example", "a -extension:(sql bak) host:x.example"),
        ("extension:(sql|bak)", "extension:(sql bak)"),
        ("country:NL, DE size>10MB", "country:(NL DE) size:>10MB"),
        ("filename:(a, b) modified >= 2025-01-01", "filename:(a b) modified:>=2025-01-01"),
        ("host=x.example", "host:x.example"),
        ("mime:pdf", "mime:application/pdf"),
        ("size:(>1MB <10MB)", "size:(>1MB AND <10MB)"),
        ("size:(<1MB >10MB)", None),
        ("size:1,024 filename:a,b mime:image extension:(sql bak)", None),
        ('"size>10MB" filename:~"a|b" filename:~a|b x>y', None),
        ("https://x.example/get?name=a&size=3 file-size=3", None),
    ],
)
def test_slips_are_corrected_and_sound_queries_are_not(query, corrected):
    assert getattr(hint_for(query), "query", None) == corrected


@pytest.mark.once
def test_hint_reaches_the_page_the_api_and_the_command(client):
    store("/a.sql", "/b.bak")
    offer = link(get(client, q="extension:sql,bak"), "extension:(sql bak)")
    assert len(filenames(get(client, offer))) == 2
    answer = client.get("/api/v1/search", {"q": "extension:sql,bak\n"})
    assert "extension:(sql bak)" in answer["Search-Notice"]
    assert "extension:(sql bak)" in run("search", "extension:sql,bak").err


def test_pages_say_where_they_are_and_how_many_groups_there_are(client):
    store(*({"url": f"/{n}", **hashes(str(n % 25))} for n in range(45)), "/unhashed")

    def summary(page):
        return text(page.find_class("summary")[0]).partition(" All ")[0]

    second = get(client, "/" + link(get(client), "Next →"))
    third = get(client, "/" + link(second, "Next →"))
    back = get(client, "/" + link(third, "← Previous"))
    assert list(map(summary, (second, third, back))) == [
        "21–40 of 46 results",
        "41–46 of 46 results",
        "21–40 of 46 results",
    ]
    assert summary(get(client, group="content")) == "1–20 of 26 groups, from 46 results"
    assert summary(get(client, group="host")) == "1 group, from 46 results"


@pytest.mark.once
def test_card_shows_the_as_number_of_an_unknown_owner(client):
    store({"url": "/a", "asn": 64500})
    assert parameters(link(get(client).find_class("card")[0], "AS64500")) == {"q": "asn:64500"}


@pytest.mark.once
def test_slash_after_an_address_is_forgiven(client):
    answer = client.get("/host/files.example.org/files/?path=/a/")
    assert answer["Location"] == "/host/files.example.org/files?path=/a/"
    assert client.get("/nothing/").status_code == 404
