"""Drive the product on one backend from outside, through its commands and its site."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psycopg

from benchmarks.measure import MANAGE, Measured, measure
from benchmarks.peer import SearchResult
from benchmarks.query_types import Case
from benchmarks.servers import free_port, running

INCOMPLETE = 0
POSTGRESQL_SETTINGS = ("shared_buffers=4GB", "max_wal_size=8GB")


class Product:
    def __init__(
        self,
        name: str,
        home: Path,
        database_url: str = "",
        node: str = "",
        checkout: Path | None = None,
    ) -> None:
        """`checkout` has another version's code, which runs with this one's libraries."""
        self.name, self._home, self._url = name, home, database_url
        self._manage = [sys.executable, str(checkout / "manage.py")] if checkout else MANAGE
        self._settings = {
            "FILESEARCH_HOME": str(home),
            "DATABASE_URL": database_url,
            "FILESEARCH_OPENSEARCH_URL": node,
            "FILESEARCH_OPENSEARCH_REPLICAS": "0",
            "FILESEARCH_REQUESTS_PER_MINUTE": "1000000",
        }

    def with_cluster(self, name: str, node: str) -> "Product":
        return Product(name, self._home, self._url, node)

    def run(self, *arguments: str) -> Measured:
        return measure([*self._manage, *arguments], **self._settings)

    def run_module(self, name: str, *arguments: str) -> Measured:
        return measure([sys.executable, "-m", name, *arguments], **self._settings)

    def ingest(self, path: Path, rows: int) -> Measured:
        measured = self.run("ingest", str(path))
        if not measured.output.startswith(f"{rows:,} new"):
            raise SystemExit(f"{self.name} did not store every row: {measured.output}")
        return measured

    def export(self, rows: int, file_format: str) -> Measured:
        counted = ["bash", "-o", "pipefail", "-c", '"$@" | wc -l', "export"]
        command = [*counted, *self._manage, "search", "status:any", f"--format={file_format}"]
        measured = measure([*command, f"--limit={rows}"], **self._settings)
        if int(measured.output) != rows + (file_format == "csv"):
            raise SystemExit(f"{self.name} exported {measured.output} rows of {rows}")
        return measured

    def settle(self) -> None:
        """Finish writing to disk, so that none of it disturbs the next measurement."""
        if self._url:
            with psycopg.connect(self._url, autocommit=True) as connection:
                connection.execute("CHECKPOINT")
        os.sync()

    def folder(self) -> Path:
        if not self._url:
            return self._home
        with psycopg.connect(self._url) as connection:
            [(path,)] = connection.execute("SHOW data_directory")
        return Path(path) / "base"

    def disk_bytes(self) -> int:
        """Like the peer's figure, this leaves out the log of recent writes."""
        if not self._url:
            return (self._home / "index.sqlite3").stat().st_size
        with psycopg.connect(self._url) as connection:
            [(size,)] = connection.execute("SELECT pg_database_size(current_database())")
        return int(size)

    @contextmanager
    def searcher(self) -> Iterator[Callable[[Case], SearchResult]]:
        with subprocess.Popen(
            [sys.executable, "-m", "benchmarks.searcher"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | self._settings,
        ) as process:

            def ask(case: Case) -> SearchResult:
                assert process.stdin is not None
                assert process.stdout is not None
                question = [case.text, case.type.sort, case.type.skip]
                print(json.dumps(question), file=process.stdin, flush=True)
                return SearchResult(*json.loads(process.stdout.readline()))

            yield ask

    def site(self) -> AbstractContextManager[str]:
        port = free_port()
        command = [*self._manage, "serve", "--no-worker", f"--bind=127.0.0.1:{port}"]
        return running(command, port, env=os.environ | self._settings, stderr=subprocess.DEVNULL)


def read_into_cache(folder: Path) -> None:
    """Read a system's files into the page cache, which the other systems may have evicted."""
    for path in folder.rglob("*"):
        with suppress(OSError), path.open("rb") as file:
            while file.read(2**20):
                pass


_OPENER = build_opener(ProxyHandler({}))


def fetch(url: str) -> tuple[float, int]:
    """Return the milliseconds until the last byte, and the status.

    That is `INCOMPLETE` if the page lacks its facets, or the cluster did not answer.
    """
    began = time.perf_counter()
    try:
        with _OPENER.open(url, timeout=120) as response:
            page = response.read()
            is_whole = b"The search cluster" not in page and b"There are no facets" not in page
            status: int = response.status if is_whole else INCOMPLETE
    except HTTPError as error:
        status = error.code
    return (time.perf_counter() - began) * 1000, status
