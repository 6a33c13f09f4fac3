"""Run a PostgreSQL server for one test, which may crash it."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg

from benchmarks.servers import postgresql_server
from tests.support.programs import need


class Postgresql:
    def __init__(self, port):
        self.url = f"postgresql://filesearch@127.0.0.1:{port}/postgres"
        self._folder = Path(self.ask("SHOW data_directory")[0][0])

    def ask(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def _control(self, *arguments):
        program = Path(need("initdb")).resolve().with_name("pg_ctl")
        command = [program, "--pgdata", self._folder, *arguments]
        owner = self._folder.stat().st_uid
        subprocess.run(command, user=owner, cwd="/", check=True, stdout=subprocess.DEVNULL)

    @contextmanager
    def crashed(self):
        self._control("stop", "--mode", "immediate")
        try:
            yield
        finally:
            self._control("restart", "--log", self._folder.parent / "log")


@contextmanager
def own_postgresql():
    with postgresql_server(need("initdb"), "fsync=off") as port:
        yield Postgresql(port)
