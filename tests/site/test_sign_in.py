"""Signing in leads back to the page that was asked for, or says that it cannot."""

from urllib.parse import quote

import pytest

from tests.support.pages import get, text

LONGEST = quote("𠮷" * 2000)


@pytest.mark.parametrize(
    ("access", "path"),
    [("login", "/"), ("public", "/saved/new"), ("public", "/admin/search/host/")],
)
def test_longest_query_leads_to_the_sign_in_page(db, client, settings, access, path):
    settings.ACCESS = access
    response = client.get(f"{path}?q={LONGEST}", follow=True)
    assert (response.status_code, response.request["PATH_INFO"]) == (200, "/login")
    assert "too long to return to" in response.text


@pytest.mark.parametrize(("query", "returns"), [("a%26b", True), ("a" * 2000 + "+" * 60, False)])
def test_visitor_is_returned_or_told_why_not(admin_user, client, settings, query, returns):
    settings.ACCESS = "login"
    page = get(client, client.get(f"/?q={query}").url)
    form = {"username": "admin", "password": "password", "next": page.forms[0].fields["next"] or ""}
    assert ("too long to return to" in text(page)) is not returns
    assert client.post("/login", form).url == (f"/?q={query}" if returns else "/")


def test_sign_in_link_stays_short_enough_to_follow(db, client):
    def link(query):
        return get(client, f"/?q={query}").xpath("//a[.='Sign in']/@href")

    assert (link("a"), link(LONGEST)) == (["/login?next=/%3Fq%3Da"], ["/login?next="])
