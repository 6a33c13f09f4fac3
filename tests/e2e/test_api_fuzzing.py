"""Schemathesis sends requests made from the OpenAPI schema, and checks the answers against it."""

import json
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.urls import resolve

from benchmarks.servers import free_port, running
from search.accounts.tokens import make_token
from search.findings.tasks import check_chosen
from search.models import (
    AlertDigest,
    DecisionPattern,
    Estate,
    EvidenceItem,
    Finding,
    Note,
    Owner,
    PackageFile,
    SavedSearch,
    ScanChange,
    Token,
)
from tests.support.index import found, run
from tests.support.monitoring import add_target
from tests.support.programs import MANAGE, call

OPTIONS = {
    "checks": "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance",
    "phases": "examples,fuzzing",
    "max-examples": 8,
    "seed": 1,
    "generation-database": "none",
    "suppress-health-check": "all",
    "report-har-path": "requests.har",
}
EXHAUSTIVE_OPTIONS = {"phases": "examples,coverage,fuzzing", "max-examples": 25}
# It would otherwise delete whatever an answer had named, its own token included.
CONFIGURATION = "".join(
    f"[phases.{phase}.extra-data-sources]\nresponses = false\n"
    for phase in ("examples", "coverage", "fuzzing")
)
# No file is indexed here, so a check of a fix has nothing to request.
EMPTY_SITE = "https://empty.invalid/"


def add_examples(schema, user):
    """Name rows of the demo. Made-up names alone would get little but 400 and 404."""
    digest, change = AlertDigest.objects.get(), ScanChange.objects.earliest("id")
    archive, [record, *_] = PackageFile.objects.earliest("id"), found("extension:sql hash:*")
    own_search, other_search = (SavedSearch.objects.create(user=user) for _ in range(2))
    owner, spare_owner = (
        Owner.objects.create(name="Kept", email="a@example.org"),
        Owner.named("Spare"),
    )
    Estate.objects.create(pk=1, email="a@example.org")
    target, spare_target = (add_target(f"{EMPTY_SITE}{name}/") for name in ("kept", "spare"))
    finding = Finding.objects.filter(state="open").earliest("id")
    pattern = DecisionPattern.objects.create(query="nothing", state="dismissed", created=0)
    spare_token = Token.objects.create(user=user, digest=b"spare")
    new_target = {
        "url": EMPTY_SITE,
        "owner": "Web",
        "authorised_by": "Ada",
        "authorised_until": "2999-01-01",
    }
    values = {
        **new_target,
        "action": "comment",
        "finding_id": finding.id,
        "fingerprint": bytes(EvidenceItem.objects.exclude(fingerprint=None)[0].fingerprint).hex(),
        "fix": "Remove it.",
        "ids": [finding.id],
        "job_id": check_chosen([finding.id], user, "/").id,
        "password": "password",
        "pattern_id": pattern.id,
        "query": "extension:example",
        "reason": "An example.",
        "rule_name": "log",
        "scope": "read",
        "severity": "low",
        "state": "dismissed",
        "target_id": target.id,
        "targets": [new_target],
        "title": "Example",
        "token_id": spare_token.id,
        "channel": archive.package.channel,
        "digest": record["sha256"],
        "digest_id": digest.id,
        "advisory_id": "SAMPLE-0001",
        "ecosystem": "npm",
        "file_id": archive.id,
        "group": "content",
        "hashes": [record["md5"], "0" * 32, "invalid"],
        "note_id": Note.objects.get().id,
        "observation": change.observation_id,
        "owner_id": owner.id,
        "q": "backup",
        "rule": "backup",
        "saved_id": digest.saved_search_id,
        "scan_id": change.scan_id,
        "subject": record["host"],
        "tag": "seen",
    }
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            examples = values | {"name": archive.package.name if "packages" in path else "example"}
            examples |= {"name": record["host"]} if "hosts" in path else {}
            examples |= {"saved_id": other_search.id} if method in ("patch", "post") else {}
            if method == "delete":
                examples |= {"saved_id": own_search.id, "owner_id": spare_owner.id}
                examples |= {"target_id": spare_target.id, "rule_name": "environment"}
            if method == "patch" and "rules" in path:
                examples["name"] = "log"
            if method == "patch" and "owners" in path:
                examples["name"] = owner.name
            if method == "patch" and "targets" in path:
                examples["url"] = target.url
            if "findings" in path:
                examples |= {"observation": finding.observation_id, "rule": finding.rule_name}
                del examples["owner"]
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "path":
                    parameter["example"] = examples[parameter["name"]]
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                shape = schema["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
                body["example"] = {k: examples[k] for k in shape["properties"] if k in examples}


def remove_outgoing(schema):
    """Saving a made-up URL would look up its host, and a test message would go to it."""
    schema["paths"] = {p: ops for p, ops in schema["paths"].items() if not p.endswith("/test")}
    for shape in schema["components"]["schemas"].values():
        if "authorised_by" in (fields := shape.get("properties", {})) and "id" not in fields:
            fields["url"]["enum"] = [EMPTY_SITE, f"{EMPTY_SITE}kept/"]
        if "webhook_secret" not in shape.get("properties", {}):
            for name in ("webhook_url", "chat_url"):
                shape.get("properties", {}).pop(name, None)


# PostgreSQL refuses values that SQLite accepts.
@pytest.mark.postgresql_only
def test_every_answer_fits_the_schema(
    process_env, rules, admin_user, curator, client, tmp_path, request
):
    run("demo")
    schema = client.get("/api/v1/schema").json()
    remove_outgoing(schema)
    add_examples(schema, admin_user)
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    token = make_token(admin_user, "fuzzing", "full")
    # With a small id, it would soon be revoked.
    Token.objects.filter(name="fuzzing").update(id=1_357_924_680)
    port = free_port()
    # A worker would try to reach whatever host a made-up webhook named.
    serve = [*MANAGE, "serve", "--no-worker", "--bind", str(port)]
    with running(serve, port, env=process_env) as site:
        options = OPTIONS | {"url": site, "header": f"Authorization: Bearer {token}"}
        options |= EXHAUSTIVE_OPTIONS if request.config.getoption("exhaustive") else {}
        command = [Path(sys.executable).with_name("schemathesis"), "run", "schema.json"]
        command += [f"--{name}={value}" for name, value in options.items()]
        ran = call(*command, env=process_env, cwd=tmp_path)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert Token.objects.filter(name="fuzzing").exists()

    succeeded = {
        (entry["request"]["method"].lower(), route_of(urlsplit(entry["request"]["url"]).path))
        for entry in json.loads((tmp_path / "requests.har").read_text())["log"]["entries"]
        if 200 <= entry["response"]["status"] < 300
    }
    described = {(method, path) for path in schema["paths"] for method in schema["paths"][path]}
    assert described - succeeded == set(), "add_examples() must name a row for these"


def route_of(path):
    """Return the path as the schema writes it, such as /api/v1/scans/{scan_id}."""
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", resolve(path).route)
