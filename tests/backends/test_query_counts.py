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
    "/": 175,
    "/?q=backup": 27,
    "/?q=extension:py+host:example.org&sort=-size": 20,
    "/?q=altered:true": 20,
    "/api/v1/search?q=extension:py&limit=1000": 7,
    "/json?q=extension:py": 6,
    "/host/shop.sample.example.com": 144,
    "/host/shop.sample.example.com/files?path=/backup/": 17,
    "/host/shop.sample.example.com/related": 13,
    "/host/shop.sample.example.com/report": 29,
    "/file/d41d8cd98f00b204e9800998ecf8427e": 21,
    "/?q=extension:py&group=content": 24,
    "/exposures": 155,
    "/findings": 17,
    "/findings?state=any&rule=log&q=extension:log": 17,
    "/api/v1/findings/tracked?limit=1000": 9,
    "/findings/summary": 15,
    "/owners/{owner}/report": 36,
    "/components": 0,
    "/components?owner=Web+team+(sample)&version=<3&q=vuln:*": 0,
    "/components/npm/sample-template": 0,
    "/components/gaps": 0,
    "/advisories/SAMPLE-0001": 0,
    "/host/intranet.sample.example.org/components": 0,
    "/api/v1/components?limit=1000": 0,
    "/api/v1/components/export?format=cyclonedx": 0,
    "/lookup": 1,
    "/saved/": 1,
    "/export?q=extension:py": 7,
    "/packages/": 3,
    "/packages/sample/example-lib/files": 6,
    "{archive}": 7,
    "/api/v1/packages": 2,
    "/coverage": 6,
    "/scans/": 3,
    "{scan}": 10,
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
