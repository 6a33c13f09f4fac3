import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User

from search.models import AuditLogEntry, Estate, Host, Note, Observation, Owner, Rule, Suppression
from search.web.admin.audited import AuditedAdmin
from tests.support.index import run, store
from tests.support.pages import get, text

pytestmark = pytest.mark.django_db


def log():
    return list(
        AuditLogEntry.objects.order_by("id").values_list("who", "action", "subject", "changes")
    )


def test_correction_is_logged_with_both_values_and_holds(member):
    row = {"url": "/a", "country": "CA", "ip": "192.0.2.1"}
    store(row)
    given = {"ip": "192.0.2.1", "country_code": "JP"}
    member("curator").post(f"/admin/search/host/{Host.objects.get().pk}/change/", given)
    store(row)
    run("enrich")
    assert Host.objects.get().country_code == "JP"
    User.objects.all().delete()
    assert log() == [("curator", "changed", "host files.example.org", [["Country", "CA", "JP"]])]


def test_each_kind_of_act_is_one_entry(admin_client, rules):
    store("/a.log", *(f"/many/{n}" for n in range(60)))
    finding = {"rule": "log", "observation": Observation.objects.earliest("id").pk}
    everything = {"select_across": 1, "_selected_action": finding["observation"], "post": "yes"}
    admin_client.post("/notes/", {"subject": "files.example.org", "tag": "ours"})
    admin_client.delete(f"/api/v1/notes/{Note.objects.get().pk}")
    admin_client.post("/findings/accept", finding)
    admin_client.post("/api/v1/findings/raise", finding)
    admin_client.post("/api/v1/lists", {"name": "case", "hashes": "0" * 32})
    admin_client.post(
        "/admin/search/observation/?q=dir:many", everything | {"action": "delete_selected"}
    )
    admin_client.post(
        f"/admin/search/rule/{Rule.objects.get(name='log').pk}/delete/", {"post": "yes"}
    )
    run("suppress", "example.org", "--reason", "Asked to", "--purge")
    assert [f"{action} {subject}"[:23] for _, action, subject, _ in log()] == [
        "added note on files.exa",
        "deleted note on files.e",
        "accepted finding log at",
        "raised again finding lo",
        "added hash list case",
        "deleted 60 observations",
        "deleted exposure rule L",
        "suppressed example.org",
        "purged example.org",
    ]
    assert [who.endswith("(command line)") for who, *_ in log()] == [False] * 7 + [True] * 2
    assert "reason: – → Asked to" in text(get(admin_client, "/admin/search/auditlogentry/"))


def test_accounts_are_logged_without_their_passwords(admin_client):
    password = {"password1": "a long way round", "password2": "a long way round"}
    group = Group.objects.get(name="curator").pk
    admin_client.post("/admin/auth/user/add/", {"username": "new", "groups": group, **password})
    user = User.objects.get(username="new")
    admin_client.post(f"/admin/auth/user/{user.pk}/password/", password)
    assert [action for _, action, *_ in log()] == ["added", "changed"]
    assert (["Groups", "", "curator"] in log()[0][3], "long way" in str(log())) == (True, False)
    assert user.is_staff


def test_no_admin_page_is_left_out_and_no_entry_can_be_changed(admin_client):
    run("suppress", "example.org", "--reason", "Asked to")
    path = f"/admin/search/auditlogentry/{AuditLogEntry.objects.get().pk}"
    statuses = [
        admin_client.post(f"{path}/{verb}/", {"post": "yes"}).status_code
        for verb in ("change", "delete")
    ]
    assert statuses == [403, 403]
    pages = admin.site._registry
    # Their services write the log.
    others = {model for model in pages if not isinstance(pages[model], AuditedAdmin)}
    assert others == {Estate, Owner, Suppression}
