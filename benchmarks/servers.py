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
USER = "nobody" if os.geteuid() == 0 else None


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
        wait_for_port(port, process, command[0])
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def wait_for_port(port: int, process: subprocess.Popen[Any], name: str) -> None:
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
def own_folder(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"filesearch-{name}-") as folder:
        if USER:
            shutil.chown(folder, USER)
        yield Path(folder)


@contextmanager
def postgresql_server(initdb: str, *options: str) -> Iterator[int]:
    """Yields the port. The C locale knows no letter case beyond ASCII, so none is assumed."""
    programs = Path(initdb).resolve().parent
    with own_folder("postgresql") as folder:

        def run(program: str, *arguments: str | Path) -> None:
            command: list[Any] = [programs / program, "--pgdata", folder / "data", *arguments]
            subprocess.run(command, user=USER, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        place = [f"port={port}", "listen_addresses=127.0.0.1", f"unix_socket_directories={folder}"]
        flags = " ".join(f"-c {setting}" for setting in [*place, *options])
        run("initdb", "-U", "filesearch", "-A", "trust", "-E", "UTF8", "--locale", "C", "-N")
        run("pg_ctl", "start", "--log", folder / "log", "--options", flags)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")
