"""Each page asks the database a fixed number of times, however much it shows.

Those that count exposures ask several times for each rule.
"""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from search.models import Owner, PackageFile, Scan
from tests.support.index import run

pytestmark = pytest.mark.usefixtures("rules")

COUNTS = {
    "/": 183,
    "/?q=backup": 28,
    "/?q=extension:py+host:example.org&sort=-size": 21,
    "/?q=altered:true": 21,
    "/api/v1/search?q=extension:py&limit=1000": 7,
    "/json?q=extension:py": 6,
    "/host/shop.sample.example.com": 157,
    "/host/shop.sample.example.com/files?path=/backup/": 18,
    "/host/shop.sample.example.com/related": 13,
    "/host/shop.sample.example.com/report": 35,
    "/file/d41d8cd98f00b204e9800998ecf8427e": 22,
    "/?q=extension:py&group=content": 25,
    "/exposures": 167,
    "/findings": 23,
    "/findings?state=any&rule=log&q=extension:log": 23,
    "/api/v1/findings/tracked?limit=1000": 9,
    "/findings/summary": 21,
    "/owners/{owner}/report": 47,
    "/components": 20,
    "/components?owner=Web+team+(sample)&version=<3&q=vuln:*": 31,
    "/components/npm/sample-template": 23,
    "/components/gaps": 4,
    "/advisories/SAMPLE-0001": 20,
    "/host/intranet.sample.example.org/components": 23,
    "/api/v1/components?limit=1000": 18,
    "/api/v1/components/export?format=cyclonedx": 16,
    "/lookup": 1,
    "/saved/": 1,
    "/export?q=extension:py": 7,
    "/packages/": 3,
    "/packages/sample/example-lib/files": 8,
    "{archive}": 8,
    "/api/v1/packages": 2,
    "/coverage": 6,
    "/scans/": 3,
    "{scan}": 11,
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
