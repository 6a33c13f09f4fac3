"""Forms do what they say, once, and ask first where a slip would be costly."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.timezone import localdate
from lxml import html

from search.models import (
    AuditLogEntry,
    File,
    HashList,
    Host,
    Note,
    Observation,
    Rule,
    SavedSearch,
    Suppression,
    Target,
    Token,
    Upload,
)
from tests.support.index import found, hashes, names, run, store
from tests.support.monitoring import add_target
from tests.support.pages import get, text

pytestmark = [pytest.mark.django_db, pytest.mark.once]

A = hashes("A")


@pytest.fixture(autouse=True)
def rows():
    store({"url": "/a.sql", "country": "CA", "organization": "Old", "size": 5, **A})


def admin_url(row, action="change"):
    return f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/{action}/"


def values_in(page):
    values = {}
    for name, value in page.xpath("//*[@id='content-main' or @id='main']//form")[0].form_values():
        values.setdefault(name, []).append(value)
    return values


def opened(client, row):
    """Open a row's form now, and return a function that saves it later."""
    values = values_in(get(client, admin_url(row)))
    return lambda **changed: send(client, admin_url(row), values | changed)


def send(client, url, values):
    values = {name: value for name, value in values.items() if value is not None}
    return html.fromstring(client.post(url, values, follow=True).getvalue().decode())


def agree(client, url, question):
    assert "Yes, go ahead" in text(question)
    return send(client, url, values_in(question))


def test_two_curators_each_save_only_what_they_changed(admin_client):
    first, second, third = (opened(admin_client, Host.objects.get()) for _ in range(3))
    first(country_code="NL")
    second(organization="New")
    assert Host.objects.get().curated == {"country_code": "NL", "organization": "New"}
    clash = third(country_code="DE", asn="64500")
    assert 'Someone has changed this to "NL"' in text(clash)
    assert Host.objects.get().facts[1:] == ("NL", None, "New")
    send(admin_client, admin_url(Host.objects.get()), values_in(clash))
    assert Host.objects.get().facts[1:] == ("DE", 64500, "New")


def test_observations_rules_and_users_merge_too(admin_client, rules):
    first, second = (opened(admin_client, Observation.objects.get()) for _ in range(2))
    first(size="6")
    second(mime="text/plain")
    assert [(row["size"], row["mime"]) for row in found()] == [(6, "text/plain")]

    first, second = (opened(admin_client, Rule.objects.get(name="log")) for _ in range(2))
    first(severity="3", is_enabled=None, fix="One.\r\nTwo.")
    second(title="Logs")
    assert Rule.objects.filter(severity=3, is_enabled=False, title="Logs", fix__contains="Two")
    assert ["Severity", "low", "high"] in AuditLogEntry.objects.order_by("id")[2].changes

    user, analysts = User.objects.create_user("ada"), Group.objects.get(name="analyst")
    user.groups.add(Group.objects.get(name="viewer"))
    first, second = (opened(admin_client, user) for _ in range(2))
    first(groups=[analysts.pk])
    second(email="ada@example.org")
    assert list(User.objects.get(email="ada@example.org").groups.all()) == [analysts]


def test_clearing_a_value_that_would_come_back_says_so(admin_client):
    assert "would come straight back" in text(
        opened(admin_client, Host.objects.get())(country_code="")
    )
    assert not AuditLogEntry.objects.exists()
    opened(admin_client, Host.objects.get())(country_code="NL")
    assert 'back to "CA"' in text(opened(admin_client, Host.objects.get())(country_code=""))


def test_suppressed_file_is_not_said_to_be_deleted(admin_client):
    run("suppress", A["sha256"], "--reason", "First")
    page = send(admin_client, admin_url(File.objects.get(), "delete"), {"post": "yes"})
    assert "Purge or lift that instead" in text(page)
    assert (
        Observation.objects.count(),
        AuditLogEntry.objects.filter(action="deleted").count(),
    ) == (1, 0)


def test_second_reason_is_kept_and_a_suppressions_page_lifts_it(admin_client):
    for reason in ("First", "Second", "Second"):
        run("suppress", "files.example.org", "--reason", reason)
    assert Suppression.objects.get().reason == "First; Second"
    [form] = get(admin_client, admin_url(Suppression.objects.get())).find_class("lift")
    admin_client.post(form.action, dict(form.form_values()))
    assert names("") == ["a.sql"]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("org", "hide 1 observation on 1 host"),
        ("id_rsa", "hide nothing now"),
        ("https://files.example.org/backup/*", "no wildcard"),
    ],
)
def test_odd_suppression_asks_first(admin_client, target, words):
    url = "/admin/search/suppression/add/"
    question = send(admin_client, url, {"target": target, "reason": "Asked"})
    assert (words in text(question), Suppression.objects.count()) == (True, 0)
    agree(admin_client, url, question)
    assert Suppression.objects.get().reason == "Asked"


def test_upload_counts_what_is_hidden_and_names_the_forms_fields(admin_client):
    run("suppress", "hidden.example", "--reason", "Asked")
    content = b"url,modified\nhttp://hidden.example/a,\nhttp://b.example/b,\n/c,03/04/2020\n"
    for name, data in (("a.csv", content), ("sums", f"{A['md5']}  a.sql\n".encode())):
        admin_client.post("/admin/search/upload/add/", {"file": SimpleUploadedFile(name, data)})
        run("worker", "--once")
    rows, sums = Upload.objects.order_by("id")
    assert "2 new, 0 changed, 0 unchanged, 1 rejected; 1 of them hidden" in rows.summary
    assert ("“Base URL”" in sums.report, "--" in sums.report) == (True, False)


