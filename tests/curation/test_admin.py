import re

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext

from search.models import File, Host, Name, Observation
from tests.support.index import BASE, day, found, hashes, names, store
from tests.support.pages import get, text

pytestmark = pytest.mark.django_db

A, B = hashes("A"), hashes("B")


@pytest.fixture(autouse=True)
def rows():
    store(
        {"url": "/a.sql", "country": "CA", "asn": 64500, "size": 5, "last_seen": day(1), **A},
        {"url": "/b.txt", "status": "gone", "mime": "text/plain", "md5": B["md5"]},
        {"url": "http://bücher.example/c.sql", "country": "NL", "organization": "Größe", **A},
    )


def url_of(row, action="change"):
    return f"/admin/search/{row._meta.model_name}/{row.pk}/{action}/"


def edit(client, row, **changed):
    [form] = get(client, url_of(row)).xpath("//*[@id='content-main']/form")
    return client.post(url_of(row), dict(form.form_values()) | changed)


def observation(name):
    return Observation.objects.get(name__text=name)


def listed(page):
    return sorted(text(cell) for cell in page.xpath("//*[@id='result_list']/tbody//th"))


@pytest.mark.parametrize(
    ("model", "parameters", "expected"),
    [
        ("observation", {}, "a.sql b.txt c.sql"),
        ("observation", {"q": "ext:sql -country:NL"}, "a.sql"),
        ("observation", {"status__exact": 1}, "b.txt"),
        ("observation", {"host": "bücher.example"}, "c.sql"),
        ("observation", {"country": "Canada", "mime": "text/*"}, "b.txt"),
        ("host", {"q": "GRÖSSE"}, "xn--bcher-kva.example"),
        ("host", {"country": "ca"}, "files.example.org"),
        ("host", {"network": "AS64500"}, "files.example.org"),
    ],
)
def test_search_and_filters(admin_client, model, parameters, expected):
    assert listed(get(admin_client, f"/admin/search/{model}/", **parameters)) == expected.split()


@pytest.mark.parametrize("parameters", [{"q": B["md5"][:7].upper()}, {"missing": "sha256"}])
def test_files_are_found_by_the_start_of_a_hash_or_by_a_missing_one(admin_client, parameters):
    page = get(admin_client, "/admin/search/file/", **parameters)
    assert [text(cell) for cell in page.find_class("field-shown_md5")] == [B["md5"]]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("observation/?q=sha265:a", "Did you mean"),
        ("observation/?country=Atlantis", "not a country"),
        ("host/?q=%00", "NUL"),
        ("file/?q=xyz", "hex digits"),
    ],
)
def test_bad_search_is_explained(admin_client, path, message):
    assert message in admin_client.get(f"/admin/search/{path}", follow=True).content.decode()


@pytest.mark.searches
def test_host_edit_shows_in_search_at_once_and_pins_only_what_changed(admin_client):
    host = Host.objects.get(name="files.example.org")
    edit(admin_client, host, country_code="Japan", organization="New Owner")
    assert names("country:JP org:new") == ["a.sql"]
    store({"url": "/a.sql", "country": "BR", "asn": 64501})
    assert names("country:JP asn:64501") == ["a.sql"]


@pytest.mark.searches
def test_observation_edit_shows_in_search_at_once(admin_client):
    changed = {"url": f"{BASE}/new/renamed.bak", "size": "", "mime": "Text/X-SQL"}
    assert edit(admin_client, observation("a.sql"), **changed).status_code == 302
    [row] = found("path:new/renamed mime:application/sql")
    assert (row["size"], row["sha256"], row["last_seen"]) == (None, A["sha256"], day(1))
    assert names("a.sql") == []


def test_saving_unchanged_changes_nothing(admin_client):
    before = found()
    for row in [*Observation.objects.all(), *File.objects.all(), *Host.objects.all()]:
        assert edit(admin_client, row).status_code == 302
    assert found() == before
    assert [host.curated for host in Host.objects.all()] == [{}, {}]


