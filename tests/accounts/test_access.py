import re
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from benchmarks.product import fetch
from search.accounts.tokens import make_token
from search.db import counters
from search.models import Note, Observation, Token
from tests.support.index import store
from tests.support.pages import get, text

pytestmark = pytest.mark.django_db

NOTE = {"subject": "files.example.org", "tag": "ours"}


@pytest.fixture(autouse=True)
def login_mode(settings):
    settings.ACCESS = "login"
    counters.prepare()


def every_path(patterns, prefix="/"):
    for entry in patterns:
        form, names = normalize(entry.pattern.regex.pattern)[0]
        path = prefix + form % dict.fromkeys(names, "1")
        yield from (
            every_path(entry.url_patterns, path) if isinstance(entry, URLResolver) else [path]
        )


def bearer(user, scope="full"):
    return Client(True, headers={"Authorization": f"Bearer {make_token(user, 'a', scope)}"})


@pytest.mark.parametrize("method", ["get", "post", "head", "options", "delete"])
def test_every_route_but_signing_in_and_health_needs_a_user(client, method):
    def is_refused(path):
        response = getattr(client, method)(path)
        return response.status_code == 401 or response.get("Location", "").startswith("/login?")

    paths = list(every_path(get_resolver().url_patterns))
    assert {"/export", "/metrics", "/api/v1/hosts/1/report", "/admin/search/host/"} <= set(paths)
    signing_in = {"/login", "/login/sso", "/login/sso/callback", "/admin/login/"}
    assert {path for path in paths if not is_refused(path)} == signing_in | {"/healthz"}
    assert client.get("/static/site.css").status_code == 200
    assert client.get("/healthz").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({}, 200),
        ({"HTTP_HOST": "[::1]:8000", "REMOTE_ADDR": "::1"}, 200),
        ({"HTTP_HOST": "127.0.0.1", "REMOTE_ADDR": "::ffff:127.0.0.1"}, 200),
        ({"REMOTE_ADDR": "192.0.2.1"}, 401),
        ({"REMOTE_ADDR": ""}, 401),
        ({"HTTP_HOST": "search.example.org"}, 401),
        ({"HTTP_HOST": "localhost.example.org"}, 401),
        ({"HTTP_X_FORWARDED_FOR": "127.0.0.1"}, 401),
        ({"HTTP_X_FORWARDED_PROTO": "https"}, 401),
        ({"HTTP_FORWARDED": "for=192.0.2.1"}, 401),
        ({"HTTP_X_REAL_IP": "192.0.2.1"}, 401),
        ({"HTTP_VIA": "1.1 proxy"}, 401),
    ],
)
def test_by_default_only_this_machine_needs_no_account(client, settings, request_, status):
    settings.ACCESS, settings.ALLOWED_HOSTS = "", ["*"]
    given = {"HTTP_HOST": "localhost:8000", **request_}
    assert client.get("/api/v1/search", **given).status_code == status
    settings.ACCESS = "public"
    assert client.get("/api/v1/search", **given).status_code == 200
    assert client.get("/metrics", **given).status_code == 401


@pytest.mark.parametrize(
    ("group", "allowed"),
    [("viewer", 2), ("analyst", 6), ("curator", 11)],
)
def test_each_group_may_do_more_than_the_one_before(member, rules, group, allowed):
    store("/id_rsa")
    client, row_id = member(group), Observation.objects.get().pk
    finding = {"rule": "private-key", "observation": row_id}
    answers = [
        client.get("/api/v1/search"),
        client.post("/api/v1/saved-searches", {"name": "a", "q": "a"}),
        client.post("/api/v1/notes", NOTE),
        client.post("/notes/", NOTE),
        client.post("/api/v1/findings/accept", finding),
        client.post("/host/files.example.org/check"),
        client.post("/api/v1/lists", {"name": "a", "hashes": "0" * 32}),
        client.get(f"/suppress?observation={row_id}"),
        *(client.get(f"/admin/search/{name}/") for name in ("host", "target", "auditlogentry")),
        client.get("/admin/auth/user/"),
    ]
    succeeded = [a.status_code < 400 and "login" not in a.get("Location", "") for a in answers]
    assert succeeded == [True] * allowed + [False] * (len(answers) - allowed)


