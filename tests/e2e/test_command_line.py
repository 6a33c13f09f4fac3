"""The command in a process of its own, as people run it."""

import json
import signal
import subprocess
import sys
import threading
import urllib.parse
import urllib.request

import pytest
from django.db import connection

from benchmarks.servers import free_port, running
from tests.support.index import names, store
from tests.support.programs import MANAGE, ROOT, call, need
from tests.support.servers import file, listing


def fetch(url):
    with urllib.request.urlopen(url) as response:
        return response.read().decode()


@pytest.mark.once
def test_simultaneous_first_commands_set_up_one_private_home(fresh, tmp_path):
    starts = [subprocess.Popen([*MANAGE, "search", "a"], env=fresh) for _ in range(3)]
    assert [process.wait() for process in starts] == [0, 0, 0]
    for name in ("secret_key", "index.sqlite3"):
        assert (tmp_path / "home" / name).stat().st_mode & 0o077 == 0
    assert len((tmp_path / "home" / "secret_key").read_text()) > 50


@pytest.mark.once
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"DATABASE_URL": "mysql://me:hunter2@db.example/x"}, "DATABASE_URL must look like"),
        ({"DATABASE_URL": f"postgresql://me:hunter2@127.0.0.1:{free_port()}/x"}, "database failed"),
        ({"FILESEARCH_QUERY_SECONDS": "soon"}, "FILESEARCH_QUERY_SECONDS is 'soon'"),
        ({"FILESEARCH_HOME": "/dev/null/home"}, "Set FILESEARCH_HOME"),
        ({"FILESEARCH_ACCESS": "private"}, "Set it to one of: public, login"),
        ({"FILESEARCH_SITE_URL": "https://me:hunter2@a.example/b"}, "no path or password"),
        ({"FILESEARCH_OPENSEARCH_URL": "https://me:hunter2,x@a.example"}, "Node 1 of FILESEARCH_"),
        ({"FILESEARCH_OPENSEARCH_CA_FILE": __file__}, "holds no PEM certificate"),
        ({"FILESEARCH_OPENSEARCH_SHARDS": "0"}, "a whole number from 1"),
        ({"FILESEARCH_WEB_THREADS": "1"}, "a whole number from 2"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_bad_setting_gets_one_clear_line(fresh, setting, message):
    ran = call(*MANAGE, "search", "a", env=fresh | setting)
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert message in ran.stderr
    assert "hunter2" not in ran.stderr


def test_empty_database_is_migrated_or_asks_to_be(process_env, fresh):
    if connection.vendor == "postgresql":
        connection.cursor().execute("CREATE DATABASE unmigrated")
        fresh["DATABASE_URL"] = process_env["DATABASE_URL"].rpartition("/")[0] + "/unmigrated"
        assert "filesearch migrate" in call(*MANAGE, "search", "a", env=fresh).stderr
        assert call(*MANAGE, "migrate", env=fresh).returncode == 0
    assert call(*MANAGE, "search", "a", env=fresh).stderr.startswith("0 matches")


@pytest.mark.once
def test_search_starts_without_importing_what_only_other_commands_need(process_env):
    ran = call(*MANAGE, "search", "a", env=process_env | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "search.backends.searches" in imported
    assert imported & {"aiohttp", "opensearchpy", "psycopg", "rest_framework.views"} == set()


@pytest.mark.once
def test_output_is_utf_8_in_any_locale(process_env):
    store("/café.sql")
    ascii_only = process_env | {"PYTHONIOENCODING": "ascii"}
    assert '"café.sql"' in call(*MANAGE, "search", "--format=jsonl", env=ascii_only).stdout


@pytest.mark.once
@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["at the end", "midway"])
def test_output_to_a_full_disk_fails_in_one_line(process_env, unbuffered):
    store("/a")
    with open("/dev/full", "w") as full:
        ran = subprocess.run(
            [*MANAGE, "search", "--format=csv"],
            env=process_env | {"PYTHONUNBUFFERED": unbuffered},
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (ran.returncode, ran.stderr) == (1, "Stopped before the end: No space left on device.\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])
def test_interrupted_crawl_keeps_what_it_found(process_env, server, number):
    asked, released = threading.Event(), threading.Event()

    def hang(request):
        asked.set()
        released.wait(60)

    server.routes = {"/": listing("a", "b", "c"), "/a": file(b"a"), "/b": file(b"b"), "/c": hang}
    process = subprocess.Popen(
        [*MANAGE, "crawl", server.url, "--connections=1"],
        env=process_env,
        # A shell makes its background jobs ignore the signal, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert asked.wait(60)
    process.send_signal(number)
    assert process.wait() == 130
    released.set()
    assert names("hash:*")[:1] == ["a"]


@pytest.mark.once
def test_served_site_takes_the_longest_query_and_a_busy_port_is_explained(process_env):
    port = free_port()
    serve = [*MANAGE, "serve", "--bind", f"127.0.0.1:{port}"]
    with running(serve, port, env=process_env) as url:
        answer = fetch(f"{url}/api/v1/search?q={urllib.parse.quote('𠮷' * 2000)}")
        assert json.loads(answer)["count"] == 0
        assert "Choose another with --bind" in call(*serve, env=process_env).stderr


@pytest.mark.once
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_command_does_the_main_job_from_any_folder(source, fresh, tmp_path, server):
    """Dependencies come from this environment, so that the test needs no network."""
    git, copy = need("git"), tmp_path / "source"
    tracked = call(git, "ls-files", "-co", "--exclude-standard", "-z", env=fresh, cwd=ROOT).stdout
    for name in filter(lambda name: (ROOT / name).is_file(), tracked.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes((ROOT / name).read_bytes())
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-twheel"], cwd=copy, check=True
        )
        [requirement] = (copy / "dist").iterdir()
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Test"]):
            subprocess.run([git, *step], cwd=copy, check=True)
        requirement = f"git+file://{copy}"
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", site, requirement],
        check=True,
    )
    elsewhere.mkdir()
    options = {"env": fresh | {"PYTHONPATH": str(site)}, "cwd": elsewhere}
    command = site / "bin" / "filesearch"

    shown = "from django.conf import settings as s; print(s.DEBUG, s.STATICFILES_DIRS[0])"
    assert (
        f"False {site}/filesearch/static" in call(command, "shell", "-c", shown, **options).stdout
    )
    server.routes = {"/": listing("dump.sql"), "/dump.sql": file(b"SELECT 1;")}
    assert call(command, "crawl", server.url, **options).returncode == 0
    assert "/dump.sql" in call(command, "search", "ext:sql", **options).stdout
    port = free_port()
    with running([command, "serve", "--bind", str(port)], port, **options) as url:
        assert "dump.sql" in fetch(f"{url}/?q=dump")
        assert ".card" in fetch(f"{url}/static/site.css")
        assert "Log in" in fetch(f"{url}/admin/")
        assert "body" in fetch(f"{url}/static/admin/css/base.css")
