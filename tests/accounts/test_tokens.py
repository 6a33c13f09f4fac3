"""Creating and revoking tokens, by command and through the API."""

import pytest
from django.contrib.auth.models import User

from search.models import AuditLogEntry, Token
from tests.support.api import Script, audited
from tests.support.index import run

pytestmark = [pytest.mark.django_db, pytest.mark.cases_once]

NEW = {"name": "pipeline", "scope": "read", "password": "password"}


@pytest.fixture
def api(settings):
    settings.ACCESS = "login"
    return Script("viewer")


def test_command_prints_only_a_token_that_works_until_it_is_replaced_or_revoked(api):
    create = ("tokens", "create", api.user.username, "--name", "pipeline", "--scope", "read")
    first = run(*create)
    [secret] = first.out.splitlines()
    api.use(secret)
    api("GET", "search")
    api("POST", "saved-searches", {"name": "a", "q": "a"}, 403)
    listing = run("tokens", "list", api.user.username).out
    assert [line.split()[-1] for line in listing.splitlines()] == ["NAME", "script", "pipeline"]
    assert secret not in listing + str(AuditLogEntry.objects.values())

    second = run(*create, "--replace").out.strip()
    api("GET", "search", status=401)
    api.use(second)
    api("GET", "search")
    assert run("tokens", "revoke", Token.objects.latest("id").pk).status == 0
    api("GET", "search", status=401)
    by_command = AuditLogEntry.objects.filter(who__endswith="(command line)").order_by("id")
    assert [entry.action for entry in by_command] == ["added", "deleted"] * 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("create", "nobody", "--name", "a"), 2, 'no user "nobody"'),
        (("create", "left", "--name", "a"), 1, "deactivated"),
        (("create", "left", "--name", " "), 2, "--name: "),
        (("create", "left", "--name", "a", "--scope", "all"), 2, "--scope"),
        (("revoke", "7"), 1, "no token 7"),
    ],
)
def test_command_refuses(arguments, status, message):
    User.objects.create_user("left", is_active=False)
    ran = run("tokens", *arguments)
    assert (ran.status, ran.out, message in ran.err, Token.objects.count()) == (status, "", True, 0)


def test_api_creates_one_token_of_a_name_and_shows_its_secret_once(api):
    made = api("POST", "tokens", NEW, 201)
    assert api("POST", "tokens", NEW, 409)["error"].startswith("name: ")
    secret = made.pop("token")
    assert api("GET", "tokens")[1:] == [made]
    replaced = api("POST", "tokens", NEW | {"replace": True}, 201)
    assert [row["name"] for row in api("GET", "tokens")] == ["script", "pipeline"]
    api.use(secret)
    api("GET", "search", status=401)
    api.use(replaced["token"])
    api("GET", "search")
    api("GET", "tokens", status=403)
    api("POST", "tokens", NEW | {"name": "wider", "scope": "full"}, 403)


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"password": "wrong"}, 403, "password: "),
        ({"password": ""}, 400, "password: "),
        ({"scope": "all"}, 400, "scope: "),
        ({"name": "a" * 101}, 400, "name: "),
        ({"user": "admin"}, 400, '"user": '),
    ],
)
def test_api_refuses_a_bad_token(api, change, status, message):
    assert api("POST", "tokens", NEW | change, status)["error"].startswith(message)
    assert Token.objects.count() == 1


def test_wrong_passwords_end_in_a_lock_out(api):
    for status in (403, 403, 403, 403, 429):
        api("POST", "tokens", NEW | {"password": "wrong"}, status)
    api("POST", "tokens", NEW, 429)
    assert Token.objects.count() == 1


def test_api_revokes_only_your_own(api):
    other = Script("curator")
    [own] = api("GET", "tokens")
    other("DELETE", f"tokens/{own['id']}", status=404)
    api("DELETE", f"tokens/{own['id']}", status=204)
    api("GET", "tokens", status=401)
    assert audited("token")[-1][0] == "deleted"
