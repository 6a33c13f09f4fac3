"""Each page asks the database a fixed number of times, however much it shows."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from search.models import Owner, PackageFile, Scan
from tests.support.index import run

pytestmark = pytest.mark.usefixtures("rules")

COUNTS = {
    "/": 18,
    "/?q=backup": 20,
    "/?q=extension:py+host:example.org&sort=-size": 17,
    "/?q=altered:true": 17,
    "/api/v1/search?q=extension:py&limit=1000": 8,
    "/json?q=extension:py": 7,
    "/host/shop.sample.example.com": 22,
    "/host/shop.sample.example.com/files?path=/backup/": 18,
    "/host/shop.sample.example.com/related": 16,
    "/host/shop.sample.example.com/report": 36,
    "/file/d41d8cd98f00b204e9800998ecf8427e": 23,
    "/?q=extension:py&group=content": 25,
    "/exposures": 10,
    "/findings": 24,
    "/findings?state=any&rule=log&q=extension:log": 25,
    "/api/v1/findings/tracked?limit=1000": 9,
    "/findings/summary": 22,
    "/owners/{owner}/report": 47,
    "/components": 20,
    "/components?owner=Web+team+(sample)&version=<3&q=vuln:*": 33,
    "/components/npm/sample-template": 23,
    "/components/gaps": 4,
    "/advisories/SAMPLE-0001": 20,
    "/host/intranet.sample.example.org/components": 24,
    "/api/v1/components?limit=1000": 18,
    "/api/v1/components/export?format=cyclonedx": 16,
    "/lookup": 1,
    "/saved/": 1,
    "/export?q=extension:py": 8,
    "/packages/": 3,
    "/packages/sample/example-lib/files": 8,
    "{archive}": 8,
    "/api/v1/packages": 2,
    "/coverage": 6,
    "/scans/": 3,
    "{scan}": 12,
    "/api/v1/targets": 3,
    "/api/v1/scans": 3,
    "/p/syntax": 0,
    "/healthz": 1,
}


def test_pages_make_their_recorded_number_of_queries(client):
    run("demo")
    paths = {
        "archive": PackageFile.objects.get(package__name="idna").get_absolute_url(),
        "owner": Owner.objects.get(name="Web team (sample)").pk,
        "scan": Scan.objects.earliest("id").get_absolute_url(),
    }

    def count(path):
        with CaptureQueriesContext(connection) as queries:
            response = client.get(path.format(**paths))
            assert (response.status_code, bool(response.getvalue())) == (200, True), path
        return sum("SAVEPOINT" not in query["sql"] for query in queries)

    assert {path: count(path) for path in COUNTS} == COUNTS
