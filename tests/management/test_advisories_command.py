import json

import pytest
import yaml
from django.contrib.auth.models import User

from search.alerts.evaluation import save_search
from search.components import freshness, loading
from search.components.osv import read_record
from search.jobs.worker import Worker
from search.models import Advisory, AlertDigest, AuditLogEntry, Finding, SavedSearch
from tests.support.components import advisory
from tests.support.index import names, run, store
from tests.support.inspection import zipped
from tests.support.programs import sample
from tests.support.servers import file, redirect

pytestmark = pytest.mark.django_db

A, B = advisory("A-1", "PyPI", "a", "2", aliases=["CVE-0-1"]), advisory("B-1", "npm", "b", "2.0.0")
LATER = "2025-02-01T00:00:00Z"


@pytest.fixture
def add(tmp_path):
    def add(*records):
        (tmp_path / "a.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
        return run("advisories", "add", tmp_path / "a.jsonl")

    return add


@pytest.fixture
def affected(rules):
    store("/site-packages/a-1.0.dist-info/METADATA")


def states():
    findings = Finding.objects.filter(basis=Finding.Basis.COMPONENT)
    return list(findings.values_list("state", flat=True))


def test_load_opens_findings_and_alerts_with_no_new_scan(affected, add):
    user = User.objects.create(username="a")
    save_search(SavedSearch(user=user, name="Vulnerable", parameters="q=vuln:*"))

    assert add(A, B).status == 0

    assert (states(), names("vuln:CVE-0-1")) == (["open"], ["METADATA"])
    assert AuditLogEntry.objects.get(action="loaded").subject.endswith("a.jsonl")
    Worker(print).run_once()
    assert AlertDigest.objects.get().total == 1


def test_summary_counts_each_outcome_and_a_bad_record_is_named(add):
    add(A, B, A | {"id": "C-1"})

    ran = add(
        A,
        B | {"modified": LATER},
        A | {"id": "C-1", "modified": LATER, "withdrawn": LATER},
        A | {"modified": "soon"},
        A | {"id": "D-1"},
        advisory("E-1", "Go", "e", "1"),
    )

    assert (ran.status, ran.out) == (
        3,
        "Advisories: 1 new, 1 updated, 1 withdrawn, 1 unchanged, 1 for other ecosystems, "
        "1 rejected\n",
    )
    assert 'a.jsonl, line 4: rejected: modified: "soon" is not a time' in ran.err


@pytest.mark.once
def test_status_is_1_when_nothing_could_be_read(add, tmp_path):
    (tmp_path / "empty").mkdir()
    for source, cause in (
        (tmp_path / "absent", "No such file"),
        (tmp_path / "empty", "no OSV record is in it"),
        ("ftp://me:hush@files.example/a.zip", "a URL: "),
    ):
        ran = run("advisories", "add", source)
        assert (ran.status, cause in ran.err, "hush" in ran.err) == (1, True, False)
    assert add({"id": "A-1"}).status == 1
    assert not AuditLogEntry.objects.filter(action="loaded").exists()


@pytest.mark.once
def test_url_is_loaded_and_its_secrets_are_not_repeated(server):
    server.routes["/all?key=hush"] = redirect("/all.zip")
    server.routes["/all.zip"] = file(zipped({"a.json": json.dumps(A), "b.json": "{}}"}))
    base = server.url.replace("//", "//me:hush@")

    ran = run("advisories", "add", f"{base}/absent", f"{base}/all?key=hush")

    assert (ran.status, Advisory.objects.count()) == (3, 1)
    assert f"{server.url}/absent: the server answered 404" in ran.err
    assert "Authorization" in server.requests[0].headers
    assert "hush" not in f"{ran}{list(AuditLogEntry.objects.values())}"


@pytest.mark.once
def test_interrupted_load_keeps_its_batches_and_the_worker_matches_them(affected, add, monkeypatch):
    def read_until_b(document):
        if document == B:
            raise KeyboardInterrupt
        return read_record(document)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patched.setattr(loading, "BATCH_SIZE", 1)
        patched.setattr(loading, "read_record", read_until_b)
        add(A, B)
    assert states() == []

    Worker(print).run_once()

    assert states() == ["open"]
    assert "1 new, 0 updated, 0 withdrawn, 1 unchanged" in add(A, B).out


def test_removal_takes_ids_or_all_and_findings_follow(affected, add):
    add(A, B)
    assert (
        run("advisories", "remove").status == run("advisories", "remove", "A", "--all").status == 2
    )
    assert run("advisories", "remove", "CVE-0-1").status == 1

    assert run("advisories", "remove", "a-1", "Z-1").status == 3
    assert states() == ["dismissed"]
    assert AuditLogEntry.objects.get(action="deleted").subject == "1 advisory: A-1"

    assert run("advisories", "remove", "--all").out == "Removed 1 advisory.\n"
    assert not any(each.advisories for each in freshness.coverage())


@pytest.mark.once
def test_list_gives_each_ecosystem_and_says_what_is_not_known(add):
    add(A)

    table = run("advisories", "list")
    first = json.loads(run("advisories", "list", "--format=jsonl").out.splitlines()[0])

    assert table.out.splitlines()[1].split()[:4] == ["PyPI", "1", "0", A["modified"]]
    assert "No advisories are loaded for npm, Maven or Composer" in table.err
    assert list(first) == ["ecosystem", "advisories", "samples", "newest_modified", "loaded"]


def test_every_real_record_loads_and_reads_the_same_from_yaml(tmp_path):
    paths = [sample(f"osv/{name}.jsonl") for name in ("pypi", "npm", "maven")]
    records = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    as_yaml = {
        f"{n}.yaml": yaml.dump(each, Dumper=yaml.CSafeDumper).replace("'", "")
        for n, each in enumerate(records)
        if each["id"].startswith("PYSEC")
    }
    (tmp_path / "all.zip").write_bytes(zipped(as_yaml))

    ran = run("advisories", "add", tmp_path / "all.zip", *paths)

    assert (ran.status, ran.err) == (0, "")
    stored = {each.osv_id: each for each in Advisory.objects.prefetch_related("packages")}
    assert stored.keys() == {each["id"] for each in records}
    for record in (read_record(each) for each in records if each["id"].startswith("PYSEC")):
        found = {(p.ranges, p.versions) for p in stored[record.osv_id].packages.all()}
        assert found == {(p.ranges, p.versions) for p in record.packages}
