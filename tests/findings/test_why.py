"""Findings say why they are raised: in pages, reports, exports and messages."""

import csv
import io
import json

import pytest

from search.alerts.chat import chat_payload
from search.alerts.messages import message_of
from search.models import AlertDigest, Finding, FindingDigest, Match, Observation, SavedSearch
from search.models.alerts import ChatService
from search.values.inspection import Evidence
from tests.support.findings import tracked
from tests.support.index import run
from tests.support.inspected import put, put_uninspected, secret
from tests.support.pages import get, text

pytestmark = pytest.mark.usefixtures("rules")

AWS = secret("aws", "aws-access-token", 12, "config/prod.js")
AWS_IN_WORDS = "AWS access key, line 12 of config/prod.js, in this archive"
HOSTILE = "=1+1\n\x1b[2J<!channel>```[a](https://evil.example/)"


def digest_of_all():
    ids = list(Finding.objects.values_list("id", flat=True))
    return FindingDigest.objects.create(sections={"new": ids})


def test_each_finding_starts_with_the_evidence_of_its_own_rule(client):
    put("/site.tgz", Evidence("database-rows", "db.sql"), AWS, secret("k", "private-key", None))
    rows = {row["rule"]: row for row in tracked()}
    assert {rule: row["evidence"][0]["kind"] for rule, row in rows.items()} == {
        "credentials": "aws-access-token",
        "private-key": "private-key",
        "database-dump": "database-rows",
    }
    row = rows["credentials"]
    assert (row["inspected"], row["inspection_gap"], row["evidence_count"]) == ("full", None, 3)
    assert row["why"].startswith(f"{AWS_IN_WORDS}; ")
    digest = digest_of_all().get_absolute_url()
    for path in ("/findings", f"/findings/{row['id']}", "/host/files.example.org/report", digest):
        assert AWS_IN_WORDS in text(get(client, path)), path


@pytest.mark.once
def test_member_path_stays_text_in_every_export():
    put("/a.zip", secret("a", member=HOSTILE), gap=f"{HOSTILE}: it is encrypted")
    out = {f: run("findings", "--format", f).out for f in ("table", "csv", "jsonl", "sarif")}
    assert [name for name, printed in out.items() if "\x1b" in printed] == []
    assert len(out["table"].splitlines()) == 2
    [row] = csv.DictReader(io.StringIO(out["csv"]))
    assert (row["inspection_gap"][:2], row["evidence"]) == ("'=", "password")
    assert json.loads(out["jsonl"])["evidence"][0]["member"] == HOSTILE
    [result] = json.loads(out["sarif"])["runs"][0]["results"]
    assert r"\[a\](https" in result["message"]["text"]
    assert result["properties"]["inspected"] == "partial"


@pytest.mark.once
def test_mail_and_chat_say_why_and_keep_the_gap_beside_long_paths():
    long = "folder/" * 130 + HOSTILE
    put("/a.zip", AWS, *(secret(n, member=long) for n in "abc"), gap=f"{long}: it is encrypted")
    put_uninspected("/db.sql", "dump")
    saved = SavedSearch.objects.create(name="All", parameters="q=")
    alert = AlertDigest.objects.create(saved_search=saved, total=2)
    for row in Observation.objects.all():
        Match.objects.create(saved_search=saved, observation=row, digest=alert, is_current=True)
    for message in (message_of(digest_of_all()), message_of(alert)):
        mail = message.as_text()
        assert f"\n    {AWS_IN_WORDS}\n" in mail
        assert "\n    and 1 more\n" in mail
        assert "\n    Raised by its name; not inspected\n" in mail
        assert "\x1b" not in mail
        for service in ChatService:
            chat = json.dumps(chat_payload(service, message))
            for words in ("AWS access key", "nspected in part", "is encrypted", "not inspected"):
                assert words in chat
            assert "<!channel>" not in chat
            assert "evil.example" not in chat
