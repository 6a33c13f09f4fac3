import jsonschema
import pytest
from drf_spectacular.validation import validate_schema

from tests.support.index import day, found, hashes, names, store
from tests.support.pages import get

pytestmark = pytest.mark.django_db


def test_next_leads_through_every_match(client):
    store(*({"url": f"/{n}.sql", "size": n} for n in range(5)), "/other")
    url, records = "/api/v1/search?q=ext:sql&sort=size&limit=2&size_min=0", []
    while url:
        answer = client.get(url, headers={"accept": "text/html"}).json()
        assert list(answer) == ["count", "count_is_exact", "next", "results"]
        assert (answer["count"], answer["count_is_exact"]) == (5, True)
        url, records = answer["next"], records + answer["results"]
    assert records == found("ext:sql", sort="size")


@pytest.mark.parametrize(
    ("parameters", "position"),
    [({"q": "a (b"}, 2), ({"limit": "1001"}, None), ({"limit": "x"}, None), ({"sort": "x"}, None)],
)
def test_bad_request_is_400_with_error_and_position(client, parameters, position):
    response = client.get("/api/v1/search", parameters)
    assert response.status_code == 400
    assert list(response.json()) == ["error", "position"]
    assert response.json()["position"] == position


def test_search_that_runs_out_of_time_names_the_limit(client, settings):
    settings.QUERY_SECONDS = 1e-9
    assert "time limit" in client.get("/api/v1/search").json()["error"]


def test_schema_is_valid_and_matches_the_answers(client):
    schema = client.get("/api/v1/schema").json()
    validate_schema(schema)
    documented = {p["name"] for p in schema["paths"]["/api/v1/search"]["get"]["parameters"]}
    inputs = set(get(client).xpath("//form//@name"))
    assert documented == inputs | {"limit", "cursor", "with", "without"}

    store("/bare", {"url": "/full", "size": 1, "asn": 1, "modified": day(1), **hashes("a")})
    properties = schema["components"]["schemas"]["Record"]["properties"]
    for record in client.get("/api/v1/search").json()["results"]:
        assert list(record) == list(properties)
        for key, value in record.items():
            if value is None:
                assert properties[key]["nullable"]
            else:
                jsonschema.validate(value, properties[key] | {"components": schema["components"]})


def test_leakix_items_have_no_nulls_where_clients_look(client):
    store({"url": "/a", "last_seen": day(2)})
    store({"url": "http://192.0.2.1/b", "modified": day(1), "last_seen": day(3)})
    answer = client.get("/json", {"q": "*"}).json()
    keys = ("url", "host", "ip", "filename", "last-modified", "last-updated")
    assert answer["status"] == "success"
    assert [[item[key] for key in keys] for item in answer["data"]] == [
        ["http://192.0.2.1/b", "192.0.2.1", "192.0.2.1", "b", day(1), day(3)],
        ["https://files.example.org/a", "files.example.org", "", "a", day(2), day(2)],
    ]


def test_leakix_queries_are_alternatives_in_pages_of_a_hundred(client):
    store(*(f"/{n}.{'sql' if n % 2 else 'bak'}" for n in range(130)), "/other")
    pages = [
        client.get("/json", {"q": "ext:sql ext:bak", "page": n}).json()["data"] for n in (0, 1, 99)
    ]
    assert [len(page) for page in pages] == [100, 30, 0]
    assert sorted(item["filename"] for page in pages for item in page) == names("-other")


@pytest.mark.parametrize("parameters", [{"q": "("}, {"page": "100"}, {"page": "-1"}])
def test_leakix_error_keeps_the_shape(client, parameters):
    response = client.get("/json", parameters)
    answer = response.json()
    assert (response.status_code, answer["status"], answer["data"]) == (400, "error", [])
    assert answer["error"]
