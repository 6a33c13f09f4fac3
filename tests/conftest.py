import os
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest
from django.conf import settings
from django.db import connection

from benchmarks.servers import postgresql_server
from tests.support.programs import need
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
