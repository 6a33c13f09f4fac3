import pytest

from search.models import Host, HostSummary
from tests.support.index import store
from tests.support.pages import filenames, get, text

pytestmark = pytest.mark.django_db

HOST = "/host/files.example.org"


def rows(page):
    return [
        [text(cell) for cell in row] for row in page.xpath("//table[@class='folders']/tbody/tr")
    ]


def test_unknown_sizes_never_add_up_to_nothing(client):
    store("/dumps/a.sql", "/mixed/a", {"url": "/mixed/b", "size": 5}, {"url": "/z/c", "size": 0})
    # As the first release stored it.
    HostSummary.objects.create(host=Host.objects.get(), directories='[["/dumps/", 1, 0]]')
    page = get(client, HOST)
    assert [row[2] for row in rows(page)] == ["unknown", "over 5.00B", "0.00B"]
    assert "over 5.00B in all (2 of unknown size)" in text(page)
    assert "below, of unknown size" in text(get(client, f"{HOST}/files", path="/dumps/"))
    assert client.get("/api/v1/hosts/files.example.org").json()["files_of_unknown_size"] == 2


def test_folders_whose_names_are_not_utf8_stay_apart(client):
    store("/caf%E9/a", "/caf%E8/b", "/caf%E8/deep/c", "/caf%C3%A9/d")
    page = get(client, f"{HOST}/files")
    assert [row[:2] for row in rows(page)] == [
        ["café/", "1"],
        ["caf\\xe8/", "2"],
        ["caf\\xe9/", "1"],
    ]
    links = page.xpath("//table[@class='folders']//a/@href")
    assert [filenames(get(client, link)) for link in links] == [["d"], ["b"], ["a"]]
