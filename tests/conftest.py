import gc
import os
import shutil
import sqlite3
import ssl
import subprocess
import tempfile
import time
from copy import copy
from functools import cache
from pathlib import Path
from unittest.mock import patch

import hypothesis
import pytest
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.db import connection
from django.db.backends.signals import connection_created
from django.dispatch import receiver
from django.test import Client, TransactionTestCase

from benchmarks.servers import free_port, postgresql_server, running
from filesearch.environment import cluster_node
from search.backends import notices
from search.backends.opensearch.backend import OpenSearchBackend
from search.backends.opensearch.client import request
from search.demo.samples import sample_records
from search.findings.builtin_rules import install_rules
from tests.support.cluster import own_cluster, sync_cluster
from tests.support.database import Snapshot
from tests.support.programs import MANAGE, need
from tests.support.servers import ScriptedServer, file, listing

pytest_plugins = ["tests.support.monitoring", "tests.support.owners"]

ENGINE = os.environ.get("TEST_ENGINE")
# Every test runs on some engine. Repeating these on the others would take CI past its time, and
# the SQL that they send is covered by tests that are repeated.
ONLY_IF_EXHAUSTIVE = {
    "postgresql": """
        accounts/ crawl/ site/test_demo_and_help site/test_slow_readers site/test_sign_in
        alerts/test_delivery curation/test_admin findings/test_builtin_rules findings/test_exposures
        ingest/test_import_ monitoring/test_coverage monitoring/test_monitoring
        packages/test_packages_add results/test_search_page store/test_declared_columns
        test_older_database_is_copied test_bad_backup test_altered_library_file
        test_stock_file_of_an_unfinished test_unfinished_import_alerts test_command_filters
    """,
    "opensearch": """
        owners/ findings/test_triage findings/test_exports store/test_declared_columns
        alerts/test_editing test_stock_file_raises test_target_hides_just
    """,
}

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@receiver(connection_created)
def limit_sqlite_parameters(connection, **signal):
    """Use SQLite's default limit. Debian's build has a higher one, which would hide a fault."""
    if connection.vendor == "sqlite":
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32766)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    if connection.vendor == "postgresql":
        with postgresql_server(need("initdb"), "fsync=off") as port:
            settings.DATABASES["default"]["PORT"] = port
            yield
    else:
        yield


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        migrated = Snapshot()
    with patch.object(TransactionTestCase, "_fixture_teardown", lambda case: migrated.restore()):
        yield


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Skip the slow tests.")
    parser.addoption("--exhaustive", action="store_true", help="Repeat more on each engine.")


def pytest_collection_finish():
    # Walking everything that was imported, again and again, would take a fifth of the run.
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_collection_modifyitems(config, items):
    """Choose the tests of this engine's pass. pyproject.toml says what the markers mean."""
    first_cases = {item.function: item for item in reversed(items)}

    def is_repeat(item):
        return item.get_closest_marker("cases_once") and item is not first_cases[item.function]

    def is_slow(item):
        return (
            is_repeat(item)
            or item.get_closest_marker("slow")
            or item.path.parent.name == "e2e"
            or hypothesis.is_hypothesis_test(item.function)
            or {"process_env", "fresh"} & set(item.fixturenames)
        )

    spared = [] if config.getoption("exhaustive") else ONLY_IF_EXHAUSTIVE.get(ENGINE, "").split()

    def belongs(item):
        marks = {mark.name for mark in item.iter_markers()}
        is_run_on_sqlite = not marks & {"cluster", "postgresql_only"}
        if is_run_on_sqlite and any(part in item.nodeid for part in spared):
            return False
        if ENGINE == "opensearch":
            is_sql_only = marks & {"once", "planner", "postgresql_only"}
            return "cluster" in marks or ("searches" in marks and not is_sql_only)
        if ENGINE == "postgresql":
            return not (marks & {"cluster", "once"} or is_repeat(item))
        return is_run_on_sqlite

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)
    for item in filter(is_slow, items if config.getoption("quick") else ()):
        item.add_marker(pytest.mark.skip("they are slow; give --all to run them"))


