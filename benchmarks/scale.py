"""Compare the product on each backend with plain OpenSearch: python -m benchmarks.scale"""

import argparse
import itertools
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import orjson

from benchmarks import corpus, workbench
from benchmarks.corpus import Row
from benchmarks.measure import log
from benchmarks.opensearch import opensearch_cluster
from benchmarks.peer import Peer, SearchResult, bulk_requests, document
from benchmarks.product import POSTGRESQL_SETTINGS, Product, fetch, read_into_cache
from benchmarks.query_types import QUERY_TYPES, Case, Sampler, cases
from benchmarks.report import CLUSTER, PEER, Figures, plot, tables
from benchmarks.servers import find, postgresql_server

_STEP_ROWS = 1_000_000
_MAIN_ROWS = 3_000_000
_SAMPLE_ROWS = 50_000
_TIMED_ROUNDS = range(11)
_PAGE_ROUNDS = 3
_WARMING_ROUNDS = range(100, 104)
_PEER_WARMING_ROUNDS = range(200, 240)
_CLIENTS = 16
_ROWS_UNDER_LOAD = 100_000
_JAVA_OPTIONS = "-Xms4g -Xmx4g"
_PRODUCTS_INDEX = "filesearch-*"


class Run:
    def __init__(
        self, peer: Peer, products: list[Product], cluster: Product | None, folder: Path, seed: int
    ) -> None:
        """`cluster` uses the last product's database, with an index on the peer's node."""
        self.peer, self.products, self.cluster = peer, products, cluster
        self.file = folder / "records.jsonl"
        self.source = corpus.observations(seed, corpus.debian_packages())
        self.sample: list[Row] = []
        self.rows = 0
        self.figures = Figures()

    def _write_records(self, count: int) -> Iterator[Row]:
        """Write the next records to the file, and yield each as the peer's document."""
        with self.file.open("wb") as file:
            for number, row in enumerate(itertools.islice(self.source, count), self.rows + 1):
                file.write(orjson.dumps(row) + b"\n")
                made = document(row, number)
                if not self.rows and number % (count // _SAMPLE_ROWS or 1) == 0:
                    self.sample.append(made)
                yield made

    def grow_to(self, size: int) -> None:
        while count := min(_STEP_ROWS, size - self.rows):
            requests = bulk_requests(self._write_records(count))
            self.rows += count
            if self.rows == size or self.rows <= int(self.figures.main_size):
                seconds = self._import_in_turn(requests, count)
                self.figures.imports.append((count, seconds))
                taken = ", ".join(f"{name} {each:.0f} s" for name, each in seconds.items())
            else:
                self._import_at_once(requests, count)
                taken = "not timed"
            del requests
            log(f"{self.rows:,} rows: {taken}")
        self.figures.disk_bytes[str(size)] = {
            PEER: self.peer.disk_bytes(),
            **({CLUSTER: self.peer.disk_bytes(_PRODUCTS_INDEX)} if self.cluster else {}),
            **{product.name: product.disk_bytes() for product in self.products},
        }

    def _import_in_turn(self, requests: list[bytes], count: int) -> dict[str, float]:
        self._settle()
        read_into_cache(self.peer.folder())
        seconds = {PEER: self.peer.load(requests)}
        for product in self.products:
            self._settle()
            read_into_cache(product.folder())
            seconds[product.name] = self._ingest(product, count)
        self._settle()
        return seconds | ({CLUSTER: self._feed(self.cluster)} if self.cluster else {})

    def _import_at_once(self, requests: list[bytes], count: int) -> None:
        """Import into all systems in parallel, untimed, to shorten the run."""
        with ThreadPoolExecutor() as pool:
            loads = [pool.submit(self._ingest, product, count) for product in self.products]
            for load in [*loads, pool.submit(self.peer.load, requests)]:
                load.result()
        if self.cluster:
            self._feed(self.cluster)

    def _ingest(self, product: Product, count: int) -> float:
        measured = product.ingest(self.file, count)
        self.figures.import_megabytes.setdefault(product.name, []).append(measured.peak_megabytes)
        return measured.seconds

    def _feed(self, cluster: Product) -> float:
        seconds = cluster.run("worker", "--once").seconds
        self.peer.settle(_PRODUCTS_INDEX)
        return seconds

    def _settle(self) -> None:
        for product in self.products:
            product.settle()

    def time_searches(self, *, with_pages: bool) -> None:
        sampler = Sampler(self.sample)
        timed = [cases(sampler, number) for number in _TIMED_ROUNDS]
        warming = [cases(sampler, number) for number in _WARMING_ROUNDS]
        # The peer's JIT compiler needs thousands of searches to warm up.
        extra = [] if self.figures.searches else [cases(sampler, n) for n in _PEER_WARMING_ROUNDS]

        def ask_peer(round_: list[Case]) -> list[SearchResult]:
            self.peer.clear_caches()
            return [self.peer.search(c.peer, c.type.sort, c.type.skip) for c in round_]

        def ask_each(ask: Callable[[Case], SearchResult], round_: list[Case]) -> list[SearchResult]:
            return list(map(ask, round_))

        searching = [*self.products, self.cluster] if self.cluster else self.products
        with ExitStack() as stack:
            systems: dict[str, Callable[[list[Case]], list[SearchResult]]] = {PEER: ask_peer}
            for product in searching:
                systems[product.name] = partial(ask_each, stack.enter_context(product.searcher()))
            for round_ in extra:
                ask_peer(round_)
                if self.cluster:
                    systems[CLUSTER](round_)
            read_into_cache(self.peer.folder())
            for product in self.products:
                read_into_cache(product.folder())
            # The systems take turns, so that a slow minute on the machine falls on all of them.
            rounds = [{name: ask(r) for name, ask in systems.items()} for r in warming + timed]
        answers = {name: [a for r in rounds[len(warming) :] for a in r[name]] for name in systems}
        asked = [case for round_ in timed for case in round_]
        self._record(asked, answers)
        for product in searching if with_pages else ():
            self._time_pages(product, asked, answers[product.name])
            self.figures.workbench[product.name] = workbench.time_pages(
                product, self.sample, self.rows
            )
        for product in self.products if with_pages else ():
            self.figures.lookups[product.name] = workbench.time_lookup(
                product, self.sample, self.file
            )

    def _record(self, asked: list[Case], answers: dict[str, list[SearchResult]]) -> None:
        times = self.figures.searches.setdefault(str(self.rows), {})
        for name, given in answers.items():
            for case, answer, expected in zip(asked, given, answers[PEER], strict=True):
                times.setdefault(case.type.name, {}).setdefault(name, []).append(
                    answer.milliseconds
                )
                if (answer.urls, answer.matches) != (expected.urls, expected.matches):
                    problem = "ran out of time" if answer.matches < 0 else "differs from the peer"
                    self.figures.faults.append(f"{name}, {self.rows:,} rows: {case.text} {problem}")

    def _time_pages(self, product: Product, asked: list[Case], answers: list[SearchResult]) -> None:
        read_into_cache(product.folder())
        with product.site() as site:
            urls = [_page(site, c, a.cursor) for c, a in zip(asked, answers, strict=True)]
            # Each of the server's threads has its own connection to warm.
            for url in urls[-len(QUERY_TYPES) :]:
                fetch(url)
            for case, url in zip(asked, urls[: _PAGE_ROUNDS * len(QUERY_TYPES)], strict=False):
                milliseconds, status = fetch(url)
                times = self.figures.pages.setdefault(case.type.name, {})
                times.setdefault(product.name, []).append(milliseconds)
                if status != 200:
                    self.figures.faults.append(f"{product.name}: {url} answered {status}")

    def measure_exports(self) -> None:
        # Only memory is measured, so they can share the machine.
        with ThreadPoolExecutor() as pool:
            exports = pool.map(lambda product: product.export(self.rows), self.products)
            for product, measured in zip(self.products, exports, strict=True):
                self.figures.export_megabytes[product.name] = measured.peak_megabytes

    def search_during_import(self) -> None:
        """Search from many clients during an import. Run it last: the peer lacks these rows."""
        sampler = Sampler(self.sample)
        asked = [case for number in range(300, 340) for case in cases(sampler, number)]
        count = sum(1 for _ in self._write_records(min(_ROWS_UNDER_LOAD, self.rows)))
        for product in self.products:
            self.figures.under_load[product.name] = self._load(product, asked, count)

    def _load(self, product: Product, asked: list[Case], count: int) -> dict[str, int]:
        read_into_cache(product.folder())
        with product.site() as site, ThreadPoolExecutor(_CLIENTS + 1) as pool:
            importing = pool.submit(product.ingest, self.file, count)

            def client(number: int) -> list[str]:
                own = itertools.cycle(asked[number::_CLIENTS])
                due = itertools.takewhile(lambda case: not importing.done(), own)
                return [str(fetch(_page(site, case))[1]) for case in due]

            statuses = Counter(itertools.chain(*pool.map(client, range(_CLIENTS))))
            importing.result()
        return dict(statuses)


def _page(site: str, case: Case, cursor: str = "") -> str:
    return f"{site}/?{urlencode({'q': case.text, 'sort': case.type.sort, 'cursor': cursor})}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opensearch", type=Path, help="A conda environment that holds it.")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**6, 3 * 10**6, 10**7])
    parser.add_argument("--cluster", action="store_true", help="Time the product on a cluster too.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path, help="Where to draw time against size, as SVG.")
    parser.add_argument("--figures", type=Path, help="Where to keep every measurement, as JSON.")
    given = parser.parse_args()
    sizes = sorted(given.sizes)
    with (
        tempfile.TemporaryDirectory() as name,
        opensearch_cluster(given.opensearch, _JAVA_OPTIONS) as [node],
        postgresql_server(
            find("initdb") or sys.exit("Install PostgreSQL."), *POSTGRESQL_SETTINGS
        ) as port,
    ):
        folder, database = Path(name), f"postgresql://filesearch@127.0.0.1:{port}/postgres"
        products = [Product("SQLite", folder / "a"), Product("PostgreSQL", folder / "b", database)]
        for product in products:
            product.run("migrate")
        cluster = Product(CLUSTER, folder / "b", database, node.url) if given.cluster else None
        if cluster:
            cluster.run("reindex")
        run = Run(Peer(node.url), products, cluster, folder, given.seed)
        run.peer.create_index()
        run.figures.main_size = str(min(sizes, key=lambda size: abs(size - _MAIN_ROWS)))

        def keep() -> None:
            if given.figures:
                given.figures.write_text(json.dumps(vars(run.figures)))

        for size in sizes:
            run.grow_to(size)
            run.time_searches(with_pages=str(size) == run.figures.main_size)
            keep()
            log(f"{size:,} rows: searched")
        for step in (run.measure_exports, run.search_during_import):
            step()
            keep()
    print(tables(run.figures))
    if given.plot:
        plot(run.figures, given.plot)
    sys.exit("\n".join(run.figures.faults) or None)


if __name__ == "__main__":
    main()
