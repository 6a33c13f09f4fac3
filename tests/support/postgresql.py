"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import free_port, need


@contextmanager
def postgresql_server(*options, locale="C"):
    """Yields the port. The C locale knows no letter case beyond ASCII, so none is assumed."""
    programs = Path(need("initdb")).resolve().parent
    folder = Path(tempfile.mkdtemp(prefix="filesearch-postgresql-"))
    # PostgreSQL will not run as root.
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        command = [programs / program, "--pgdata", folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    port = free_port()
    settings = [f"port={port}", "listen_addresses=127.0.0.1", f"unix_socket_directories={folder}"]
    flags = " ".join(f"-c {setting}" for setting in [*settings, *options])
    try:
        run("initdb", "-U", "filesearch", "-A", "trust", "-E", "UTF8", "--locale", locale, "-N")
        run("pg_ctl", "start", "--log", folder / "log", "--options", flags)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")
    finally:
        shutil.rmtree(folder)