def test_token_is_shown_once_stored_hashed_and_revoked_by_its_user_alone(member, client):
    own, other = member("analyst"), member("viewer")
    page = own.post("/account", {"name": "Nightly", "scope": "read"}).content.decode()
    [secret] = re.findall(r"fse_[\w-]+", page)
    assert secret not in f"{text(get(own, '/account'))}{list(Token.objects.values())}"

    def statuses():
        return [
            client.get("/api/v1/search", headers={"Authorization": f"Bearer {secret}"}).status_code,
            client.get("/json", headers={"api-key": secret}).status_code,
        ]

    revoke = f"/account/tokens/{Token.objects.get().pk}/revoke"
    assert (other.post(revoke).status_code, statuses()) == (404, [200, 200])
    assert Token.objects.get().last_used
    assert (own.post(revoke).status_code, statuses()) == (302, [401, 401])
    assert client.get("/json").json().keys() == {"status", "data", "error"}


@pytest.mark.parametrize(
    ("scope", "statuses"),
    [
        ("full", [200, 200, 200, 201, 200, 403, 403, 403]),
        ("read", [200, 200, 200, 403, 403, 403, 403, 403]),
        ("metrics", [200, 403, 403, 403, 403, 403, 403, 403]),
    ],
)
def test_token_is_limited_to_its_scope(admin_user, scope, statuses):
    client = bearer(admin_user, scope)
    answers = [
        client.get("/metrics"),
        client.get("/export"),
        client.post("/api/v1/lookup", {"hashes": "0" * 32}),
        client.post("/api/v1/notes", NOTE),
        client.get("/api/v1/saved-searches"),
        client.post("/suppress"),
        client.get("/admin/"),
        client.post("/account", {"name": "b", "scope": "full"}),
    ]
    assert [answer.status_code for answer in answers] == statuses
    User.objects.update(is_active=False)
    assert client.get("/metrics").status_code == 401


def test_session_needs_its_csrf_token_and_a_leakix_key_causes_no_error(admin_user, settings):
    client = Client(enforce_csrf_checks=True)
    settings.ACCESS = "public"
    assert client.get("/json", headers={"api-key": "theirs"}).status_code == 200
    client.force_login(admin_user)
    assert [client.post(p, NOTE).status_code for p in ("/api/v1/notes", "/notes/")] == [403, 403]
    assert not Note.objects.exists()


@pytest.mark.parametrize("path", ["/login", "/admin/login/"])
def test_failed_sign_ins_lock_out_that_name_at_that_address(client, admin_user, settings, path):
    settings.PROXIES = [ip_network("127.0.0.1")]

    def sign_in(password, through):
        given = {"username": "admin", "password": password}
        return client.post(path, given, HTTP_X_FORWARDED_FOR=through)

    # What the client wrote in front of the proxy's own entry is not believed.
    tries = [sign_in("wrong", f"198.51.100.{n}, 192.0.2.1").status_code for n in range(5)]
    assert tries == [200] * 4 + [429]
    locked = sign_in("password", "192.0.2.1")
    assert (locked.status_code, locked["Retry-After"]) == (429, "900")
    assert sign_in("password", "192.0.2.2").status_code == 302


def test_rate_limit_is_per_user_and_sends_retry_after(member, settings, monkeypatch):
    settings.REQUESTS_PER_MINUTE = 40
    busy, other = member("viewer"), member("analyst")
    assert [busy.get("/export").status_code for _ in range(3)] == [200, 200, 429]
    assert [busy.get("/json").status_code for _ in range(41)] == [200] * 40 + [429]
    refused = busy.get("/api/v1/search")
    assert "limit of 40 requests a minute" in refused.json()["error"]
    assert (other.get("/").status_code, busy.get("/healthz").status_code) == (200, 200)
    later = counters.time.time() + int(refused["Retry-After"])
    monkeypatch.setattr(counters.time, "time", lambda: later)
    assert busy.get("/json").status_code == 200


@pytest.mark.once
@pytest.mark.parametrize(
    "site_settings", [{"FILESEARCH_REQUESTS_PER_MINUTE": "30", "FILESEARCH_WEB_WORKERS": "2"}]
)
def test_rate_limit_holds_across_the_servers_processes(site):
    with ThreadPoolExecutor(12) as pool:
        statuses = [status for _, status in pool.map(fetch, [f"{site}/json"] * 90)]
    assert sorted(statuses) == [200] * 30 + [429] * 60


def test_every_response_has_a_strict_csp_and_stays_out_of_shared_caches(admin_client):
    for path in ("/", "/admin/", "/api/v1/search", "/nothing"):
        response = admin_client.get(path)
        policy = response["Content-Security-Policy"]
        assert set(re.findall("'(.*?)'", policy)) == {"none", "self"}
        assert ("default-src 'none'" in policy, "private" in response["Cache-Control"]) == (
            True,
            True,
        )
