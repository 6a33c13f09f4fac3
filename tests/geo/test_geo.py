import gzip

import pytest
from django.core.exceptions import ImproperlyConfigured

from search import geo
from search.geo.mmdb import read_entry
from search.models import Host
from search.store.editing import correct_host
from search.values.record import HostFacts
from tests.support.index import day, names, run, store
from tests.support.programs import sample

pytestmark = pytest.mark.django_db

TABLE = (
    "192.0.2.128\t192.0.2.255\t0\tNone\tNot routed\r\n"
    "192.0.2.0\t192.0.2.127\t64500\tCA\tExample Hosting\r\n"
    "3325256704\t3325256959\t64502\tDE\tBy Number\r\n"
    "2001:db8::\t2001:db8::ffff\t64501\tNL\tSix & Co\r\n"
)


@pytest.fixture
def table(tmp_path, settings):
    (tmp_path / "ip2asn.tsv.gz").write_bytes(gzip.compress(TABLE.encode()))
    settings.GEO_FILES = [str(tmp_path / "ip2asn.tsv.gz")]


def facts():
    return Host.objects.get().facts[1:]


@pytest.mark.parametrize(
    ("ip", "expected"),
    [
        ("192.0.2.0", ("CA", 64500, "Example Hosting")),
        ("192.0.2.127", ("CA", 64500, "Example Hosting")),
        ("192.0.2.128", (None, None, None)),
        ("198.51.100.9", ("DE", 64502, "By Number")),
        ("2001:db8::ffff", ("NL", 64501, "Six & Co")),
        ("2001:db8::1:0", (None, None, None)),
        ("127.0.0.1", (None, None, None)),
    ],
)
def test_iptoasn_table(table, ip, expected):
    assert geo.locate(ip)[1:] == expected


@pytest.mark.parametrize(
    ("ip", "expected"),
    [
        ("89.160.20.112", ("SE", 29518, "Bredband2 AB")),
        ("216.160.83.56", ("US", 209, None)),
        ("81.2.69.160", ("GB", None, None)),
        # Neither file has a country for this one, so the built-in table gives it.
        ("1.128.0.1", ("AU", 1221, "Telstra Pty Ltd")),
        ("::1", (None, None, None)),
    ],
)
def test_mmdb_files(settings, ip, expected):
    settings.GEO_FILES = [sample(f"mmdb/GeoLite2-{kind}-Test.mmdb") for kind in ("ASN", "Country")]
    assert geo.locate(ip)[1:] == expected


@pytest.mark.parametrize(
    "entry",
    [
        {"country": "Canada", "country_code": "CA", "asn": "AS64500", "as_name": "Owner"},
        {"country": "CA", "country_name": "Canada", "asn": "AS64500", "as_name": "Owner"},
        {
            "country_code": "CA",
            "autonomous_system_number": 64500,
            "autonomous_system_organization": "Owner",
        },
    ],
)
def test_other_mmdb_layouts(entry):
    assert read_entry(entry) == HostFacts(None, "CA", 64500, "Owner")


def test_country_is_known_with_no_database():
    store({"url": "/a", "ip": "89.160.20.112"})
    assert facts() == ("SE", None, None)


def test_curator_overrides_newest_record_which_overrides_geo_databases(table):
    store("http://192.0.2.1/a")
    assert facts() == ("CA", 64500, "Example Hosting")
    store({"url": "http://192.0.2.1/a", "country": "DE", "last_seen": day(2)})
    store({"url": "http://192.0.2.1/b", "country": "FR", "asn": 64499, "last_seen": day(1)})
    assert facts() == ("DE", 64499, None)

    correct_host(Host.objects.get().pk, {"country_code": "JP"})
    store({"url": "http://192.0.2.1/a", "country": "BR"})
    run("enrich")
    assert facts()[0] == "JP"
    correct_host(Host.objects.get().pk, {"country_code": None})
    assert facts()[0] == "BR"


def test_enrich_refreshes_existing_hosts(request):
    store({"url": "/a", "ip": "192.0.2.1"}, "http://unplaced.example/b")
    request.getfixturevalue("table")
    ran = run("enrich")
    assert (ran.out, "No address is known for 1 host" in ran.err) == ("2 hosts, 1 changed\n", True)
    assert names("org:hosting country:CA") == ["a"]


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (TABLE + "junk", "line 5")])
def test_bad_geo_file_is_named(settings, tmp_path, content, cause):
    settings.GEO_FILES = [str(tmp_path / "places")]
    if content:
        (tmp_path / "places").write_text(content)
    with pytest.raises(
        ImproperlyConfigured, match=f"FILESEARCH_GEO_FILES names .*places: .*{cause}"
    ):
        run("enrich")
