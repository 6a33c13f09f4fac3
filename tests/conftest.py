import os
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import hypothesis
import pytest
from django.apps import apps
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test import Client

from benchmarks.servers import free_port, postgresql_server, running
from search.models import Rule
from tests.support.programs import ROOT, need
from tests.support.servers import ScriptedServer

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    if connection.vendor == "postgresql":
        with postgresql_server(need("initdb"), "fsync=off") as port:
            settings.DATABASES["default"]["PORT"] = port
            yield
    else:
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
    """Makes a client that is signed in as a new user, named for the one group that it is in."""

    def make(group):
        user = User.objects.create_user(group, password="password")
        user.groups.add(Group.objects.get(name=group))
        client = Client()
        client.force_login(user)
        return client

    return make


@pytest.fixture
def rules(db):
    """A test that commits has every table emptied after it, and the shipped rules with them."""
    if not Rule.objects.exists():
        import_module("search.migrations.0003_exposure_rules").add_rules(apps, None)


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture
def public_folder():
    """Unlike tmp_path, one that a server running as another user can read."""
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
    serve = [sys.executable, ROOT / "manage.py", "serve", "--bind", str(port)]
    environment = process_env | {"FILESEARCH_ALLOW_NETWORKS": "127.0.0.1"} | site_settings
    with running(serve, port, env=environment) as url:
        yield url


@pytest.fixture
def curator(admin_user):
    admin_user.password = make_password("password", hasher="pbkdf2_sha256")
    admin_user.save()