def test_form_that_is_sent_twice_acts_once(admin_client):
    for _ in range(2):
        admin_client.post("/saved/new", {"name": "Dumps", "parameters": "q=sql"})
        again = admin_client.post("/account", {"name": "Script", "scope": "read"})
        admin_client.post("/notes/", {"subject": "files.example.org", "tag": "ours"})
    assert [model.objects.count() for model in (SavedSearch, Token, Note)] == [1, 1, 1]
    assert b"You have a token of this name" in again.content


def test_saved_search_is_deleted_only_after_asking(admin_client):
    url = admin_client.post("/saved/new", {"name": "Dumps"})["Location"] + "/delete"
    question = send(admin_client, url, {})
    assert ('"Dumps"' in text(question), SavedSearch.objects.count()) == (True, 1)
    agree(admin_client, url, question)
    assert not SavedSearch.objects.exists()


@pytest.mark.parametrize("access", ["", "login"])
def test_form_of_an_expired_sign_in_leads_back_to_its_page(client, settings, access):
    settings.ACCESS, page = access, "/host/files.example.org/report"
    headers = {"Referer": f"http://testserver{page}"}
    answer = client.post("/host/files.example.org/check", headers=headers, follow=True)
    assert answer.redirect_chain == [(f"/login?next={page}", 302)]
    assert b"nothing was done" in answer.content
    headers = {"Referer": "http://elsewhere.example/a"}
    assert client.post("/saved/1/delete", headers=headers)["Location"] == "/login?next=/"


def test_lists_keep_their_name_need_a_hash_and_ask_before_turning_malicious(admin_client):
    def file():
        return SimpleUploadedFile("hashes.txt", A["md5"].encode())

    page = send(admin_client, "/lookup", {"file": file(), "name": "case"})
    assert values_in(page)["name"] == ["case"]
    assert "no list was kept" in text(
        send(admin_client, "/lookup", {"hashes": "x", "name": "case", "keep": ""})
    )
    assert not HashList.objects.exists()
    send(admin_client, "/lookup", {"file": file(), "name": "case", "keep": ""})
    assert "Yes, go ahead" in text(opened(admin_client, HashList.objects.get())(is_malicious="on"))
    question = send(
        admin_client, "/lookup", {"file": file(), "name": "Case", "keep": "", "is_malicious": "on"}
    )
    assert ("show as infected: 1." in text(question), names("infected:true")) == (True, [])
    agree(admin_client, "/lookup", question)
    assert names("infected:true") == ["a.sql"]


def test_last_superuser_is_asked_before_their_own_demotion(admin_client, admin_user):
    question = opened(admin_client, admin_user)(is_superuser=None)
    assert ("last superuser" in text(question), User.objects.get().is_superuser) == (True, True)
    assert "Nobody will be able" in text(get(admin_client, admin_url(admin_user, "delete")))
    admin_client.post(admin_url(admin_user), values_in(question))
    assert not User.objects.get().is_superuser


def test_doubtful_date_on_a_target_is_not_saved_unasked(admin_client):
    target, yesterday = add_target("https://files.example.org/"), localdate() - timedelta(1)
    assert "write it like" in text(opened(admin_client, target)(authorised_until="03/04/2999"))
    question = opened(admin_client, target)(authorised_until=str(yesterday))
    assert Target.objects.get().authorised_until == localdate()
    agree(admin_client, admin_url(target), question)
    assert Target.objects.get().authorised_until == yesterday


def test_audit_log_is_searched_by_an_old_value(admin_client):
    for name in ("Größe", "New"):
        opened(admin_client, Host.objects.get())(organization=name)
    for old, entries in (("old", 1), ("Größe", 2)):
        page = get(admin_client, "/admin/search/auditlogentry/", q=old)
        assert len(page.xpath("//*[@id='result_list']/tbody/tr")) == entries


def test_curator_is_staff_only_while_the_admin_has_work_for_them():
    curators = Group.objects.get(name="curator")
    ada, bob, eve, tom = (User.objects.create_user(name) for name in ("ada", "bob", "eve", "tom"))
    curators.user_set.add(ada, bob, eve, tom)
    eve.user_permissions.add(Permission.objects.get(codename="view_host"))
    ada.groups.set([Group.objects.get(name="analyst")])
    bob.groups.clear()
    curators.user_set.remove(eve)
    assert [user.username for user in User.objects.filter(is_staff=True).order_by("id")] == [
        "eve",
        "tom",
    ]


@pytest.mark.django_db(transaction=True)
def test_deleted_host_is_explained_on_its_scan_and_on_coverage(admin_client, scan, target):
    scan()
    url = admin_url(Host.objects.get(name="127.0.0.1"), "delete")
    assert "Targets that remain" in text(send(admin_client, url, {"post": "yes"}))
    page = text(get(admin_client, Target.objects.get().last_scan.get_absolute_url()))
    assert ("2 of these have since been deleted" in page, "recorded no file" in page) == (
        True,
        False,
    )
    assert "2 of them have since been deleted" in text(get(admin_client, "/coverage"))
    scan()
    assert "deleted" not in text(get(admin_client, "/coverage"))
