"""A list may be longer than SQLite's limit on parameters, which conftest.py sets to its default."""

import pytest

from search.models import Observation, Suppression, Target
from search.models.suppression import parse_target
from tests.support.index import BASE, hashes, names, store
from tests.support.monitoring import add_target


@pytest.mark.parametrize(
    ("column", "filler"),
    [
        ("id", lambda n: -n),
        ("file", lambda n: -n),
        ("host__name", lambda n: f"{n}.example"),
        ("file__md5", lambda n: n.to_bytes(16)),
    ],
    ids=["id", "foreign key", "text", "bytes"],
)
def test_filter_takes_any_number_of_values(db, column, filler):
    store({"url": "/a", **hashes("a")}, {"url": "https://other.example/b", **hashes("b")})
    rows = Observation.objects.values_list("name__text", flat=True)
    wanted = rows.filter(name__text="a").values_list(column, flat=True).get()
    among = {f"{column}__in": [*map(filler, range(33_000)), None, wanted]}
    assert (list(rows.filter(**among)), list(rows.exclude(**among))) == (["a"], ["b"])


def test_search_takes_thousands_of_targets_and_suppressions(db):
    store("/7/shown", "/8/hidden", "/elsewhere/other")
    add_target(f"{BASE}/first/")
    values = Target.objects.values().get() | {"id": None}
    places = ({"key": n, "url": f"{BASE}/{n}/", "directory": f"/{n}/"} for n in range(3000))
    Target.objects.bulk_create(Target(**values | place) for place in places)
    Suppression.objects.bulk_create(parse_target(f"{BASE}/{n}/hidden") for n in range(3000))
    assert (names("owner:web"), names("-owner:web")) == (["shown"], ["other"])
