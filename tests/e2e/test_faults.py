"""Each fault gives a clear message and no traceback, and a rerun loses or repeats nothing."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from benchmarks.servers import free_port, running
from search.models import AlertDigest, Delivery, File, Host, Name, SavedSearch
from tests.support.index import found, hashes, store
from tests.support.outside import ADD_TARGET, ask, held_once, indexed
from tests.support.postgresql import own_postgresql
from tests.support.programs import MANAGE, call, wait_until
from tests.support.servers import file, listing, page


@pytest.mark.once
def test_database_crashes_under_the_site_and_a_scanning_worker(fresh, server, tmp_path):
    hold, asked, released = held_once(file(b"b"))
    server.routes = {"/": listing("a", "b", "c"), "/a": file(b"a"), "/b": hold, "/c": file(b"c")}
    port, log = free_port(), tmp_path / "log"
    with own_postgresql() as database, log.open("w") as errors:
        env = fresh | {"DATABASE_URL": database.url, "FILESEARCH_ALLOW_NETWORKS": "127.0.0.1"}
        call(*MANAGE, "migrate", env=env)
        call(*MANAGE, "shell", "-c", ADD_TARGET.format(server.url), env=env)
        with running([*MANAGE, "serve", "--bind", str(port)], port, env=env, stderr=errors) as site:
            assert asked.wait(60)
            assert {ask(site)[0] for _ in range(16)} == {200}
            with database.crashed():
                answers = [
                    ask(f"{site}{path}") for path in ("/", "/json", "/api/v1/search", "/export")
                ]
                answers.append(ask(f"{site}/admin/", Cookie=f"sessionid={'a' * 32}"))
                answers.append(ask(f"{site}/json", Authorization="Bearer a"))
                assert {(status, "not answering" in body) for status, body in answers} == {
                    (503, True)
                }
                assert ask(f"{site}/healthz")[0] == 503
                released.set()
                wait_until(lambda: "will be tried again" in log.read_text())
            assert {ask(site)[0] for _ in range(16)} == {200}
            wait_until(lambda: "complete" in log.read_text())
        assert indexed(env) == [f"{server.url}/{name}" for name in "abc"]
        assert database.ask("SELECT outcome FROM search_scan ORDER BY id") == [
            ("interrupted",),
            ("complete",),
        ]
    assert "Traceback" not in log.read_text()


@contextmanager
def small_disk(folder, size):
    """Mount a small file system on the folder, and yield a function that makes it large."""
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if as_root and not os.environ.get("CI"):
        pytest.skip("only root can mount a small disk")

    def mount(options):
        subprocess.run(
            [*as_root, "mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True
        )

    mount(f"size={size},mode=700,uid={folder.stat().st_uid}")
    try:
        yield lambda: mount("remount,size=500m")
    finally:
        subprocess.run([*as_root, "umount", "--lazy", folder], check=True)


def fill_and_recover(env, enlarge, tmp_path):
    urls = sorted(f"https://files.example.org/{n // 20}/{n}" for n in range(20_000))
    rows = tmp_path / "rows.jsonl"
    rows.write_text("".join(json.dumps({"url": url, **hashes(url)}) + "\n" for url in urls))
    assert call(*MANAGE, "migrate", env=env).returncode == 0
    ran = call(*MANAGE, "ingest", rows, env=env)
    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False)
    assert "safe to run this again" in ran.stderr
    enlarge()
    assert 0 < len(indexed(env)) < len(urls)
    assert call(*MANAGE, "ingest", rows, env=env).returncode == 0
    assert indexed(env) == urls
    return ran.stderr


@pytest.mark.once
def test_disk_fills_during_an_import_into_the_embedded_database(fresh, tmp_path):
    (tmp_path / "home").mkdir()
    with small_disk(tmp_path / "home", "6m") as enlarge:
        assert "disk is full" in fill_and_recover(fresh, enlarge, tmp_path)


@pytest.mark.once
def test_disk_fills_during_an_import_into_postgresql(fresh, tmp_path, public_folder):
    if os.geteuid() == 0:
        shutil.chown(public_folder, "nobody")
    with small_disk(public_folder, "16m") as enlarge, own_postgresql() as database:
        database.ask(f"CREATE TABLESPACE small LOCATION '{public_folder}'")
        database.ask("CREATE DATABASE small TABLESPACE small")
        env = fresh | {"DATABASE_URL": database.url.replace("/postgres", "/small")}
        assert "No space left" in fill_and_recover(env, enlarge, tmp_path)


@pytest.mark.once
def test_disk_fills_during_a_backup(process_env, tmp_path):
    store(*({"url": f"/{n}", **hashes(str(n))} for n in range(6000)))
    with small_disk(tmp_path, "16k"):
        ran = call(*MANAGE, "backup", tmp_path / "backup", env=process_env)
        assert os.listdir(tmp_path) == []
    message = f"{tmp_path}/backup: cannot be written: No space left on device\n"
    assert (ran.returncode, ran.stderr) == (1, message)


def test_two_imports_and_a_crawl_write_one_host_at_once(process_env, server, tmp_path):
    names = [str(n) for n in range(6000)]
    hold, asked, released = held_once(listing(*names[::10]))
    server.routes = {"/": hold} | {f"/{name}": file(name.encode()) for name in names}
    commands = [["crawl", server.url]]
    for kind, order in (("md5", names), ("sha1", names[::-1])):
        rows = ({"url": f"{server.url}/{name}", **hashes(name, "sha256", kind)} for name in order)
        (tmp_path / kind).write_text("\n".join(map(json.dumps, rows)))
        commands.append(["ingest", tmp_path / kind])
    processes = [subprocess.Popen([*MANAGE, *command], env=process_env) for command in commands]
    assert asked.wait(60)
    released.set()
    assert [process.wait() for process in processes] == [0, 0, 0]
    stored = sorted((row["filename"], row["md5"], row["sha1"]) for row in found())
    assert stored == sorted((name, *hashes(name, "md5", "sha1").values()) for name in names)
    assert [model.objects.count() for model in (Host, Name, File)] == [1, len(names), len(names)]


def test_worker_killed_in_mid_delivery_leaves_it_to_the_next(process_env, admin_user, server):
    server.routes["/hook"], asked, released = held_once(page(""))
    SavedSearch.objects.create(user=admin_user, webhook_url=f"{server.url}/hook")
    store("/a.sql")
    env = process_env | {
        "FILESEARCH_ALLOW_NETWORKS": "127.0.0.1",
        "FILESEARCH_LEASE_SECONDS": "0.1",
    }
    worker = subprocess.Popen([*MANAGE, "worker", "--once"], env=env)
    assert asked.wait(60)
    worker.kill()
    worker.wait()
    released.set()
    assert [call(*MANAGE, "worker", "--once", env=env).stderr for _ in range(2)] == ["", ""]
    cut_off, arrived = server.requests
    assert (cut_off.body, AlertDigest.objects.count(), Delivery.objects.get().state) == (
        arrived.body,
        1,
        "sent",
    )
