"""Throwaway servers on loopback, for the benchmarks and the tests."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_OTHER_NAMES = {"chromium": ["chromium-browser", "google-chrome"]}
# Neither PostgreSQL nor OpenSearch will run as root.
_USER = "nobody" if os.geteuid() == 0 else None


def find(name: str) -> str | None:
    postgresql = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", *postgresql])
    found = (shutil.which(n, path=path) for n in [name, *_OTHER_NAMES.get(name, [])])
    return next(filter(None, found), None)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
    return port


@contextmanager
def running(command: Sequence[Any], port: int, **options: Any) -> Iterator[str]:
    """Yields the server's URL once it listens."""
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        _wait_for_port(port, process, command[0])
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def _wait_for_port(port: int, process: subprocess.Popen[Any], name: str) -> None:
    for _ in range(2400):
        if process.poll() is not None:
            raise RuntimeError(f"{name} ended before it listened")
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except OSError:
            time.sleep(0.05)
    raise TimeoutError(f"{name} never listened on {port}")


@contextmanager
def _own_folder(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"filesearch-{name}-") as folder:
        if _USER:
            shutil.chown(folder, _USER)
        yield Path(folder)


@contextmanager
def postgresql_server(initdb: str, *options: str) -> Iterator[int]:
    """Yields the port. The C locale knows no letter case beyond ASCII, so none is assumed."""
    programs = Path(initdb).resolve().parent
    with _own_folder("postgresql") as folder:

        def run(program: str, *arguments: str | Path) -> None:
            command: list[Any] = [programs / program, "--pgdata", folder / "data", *arguments]
            subprocess.run(command, user=_USER, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        place = [f"port={port}", "listen_addresses=127.0.0.1", f"unix_socket_directories={folder}"]
        flags = " ".join(f"-c {setting}" for setting in [*place, *options])
        run("initdb", "-U", "filesearch", "-A", "trust", "-E", "UTF8", "--locale", "C", "-N")
        run("pg_ctl", "start", "--log", folder / "log", "--options", flags)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")


@contextmanager
def opensearch_server(prefix: Path, heap: str) -> Iterator[str]:
    """One node from a conda environment that holds `opensearch`. Yields its URL."""
    installed = prefix.resolve() / "libexec" / "opensearch"
    with _own_folder("opensearch") as home:
        # The node wants a home that it can write to, with a folder for plugins.
        for name in ("bin", "config"):
            shutil.copytree(installed / name, home / name)
        for name in ("agent", "lib", "modules"):
            shutil.copytree(installed / name, home / name, copy_function=_link_or_copy)
        for name in ("plugins", "logs", "data", "tmp"):
            (home / name).mkdir()
        if _USER:
            for name in ("config", "logs", "data", "tmp"):
                shutil.chown(home / name, _USER)
        port = free_port()
        settings = {
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        command = [home / "bin" / "opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix.resolve() / "lib" / "jvm"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap}",
            "OPENSEARCH_TMPDIR": str(home / "tmp"),
        }
        with (
            (home / "console.log").open("w") as log,
            running(
                command, port, user=_USER, cwd=home, env=environment, stdout=log, stderr=log
            ) as url,
        ):
            yield url


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)