def test_observation_can_be_added(admin_client):
    [form] = get(admin_client, "/admin/search/observation/add/").xpath(
        "//*[@id='content-main']/form"
    )
    values = dict(form.form_values()) | {"url": "http://new.example/d", "sha1_hex": A["sha1"]}
    assert admin_client.post("/admin/search/observation/add/", values).status_code == 302
    assert found("host:new.example")[0]["sha256"] == A["sha256"]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"url": f"{BASE}/b.txt"}, "another observation is current"),
        ({"url": "nonsense"}, "not a URL"),
        ({"first_seen": day(5)}, "later than"),
        ({"md5_hex": B["md5"]}, "correct that file"),
        ({"md5_hex": ""}, "clear it there"),
    ],
)
def test_bad_edit_is_refused(admin_client, changed, message):
    before = found()
    assert message in edit(admin_client, observation("a.sql"), **changed).content.decode()
    assert found() == before


def test_file_edit_reaches_its_observations_and_can_merge_two_files(admin_client):
    edit(admin_client, observation("a.sql").file, md5_hex="")
    assert names(f"md5:{A['md5']}") == []
    merged = edit(admin_client, observation("b.txt").file, sha256_hex=A["sha256"], _continue=1)
    assert merged.url == url_of(File.objects.get())
    assert names(f"status:any md5:{B['md5']} sha1:{A['sha1']}") == ["a.sql", "b.txt", "c.sql"]
    assert File.objects.count() == 1


@pytest.mark.parametrize(
    ("target", "left"),
    [
        (lambda: observation("a.sql"), ["b.txt", "c.sql"]),
        (lambda: observation("a.sql").host, ["c.sql"]),
        (lambda: observation("a.sql").file, ["b.txt"]),
    ],
    ids=["observation", "host", "file"],
)
def test_delete_says_what_goes_and_leaves_no_orphan_names(admin_client, target, left):
    row = target()
    assert f"Observations: {3 - len(left)}" in text(get(admin_client, url_of(row, "delete")))
    assert admin_client.post(url_of(row, "delete"), {"post": "yes"}).status_code == 302
    assert names("status:any") == sorted(Name.objects.values_list("text", flat=True)) == left
    assert not type(row).objects.filter(pk=row.pk).exists()


def test_select_all_deletes_every_match_and_only_those(admin_client):
    store(*(f"/many/{n}" for n in range(1000)))
    path = "/admin/search/observation/?q=dir:many"
    chosen = {
        "action": "delete_selected",
        "select_across": 1,
        "_selected_action": observation("7").pk,
    }
    assert "Observations: 1,000" in admin_client.post(path, chosen | {"index": 0}).content.decode()
    admin_client.post(path, chosen | {"post": "yes"})
    assert names("status:any") == ["a.sql", "b.txt", "c.sql"]


def test_deleting_a_host_needs_the_right_to_delete_its_observations(client, django_user_model):
    user = django_user_model.objects.create(username="staff", is_staff=True)
    rights = ["view_host", "delete_host", "view_file", "view_observation"]
    user.user_permissions.set(Permission.objects.filter(codename__in=rights))
    client.force_login(user)
    row = observation("a.sql")
    for viewed in (row, row.host, row.file):
        assert not get(client, url_of(viewed)).xpath("//input[@name='_save']")
    assert client.post(url_of(row.host, "delete"), {"post": "yes"}).status_code == 403
    chosen = {"action": "delete_selected", "_selected_action": row.host_id, "post": "yes"}
    assert client.post("/admin/search/host/", chosen).status_code == 403
    assert len(found()) == 3


def test_no_page_counts_or_loads_a_whole_table(admin_client, monkeypatch):
    # The warnings read only the small tables of jobs, workers and targets.
    monkeypatch.setattr("search.templatetags.operations.current_warnings", list)
    row = observation("a.sql")
    paths = ["/admin/", "/admin/search/observation/add/"]
    for each in (row, row.host, row.file):
        changelist = f"/admin/search/{each._meta.model_name}/"
        paths += [changelist, f"{changelist}?_facets=1", url_of(each), url_of(each, "delete")]
    store(*({"url": f"http://h{n}.example/{n}", **hashes(str(n))} for n in range(60)))
    with CaptureQueriesContext(connection) as queries:
        for path in paths:
            get(admin_client, path)
    reads = [query["sql"] for query in queries if '"search_' in query["sql"]]
    assert 20 < len(reads) < 40
    assert [sql for sql in reads if not re.search(r"LIMIT \d+", sql)] == []
