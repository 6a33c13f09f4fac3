"""The demo shows what inspections find."""

import pytest

from search.demo.inspected import add_inspected, remove_marks
from search.models import ChangedSecret
from tests.support.findings import tracked
from tests.support.index import names

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.once]


def test_demo_has_each_kind_of_result():
    add_inspected(taken_hosts=())
    rows = {(row["url"].rpartition("/")[2], row["rule"]): row for row in tracked()}
    assert {key: row["state"] for key, row in rows.items()} == {
        ("site-2.4.tar.gz", "credentials"): "open",
        ("site-2.4.tar.gz", "private-key"): "open",
        ("upload.py", "credentials"): "open",
        ("mailer.ini", "credentials"): "fixed",
        ("sync.py", "credentials"): "removed",
        ("notes.txt", "database-dump"): "open",
        (".env", "settings-or-schema"): "open",
        ("backup-june.zip", "backup"): "open",
    }
    assert rows["backup-june.zip", "backup"]["inspected"] == "partial"
    fingerprint = rows["upload.py", "credentials"]["evidence"][0]["fingerprint"]
    assert names(f"fingerprint:{fingerprint}") == ["site-2.4.tar.gz", "upload.py"]
    remove_marks()
    assert not ChangedSecret.objects.exists()