@pytest.fixture(scope="session")
def node():
    with own_cluster() as [started]:
        yield started


@pytest.fixture
def cluster(node, db, settings, monkeypatch):
    """Point the product at an OpenSearch node. Nothing is indexed until the test syncs it."""
    settings.OPENSEARCH_NODES, settings.OPENSEARCH_REPLICAS = [cluster_node(node.url)], 0
    monkeypatch.setattr("search.backends.opensearch.client._Pause.until", 0)
    yield node
    settings.OPENSEARCH_NODES = [cluster_node(node.url)]
    request("DELETE", "/filesearch-*")


@pytest.fixture(autouse=True)
def search_engine(request, monkeypatch):
    """In the OpenSearch pass, sync before each search, and fail if it falls back to SQL."""
    notices.clear()
    if ENGINE == "opensearch" and not request.node.get_closest_marker("cluster"):
        request.getfixturevalue("cluster")

        session = OpenSearchBackend.session

        def session_after_indexing(backend, deadline):
            began = time.monotonic()
            sync_cluster()
            return session(backend, deadline + time.monotonic() - began)

        monkeypatch.setattr(OpenSearchBackend, "session", session_after_indexing)
        monkeypatch.setattr(notices, "report_fallback", lambda *why: pytest.fail(repr(why)))


@pytest.fixture(autouse=True)
def no_progress_lines(monkeypatch):
    """On a busy machine they would turn up among the messages that tests compare."""
    monkeypatch.setattr("search.management.base._LOG_PROGRESS_EVERY_SECONDS", 3600)


@pytest.fixture(autouse=True, scope="session")
def samples_hashed_once():
    """Many tests load the demo, and hashing its files takes most of that time."""
    hashed = cache(lambda: list(sample_records()))
    with patch("search.demo.sample_records", lambda: map(copy, hashed())):
        yield


@pytest.fixture
def process_env(transactional_db):
    """The environment in which another process uses the test's database."""
    if connection.vendor == "sqlite":
        return dict(os.environ)
    url = "postgresql://{USER}@{HOST}:{PORT}/{NAME}".format(**connection.settings_dict)
    return {**os.environ, "DATABASE_URL": url}


@pytest.fixture
def fresh(tmp_path):
    """The environment of a new user, whose data folder does not exist yet."""
    return {**os.environ, "FILESEARCH_HOME": str(tmp_path / "home")}


@pytest.fixture
def member(db):
    """Return a function that makes a client signed in as a new member of a group."""

    def make(group):
        user = User.objects.create_user(group, password="password")
        user.groups.add(Group.objects.get(name=group))
        client = Client()
        client.force_login(user)
        return client

    return make


@pytest.fixture
def rules(db):
    """The built-in rules, from their data file."""
    list(install_rules())


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture
def public_folder():
    """A temporary folder that, unlike tmp_path, a server running as another user can read."""
    folder = Path(tempfile.mkdtemp(prefix="filesearch-served-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def site_settings():
    return {}


@pytest.fixture
def site(process_env, rules, site_settings):
    """The URL of `filesearch serve`, with its worker."""
    port = free_port()
    serve = [*MANAGE, "serve", "--bind", str(port)]
    defaults = {"FILESEARCH_ALLOW_NETWORKS": "127.0.0.1", "FILESEARCH_WEB_WORKERS": "1"}
    environment = process_env | defaults | site_settings
    with running(serve, port, env=environment) as url:
        yield url


@pytest.fixture
def curator(admin_user):
    """Give the admin a password that a site in another process accepts."""
    admin_user.password = slow_hash("password")
    admin_user.save()


@cache
def slow_hash(password):
    return make_password(password, hasher="pbkdf2_sha256")


@pytest.fixture
def tls(tmp_path):
    """A server's context for 127.0.0.1, and the file of its certificate."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    arguments = [
        *request.split(),
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run([need("openssl"), *arguments], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate


@pytest.fixture
def secure(tls):
    context, certificate = tls
    with ScriptedServer(context) as server:
        server.routes = {"/pub/": listing("a"), "/pub/a": file(b"a")}
        server.certificate = certificate
        yield server
