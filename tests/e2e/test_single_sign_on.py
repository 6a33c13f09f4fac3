"""Single sign-on against a real OpenID provider on loopback."""

import os
import subprocess
import sys

import pytest
import requests
from django.contrib.auth.models import User
from django.test import Client
from playwright.sync_api import expect

from benchmarks.servers import free_port, running
from search.accounts.tokens import make_token
from search.models import Identity
from tests.support.browser import chromium, faults
from tests.support.programs import MANAGE, call

pytestmark = [pytest.mark.once, pytest.mark.django_db]


@pytest.fixture(scope="module")
def provider():
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-m", "oidc_provider_mock", f"--port={port}"]
    apart = os.environ | {"PYTHONPATH": f"{sys.prefix}/provider"}
    with running(command, port, env=apart, **quiet) as url:
        yield url


@pytest.fixture
def site_settings(provider):
    values = {"ISSUER": provider, "CLIENT_ID": "search", "CLIENT_SECRET": "made-up", "ONLY": "1"}
    values |= {"CURATOR_GROUPS": "security, admins"}
    return {f"FILESEARCH_OIDC_{k}": v for k, v in values.items()} | {"FILESEARCH_ACCESS": "login"}


def set_claims(provider, subject, **claims):
    requests.put(f"{provider}/users/{subject}", json=claims, timeout=10).raise_for_status()


@pytest.fixture
def sign_in(provider, settings):
    """Go through the whole flow with a new client, and return it and the last answer."""
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID = provider, "search"
    settings.OIDC_CLIENT_SECRET, settings.ACCESS = "made-up", "login"

    def sign_in(subject, alter=lambda url: url, page="/account", **claims):
        set_claims(provider, subject, **claims)
        client = Client(headers={"Host": "localhost"})
        asking = alter(client.get("/login/sso", {"next": page})["Location"])
        back = requests.post(asking, {"sub": subject}, allow_redirects=False, timeout=10)
        return client, client.get(back.headers["Location"])

    return sign_in


def test_curator_signs_in_from_the_admin_and_passwords_are_off(site, provider, curator):
    set_claims(provider, "s-1", email="ada@example.org", groups=["security"])
    with chromium(site, also=provider) as page:
        page.goto("/admin/search/host/")
        expect(page.get_by_label("Password")).to_have_count(0)
        assert faults(page) == []
        page.get_by_role("link", name="Sign in with single sign-on").click()
        page.get_by_placeholder("sub").fill("s-1")
        page.get_by_role("button", name="Authorize").click()
        expect(page).to_have_url(f"{site}/admin/search/host/")
        page.goto("/account")
        expect(page.locator(".heading")).to_contain_text("ada@example.org Curator")
    with requests.Session() as visitor:
        for path in ("/login", "/admin/login/"):
            visitor.cookies["csrftoken"] = token = "a" * 32
            given = {"username": "admin", "password": "password", "csrfmiddlewaretoken": token}
            assert visitor.post(site + path, given, allow_redirects=False).status_code == 200
        assert "sessionid" not in visitor.cookies


def test_roles_follow_the_providers_groups_at_each_sign_in(sign_in):
    first, answer = sign_in("s-2", groups=["curator", "other"])
    user = Identity.objects.get().user
    assert (answer["Location"], user.is_staff, user.has_usable_password()) == (
        "/account",
        True,
        False,
    )
    sign_in("s-2", groups="analyst")
    user = User.objects.get()
    assert ([group.name for group in user.groups.all()], user.is_staff) == (["analyst"], False)

    token = {"Authorization": f"Bearer {make_token(user, 'script', 'read')}"}
    assert sign_in("s-2", groups=["other"])[1].status_code == 403
    assert first.get("/account").status_code == 302
    assert Client().get("/api/v1/search", headers=token).status_code == 401
    assert sign_in("s-2", groups=["viewer"])[0].get("/account").status_code == 200

    User.objects.update(is_active=False)
    assert [sign_in("s-2", groups=g)[1].status_code for g in ([], ["viewer"])] == [403, 403]


def test_nobody_is_known_by_name_or_email_or_let_in_without_a_group(sign_in, admin_user):
    same = {"email": admin_user.email, "preferred_username": "admin"}
    answer = sign_in("s-3", **same)[1]
    assert (answer.status_code, b"no &quot;groups&quot; claim" in answer.content) == (403, True)
    for subject in ("s-3", "s-4"):
        answer = sign_in(subject, page="//elsewhere.example/", groups=["viewer"], **same)[1]
    assert answer["Location"] == "/"
    users = User.objects.order_by("id").values_list("username", "is_superuser")
    assert list(users) == [("admin", True), ("admin-2", False), ("admin-3", False)]


@pytest.mark.parametrize("part", ["state", "nonce"])
def test_answer_to_another_request_is_refused(sign_in, part):
    client, answer = sign_in(
        "s-5", lambda url: url.replace(f"{part}=", f"{part}=x"), groups=["viewer"]
    )
    assert (answer.status_code, client.get("/account").status_code) == (400, 302)
    assert not User.objects.exists()
    assert b'<a href="/login">Sign in</a>' in answer.content


def test_provider_that_is_down_or_is_another_gives_a_message(sign_in, provider, settings, client):
    for settings.OIDC_ISSUER in (f"http://127.0.0.1:{free_port()}", f"{provider}/other"):
        assert client.get("/login/sso").status_code == 502


def test_nothing_changes_unless_it_is_set_up_and_half_a_setup_is_refused(client, fresh):
    assert [client.get(path).status_code for path in ("/login/sso", "/admin/login/")] == [404, 200]
    assert b"single sign-on" not in client.get("/login").content
    half = {"FILESEARCH_OIDC_ISSUER": "https://id.example.org", "FILESEARCH_OIDC_CLIENT_ID": "a"}
    assert "needs FILESEARCH_OIDC_CLIENT_SECRET" in call(*MANAGE, "check", env=fresh | half).stderr
