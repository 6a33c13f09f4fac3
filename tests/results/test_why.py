"""Cards and the content page say why a file is raised, and what is in it."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from search.models import Observation, Rule
from search.values.inspection import Evidence
from tests.support.index import BASE, found
from tests.support.inspected import put, put_uninspected, remove, secret, suppress
from tests.support.pages import get, query_of, text

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.searches]

AWS = secret("aws", "aws-access-token", 12, "config/prod.js")
KEY = secret("key", "private-key", 1, "tls/site.pem")


def why(page):
    return [[text(line) for line in each] for each in page.find_class("why")]


def test_card_says_how_far_a_file_that_its_name_raised_was_inspected(client):
    put_uninspected("/a/.env", "a")
    put("/b/.env", gap="it is encrypted")
    put("/c/.env", content="c", is_recognised=False)
    put("/d/.env", content="d")
    put_uninspected("/e/plain.txt", "e")
    put("/f/plain.zip", gap="x.xlsx: it is encrypted")
    assert sorted(why(get(client, q="host:example.org"))) == [
        ["Inspected in part: x.xlsx: it is encrypted"],
        ["Raised by its name; inspected in full: no secret or data was found"],
        ["Raised by its name; inspected in part: it is encrypted"],
        ["Raised by its name; inspected, but its kind was not recognised"],
        ["Raised by its name; not inspected"],
    ]


def test_card_starts_with_the_evidence_of_its_worst_rule_and_keeps_the_gap(client):
    dumps = [Evidence("database-rows", f"{number}.sql") for number in range(4)]
    put("/site.tgz", *dumps, AWS, gap="it expands too far")
    assert why(get(client, q="site")) == [
        [
            "AWS access key, line 12 of config/prod.js, in this archive",
            "Database or dump with rows, 0.sql, in this archive",
            "Database or dump with rows, 1.sql, in this archive",
            "and 2 more",
            "Inspected in part: it expands too far",
        ]
    ]


def test_name_is_not_blamed_for_a_file_raised_by_hand(admin_client):
    put_uninspected("/notes.txt", "notes")
    body = {"rule": "credentials", "observation": Observation.objects.get().pk}
    admin_client.post("/api/v1/findings/raise", body, "application/json")
    assert why(get(admin_client, q="notes")) == [["Raised by hand; not inspected"]]


def test_curators_rule_is_explained_by_what_its_query_asks_for(client):
    Rule.objects.update(is_enabled=False)
    Rule.objects.create(name="aws", title="AWS", severity=3, query="secret:(aws* gcp*) -secret:jwt")
    put("/site.tgz", KEY, AWS)
    assert why(get(client, q="site"))[0][0].startswith("AWS access key")


def test_cards_make_no_query_for_each_row(client):
    def count():
        with CaptureQueriesContext(connection) as queries:
            get(client, "/findings")
            get(client, "/host/files.example.org/report")
            get(client, f"/file/{digest}")
        return len(queries)

    digest = put("/a.js", AWS, secret("0"))
    count()
    before = count()
    for number in range(3):
        put(f"/{number}.js", AWS, secret(str(number)), content=str(number))
        put(f"/copy{number}.js", AWS, secret("0"))
    assert count() == before


def test_content_page_links_each_secret_to_its_visible_holders(admin_client):
    digest = put("/site.tgz", AWS, KEY, Evidence("keystore", "a.jks"))
    put("/gone.js", AWS)
    put("/huge.tgz", AWS, gap="it is too large", is_hashed=False)
    put("/hidden.js", AWS, KEY)
    remove("/gone.js")
    suppress(f"{BASE}/hidden.js")
    [table] = get(admin_client, f"/file/{digest}").find_class("found")
    assert [[text(cell) for cell in row][::2] for row in table.find("tbody")] == [
        ["AWS access key", "In 3 files"],
        ["Private key", "In no other file"],
        ["Keystore", ""],
    ]
    assert len(found(query_of(table.find(".//a")))) == 3
    rows = admin_client.get(f"/api/v1/files/{digest}").json()["evidence"]
    assert [(row["files"], row["changed"]) for row in rows] == [(3, None), (1, None), (0, None)]


def test_content_page_never_calls_an_unjudged_file_clean(client):
    pages = [
        put_uninspected("/a", "a"),
        put("/b", gap="it is encrypted"),
        put("/c", content="c", is_recognised=False),
        put("/d", content="d"),
    ]
    assert [
        text(get(client, f"/file/{each}").get_element_by_id("evidence").getnext()).partition(".")[0]
        for each in pages
    ] == [
        "Not inspected, so it is not known what it holds",
        "Inspected in part: it is encrypted",
        "Inspected, but its kind was not recognised",
        "Inspected in full: no secret or data was found",
    ]


def test_members_are_paged_as_text_and_a_cut_list_says_so(client, monkeypatch):
    monkeypatch.setattr("search.lookups.views._MEMBERS_PER_PAGE", 2)
    monkeypatch.setattr("search.results.inspections.MAX_MEMBER_PATHS", 3)
    odd = "<b>x</b>\x1b\u202e"
    digest = put("/a.zip", secret("a", member=odd), members=["a", "b", odd], gap=f"{odd}: broken")
    page = get(client, f"/file/{digest}", members=2)
    members = page.get_element_by_id("members")
    assert [text(each) for each in members.iter("li")] == [r"<b>x</b>\x1b\u202e"]
    assert "The list is cut" in text(members)
    assert text(page).count(r"<b>x</b>\x1b\u202e") == 3
