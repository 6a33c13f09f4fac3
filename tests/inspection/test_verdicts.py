"""What the rules and the search fields make of an inspected folder."""

import gzip
import random

import pytest

from search.models import ArchiveMember, EvidenceItem, FingerprintKey, Observation
from search.store.deleting import delete_observations
from tests.support.findings import tracked
from tests.support.index import BASE, found, hashes, names, run, store
from tests.support.inspection import DUMP, env_file, ingest_files, made_up, pem, tarred, zipped

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.searches]

FILES = {
    "notes.txt": (env_file(), "credentials"),
    "logo.png": (pem(), "private-key"),
    "tmp/1": (DUMP, "database-dump"),
    "site.tgz": (gzip.compress(tarred({"App/Über.env": env_file()})), "credentials"),
    ".env": ("DB_PASSWORD=\nDEBUG=false\n", "settings-or-schema"),
    "schema.sql": ("CREATE TABLE t (n int);\n", "settings-or-schema"),
    "talk.key": (zipped({"Index/Document.iwa": bytes(99)}), None),
    "key.pem": (pem("PUBLIC KEY"), None),
    "unknown.key": (random.Random(1).randbytes(64), "private-key"),
    "cut.sql.gz": (gzip.compress(made_up(length=9999).encode())[:999], "database-dump"),
    "node_modules/ssh/test/id_rsa": (pem(seed="test"), "dependency-secret"),
}
CONTENTS = {path: content for path, (content, _) in FILES.items()}


def raised():
    return {row["url"].removeprefix(f"{BASE}/"): row["rule"] for row in tracked(state="open")}


def test_content_raises_a_file_and_clears_a_name(tmp_path):
    ran = ingest_files(tmp_path, CONTENTS)
    assert raised() == {path: rule for path, (_, rule) in FILES.items() if rule}
    assert "cut.sql.gz: inspected in part: its gzip stream is cut short" in ran.err

    [archive], [cut] = found("filename:site.tgz"), found("inspected:partial")
    assert archive["secrets"] == [{"kind": "password", "line": 2, "member": "App/Über.env"}]
    assert (archive["content"], archive["inspected"]) == (["credentials"], "full")
    assert (cut["inspected"], cut["inspection_gap"]) == ("partial", "its gzip stream is cut short")
    fingerprint = bytes(EvidenceItem.objects.get(member="App/Über.env").fingerprint).hex()
    expected = {
        "secret:*": "id_rsa logo.png notes.txt site.tgz",
        "secret:private-key -dependency:true": "logo.png",
        "secret:pass*": "notes.txt site.tgz",
        "secret:private": "",
        "content:database-rows": "1",
        "content:database*": "1 schema.sql",
        "member:app/über": "site.tgz",
        "member:*.iwa": "talk.key",
        "member:* -member:index": "site.tgz",
        "inspected:false": "cut.sql.gz",
        "inspected:true judged:false extension:key": "unknown.key",
        f"fingerprint:{fingerprint}": "notes.txt site.tgz",
    }
    assert {query: " ".join(names(query)) for query in expected} == expected


def test_names_decide_until_the_files_are_inspected(tmp_path):
    ingest_files(tmp_path, CONTENTS, "--no-inspect")
    assert {row["inspected"] for row in found()} == {None}
    assert names("severity:>=high") == [
        *(".env", "cut.sql.gz", "key.pem", "schema.sql", "talk.key", "unknown.key")
    ]
    ingest_files(tmp_path, {})
    assert raised() == {path: rule for path, (_, rule) in FILES.items() if rule}


def test_verdict_follows_the_content_to_a_file_known_only_by_its_hash(tmp_path):
    store({"url": "https://other.example/a.txt", **hashes(env_file(), "sha256")})
    ingest_files(tmp_path, {"b.txt": env_file()})
    assert sorted(raised()) == ["b.txt", "https://other.example/a.txt"]


def test_an_export_cannot_pass_a_file_off_as_inspected(tmp_path):
    row = f'{{"url": "{BASE}/.env", "inspected": "full", "secrets": [], "content": []}}\n'
    (tmp_path / "rows.jsonl").write_text(row)
    assert run("ingest", tmp_path / "rows.jsonl").status == 0
    assert (names("inspected:true"), raised()) == ([], {".env": "credentials"})


def test_deleting_a_file_deletes_what_was_kept_of_it(tmp_path):
    ingest_files(tmp_path, {"site.tgz": CONTENTS["site.tgz"]})
    assert (EvidenceItem.objects.count(), ArchiveMember.objects.count()) == (1, 1)
    delete_observations(Observation.objects.all())
    assert (EvidenceItem.objects.count(), ArchiveMember.objects.count()) == (0, 0)


def test_sync_follows_a_renamed_file_as_one_finding(tmp_path):
    ingest_files(tmp_path, {"server.key": pem()})
    (tmp_path / "server.key").rename(tmp_path / "server.txt")
    ingest_files(tmp_path, {}, "--sync")
    assert [row["url"] for row in tracked(state="any")] == [f"{BASE}/server.txt"]


@pytest.mark.once
@pytest.mark.django_db(transaction=True)
def test_fingerprints_differ_between_installations_and_survive_a_restore(tmp_path):
    def fingerprint_in(name):
        ingest_files(tmp_path / name, {name: f"# {name}\n{env_file()}"})
        return bytes(EvidenceItem.objects.latest("id").fingerprint)

    original = fingerprint_in("a")
    run("backup", tmp_path / "backup")
    FingerprintKey.objects.all().delete()
    assert fingerprint_in("b") != original
    run("restore", tmp_path / "backup", "--overwrite")
    assert (fingerprint_in("c"), EvidenceItem.objects.count()) == (original, 2)
