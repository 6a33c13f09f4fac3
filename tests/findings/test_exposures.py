import pytest

from search.models import Rule
from search.models.rules import Severity
from tests.support.index import found, hashes, names, run, store
from tests.support.pages import get, text

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.searches]

RAISED = {
    "private-key": ".ssh/id_rsa id_ed25519.old ssh_host_rsa_key tls/privkey.pem a.KEY store.p12",
    "credentials": ".env .env.production prod.env .htpasswd wp-config.php.save .git-credentials",
    "password-store": "vault.kdbx logins.json .password-store/mail.gpg",
    "cloud-config": "u/.aws/config .kube/config terraform.tfstate",
    "database-dump": "db.sql db.sql.gz app.sqlite3",
    "version-control": ".git/config app/.git/HEAD .svn/wc.db",
    "shell-history": ".bash_history .mysql_history",
    "backup": "index.php.bak index.php~ backup/site.tar.gz backup-2019.zip",
    "environment": "venv/pyvenv.cfg env/conda-meta/history",
    "log": "error.log access.log.1",
    "dependency-secret": "node_modules/ssh/test/id_rsa vendor/acme/mail/.env.testing",
}
NOT_BY_NAME = {"altered", "sensitive", "personal-data", "settings-or-schema"}
NOT_BY_NAME |= {f"{level}-vulnerability" for level in (*Severity.labels, "declared")}
HARMLESS = (
    "id_rsa.pub public.key cacert.pem .env.example environment.py app/migrations/1.sql .gitignore "
    "release.zip history.html catalog config keyboard.js login.php"
)


def test_shipped_rules_raise_what_they_should_and_nothing_harmless():
    store(*(f"/{path}" for paths in [*RAISED.values(), HARMLESS] for path in paths.split()))

    def paths(query):
        return {(row["directory"] + row["filename"])[1:] for row in found(query)}

    assert {*RAISED, *NOT_BY_NAME} == {rule.name for rule in Rule.objects.all()}
    assert {name: set(RAISED[name].split()) - paths(f"exposure:{name}") for name in RAISED} == {
        name: set() for name in RAISED
    }
    assert paths("-exposure:*") == set(HARMLESS.split())


def test_severity_compares_and_a_card_shows_its_badge(client):
    store("/id_rsa", "/db.sql", "/a.bak", "/a.log", "/plain")
    assert names("severity:>=high") == ["db.sql", "id_rsa"]
    assert names("severity:<medium") == ["a.log"]
    assert names("severity:>critical") == []
    assert text(get(client, q="id_rsa").find_class("findings")[0]) == "Private key · critical"
    assert [text(link) for link in get(client).find_class("tallies")[0]][:2] == [
        "1 critical Private key",
        "1 high Database or dump",
    ]


def test_misspelt_exposure_is_an_error_and_not_an_all_clear(client):
    answer = client.get("/api/v1/search", {"q": "a exposure:privte-key"}).json()
    assert (answer["position"], "private-key" in answer["error"]) == (11, True)


def test_stock_file_raises_no_key_alarm():
    run("demo")
    [stock] = found("path:gunicorn/config.py host:example.org")
    store({"url": "/tests/server.key", "sha256": stock["sha256"]}, "/mine.key")
    assert names("host:files.example.org exposure:private-key") == ["mine.key"]


def test_rule_edited_in_the_admin_counts_at_once(admin_client):
    store("/payroll.xlsx")
    rule = {
        "title": "Pay",
        "name": "Pay",
        "severity": 3,
        "reason": "r",
        "fix": "f",
        "is_enabled": 1,
    }
    for bad, message in [("size:x", "Bad value"), ("severity:high", "cannot use"), ("*", "every")]:
        answer = admin_client.post("/admin/search/rule/add/", rule | {"query": bad})
        assert message in answer.content.decode()
    admin_client.post("/admin/search/rule/add/", rule | {"query": "payroll"})
    assert names("exposure:pay") == ["payroll.xlsx"]


def test_accepted_finding_is_not_raised_until_its_content_changes(client, admin_client):
    store({"url": "/id_rsa", **hashes("a")})
    [row] = client.get("/api/v1/findings").json()["results"]
    finding = {"rule": row["exposures"][0]["name"], "observation": row["id"]}
    assert client.post("/api/v1/findings/accept", finding).status_code == 401
    assert client.post("/findings/accept", finding).url.startswith("/login")
    assert names("severity:critical") == ["id_rsa"]
    admin_client.post("/api/v1/findings/accept", finding)
    assert (names("severity:critical"), get(client).find_class("findings")) == ([], [])
    admin_client.post("/api/v1/findings/raise", finding)
    assert names("severity:critical") == ["id_rsa"]
    admin_client.post("/findings/accept", finding)
    store({"url": "/id_rsa", **hashes("b")})
    assert names("severity:critical") == ["id_rsa"]


def test_tag_on_a_host_or_a_content_finds_its_files(client, admin_client):
    store(
        "https://a.example/1", {"url": "https://b.example/2", **hashes("x")}, "https://b.example/3"
    )
    for subject in ("A.example", hashes("x")["md5"]):
        note = {"subject": subject, "tag": "Case-7", "text": "<b>seen</b>"}
        added = admin_client.post("/api/v1/notes", note, "application/json").json()
    assert (names("tag:case-7"), names("tag:case*"), names("-tag:*")) == (
        ["1", "2"],
        ["1", "2"],
        ["3"],
    )
    assert "<b>seen</b>" in text(get(client, "/host/a.example").find_class("notes")[0])
    assert admin_client.post("/notes/", {"subject": "a.example", "tag": "a b"}).status_code == 400
    admin_client.delete(f"/api/v1/notes/{added['id']}")
    assert names("tag:case-7") == ["1"]
