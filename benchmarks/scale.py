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
import psycopg

from benchmarks import corpus, workbench
from benchmarks.corpus import Row
from benchmarks.measure import log
from benchmarks.opensearch import opensearch_cluster
from benchmarks.peer import Peer, SearchResult, bulk_requests, document
from benchmarks.product import POSTGRESQL_SETTINGS, Product, fetch, read_into_cache
from benchmarks.query_types import Case, Sampler, cases
from benchmarks.report import CLUSTER, DATABASES, EXPORT_FORMATS, PEER, Figures, released, tables
from benchmarks.servers import find, postgresql_server

_ROWS, _QUICK_ROWS = 3_000_000, 300_000
_SAMPLE_ROWS = 50_000
_EXPORTED_ROWS = 500_000
_ROWS_ADDED = 200_000
# Each round has other values, so no timed query has been asked before.
_TIMED_ROUNDS = range(11)
_WARMING_ROUNDS = range(100, 104)
_PEER_WARMING_ROUNDS = range(200, 240)
_LOAD_ROUNDS = range(300, 340)
_PAGE_WARMING_ROUNDS, _PAGE_ROUNDS = range(400, 401), range(410, 413)
_CLIENTS = 16
_JAVA_OPTIONS = "-Xms4g -Xmx4g"
_PRODUCTS_INDEX = "filesearch-*"


class Run:
    def __init__(
        self,
        peer: Peer,
        products: list[Product],
        cluster: Product | None,
        releases: list[Product],
        folder: Path,
        seed: int,
    ) -> None:
        """`cluster` uses the last product's database, with an index on the peer's node."""
        self.peer, self.products, self.cluster, self.releases = peer, products, cluster, releases
        self.searching = [*products, cluster] if cluster else products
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
        self.rows += count

    def _import(self, count: int) -> dict[str, float]:
        """Give each system the next rows in turn, and return its rows a second."""
        requests = bulk_requests(self._write_records(count))
        self._settle()
        seconds = {PEER: self.peer.load(requests)}
        del requests
        for product in self.products:
            self._settle()
            read_into_cache(product.folder())
            measured, peaks = product.ingest(self.file, count), self.figures.import_megabytes
            peaks[product.name] = max(peaks.get(product.name, 0), measured.peak_megabytes)
            seconds[product.name] = measured.seconds
            log(f"Imported, in seconds: {seconds}")
        self._settle()
        if self.cluster:
            seconds[CLUSTER] = self._feed(self.cluster)
        return {name: count / each for name, each in seconds.items()}

    def _feed(self, cluster: Product) -> float:
        seconds = cluster.run("worker", "--once").seconds
        self.peer.settle(_PRODUCTS_INDEX)
        return seconds

    def _settle(self) -> None:
        for product in self.products:
            product.settle()

    def fill(self, size: int) -> None:
        self.figures.rows, self.figures.first_import = size, self._import(size)
        with ThreadPoolExecutor() as pool:
            # These are not timed, so they can share the machine.
            list(pool.map(lambda release: release.ingest(self.file, size), self.releases))
            self.figures.disk_bytes = {
                PEER: self.peer.disk_bytes(),
                **({CLUSTER: self.peer.disk_bytes(_PRODUCTS_INDEX)} if self.cluster else {}),
                **{each.name: each.disk_bytes() for each in [*self.products, *self.releases]},
            }
            for enriched in pool.map(lambda p: p.run_module("benchmarks.enrich"), self.products):
                self.figures.contents = enriched.output.strip()
        if self.cluster:
            self._feed(self.cluster)
        self._settle()

    def _rounds(self, numbers: range) -> list[list[Case]]:
        sampler = Sampler(self.sample)
        return [cases(sampler, number) for number in numbers]

    def _ask_peer(self, round_: list[Case], *, with_facets: bool = False) -> list[SearchResult]:
        self.peer.clear_caches()
        ask = partial(self.peer.search, with_facets=with_facets)
        return [ask(case.peer, case.type.sort, case.type.skip) for case in round_]

    def _read_into_cache(self, products: list[Product]) -> None:
        for folder in {self.peer.folder(), *(product.folder() for product in products)}:
            read_into_cache(folder)

    def time_searches(self) -> None:
        def ask_each(ask: Callable[[Case], SearchResult], round_: list[Case]) -> list[SearchResult]:
            return list(map(ask, round_))

        with ExitStack() as stack:
            systems: dict[str, Callable[[list[Case]], list[SearchResult]]] = {PEER: self._ask_peer}
            for product in self.searching:
                systems[product.name] = partial(ask_each, stack.enter_context(product.searcher()))
            # The peer's JIT compiler needs thousands of searches to warm up.
            for number, round_ in enumerate(self._rounds(_PEER_WARMING_ROUNDS)):
                self._ask_peer(round_, with_facets=number % 5 == 0)
                if self.cluster:
                    systems[CLUSTER](round_)
            self._read_into_cache(self.products)
            for round_, ask in itertools.product(self._rounds(_WARMING_ROUNDS), systems.values()):
                ask(round_)
            # The systems take turns, so that a slow minute on the machine falls on all of them.
            for round_ in self._rounds(_TIMED_ROUNDS):
                self._record(round_, {name: ask(round_) for name, ask in systems.items()})

    def _record(self, asked: list[Case], answers: dict[str, list[SearchResult]]) -> None:
        for name, given in answers.items():
            for case, answer, expected in zip(asked, given, answers[PEER], strict=True):
                times = self.figures.searches.setdefault(case.type.name, {})
                times.setdefault(name, []).append(answer.milliseconds)
                if (answer.urls, answer.matches) != (expected.urls, expected.matches):
                    problem = "ran out of time" if answer.matches < 0 else "differs from the peer"
                    self.figures.faults.append(f"{name}: {case.text} {problem}")

    def time_pages(self) -> None:
        """Time whole pages, and the peer's answer to the same search with its aggregations."""
        warming, timed = self._rounds(_PAGE_WARMING_ROUNDS), self._rounds(_PAGE_ROUNDS)
        with self.products[0].searcher() as ask:
            cursors = {c.text: ask(c).cursor for r in warming + timed for c in r if c.type.skip}
        self._read_into_cache([*self.products, *self.releases])
        with ExitStack() as stack:
            sites = {p.name: stack.enter_context(p.site()) for p in self.searching + self.releases}
            for round_ in warming + timed:
                times = {PEER: [a.milliseconds for a in self._ask_peer(round_, with_facets=True)]}
                for name, site in sites.items():
                    self.peer.clear_caches()
                    urls = [_page(site, c, cursors[c.text] if c.type.skip else "") for c in round_]
                    times[name] = [self._fetch(name, url) for url in urls]
                for name, each in times.items() if round_ in timed else ():
                    for case, milliseconds in zip(round_, each, strict=True):
                        of_type = self.figures.pages.setdefault(case.type.name, {})
                        of_type.setdefault(name, []).append(milliseconds)

    def _fetch(self, name: str, url: str) -> float:
        milliseconds, status = fetch(url)
        if status != 200 and any(name == product.name for product in self.searching):
            self.figures.faults.append(f"{name}: {url} answered {status}")
        return milliseconds

    def time_other_pages(self) -> None:
        for product in self.searching:
            times = workbench.time_pages(product, self.sample, self.rows)
            self.figures.workbench[product.name] = times

    def time_exports_and_lookups(self) -> None:
        rows = min(self.rows, _EXPORTED_ROWS)
        for product in [*self.products, *self.releases]:
            name, figures = product.name, self.figures
            exports = {each: product.export(rows, each) for each in EXPORT_FORMATS}
            figures.exports[name] = {each: rows / done.seconds for each, done in exports.items()}
            figures.export_megabytes[name] = max(done.peak_megabytes for done in exports.values())
            figures.lookups[name] = workbench.time_lookup(product, self.sample, self.file)

    def add_more(self) -> None:
        self.figures.later_import = self._import(min(_ROWS_ADDED, self.rows))

    def search_during_import(self) -> None:
        """Search from many clients during an import. Run it last: the peer lacks these rows."""
        asked = [case for round_ in self._rounds(_LOAD_ROUNDS) for case in round_]
        count = sum(1 for _ in self._write_records(min(_ROWS_ADDED // 2, self.rows)))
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


def _products(folder: Path, port: int, release: Path | None = None) -> list[Product]:
    """Make an empty index on each database, for this version or for a released one."""
    database = "released" if release else "current"
    server = f"postgresql://filesearch@127.0.0.1:{port}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    products = [
        Product(
            released(name) if release else name, folder / database / name, url, checkout=release
        )
        for name, url in zip(DATABASES, ("", f"{server}/{database}"), strict=True)
    ]
    for product in products:
        product.run("migrate")
    return products


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opensearch", type=Path, help="A conda environment that holds it.")
    parser.add_argument("--size", type=int, default=_ROWS)
    parser.add_argument(
        "--quick", action="store_const", dest="size", const=_QUICK_ROWS, help="A tenth of the rows."
    )
    parser.add_argument("--cluster", action="store_true", help="Time the product on a cluster too.")
    parser.add_argument("--release", type=Path, help="A checkout of a release to compare with.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--figures", type=Path, help="Where to keep every measurement, as JSON.")
    return parser.parse_args()


def main() -> None:
    given, initdb = _arguments(), find("initdb") or sys.exit("Install PostgreSQL.")
    with (
        tempfile.TemporaryDirectory() as name,
        opensearch_cluster(given.opensearch, _JAVA_OPTIONS) as [node],
        postgresql_server(initdb, *POSTGRESQL_SETTINGS) as port,
    ):
        folder = Path(name)
        products = _products(folder, port)
        releases = _products(folder, port, given.release) if given.release else []
        cluster = products[-1].with_cluster(CLUSTER, node.url) if given.cluster else None
        if cluster:
            cluster.run("reindex")
        run = Run(Peer(node.url), products, cluster, releases, folder, given.seed)
        run.peer.create_index()
        run.fill(given.size)
        for step in (
            run.time_searches,
            run.time_pages,
            run.time_other_pages,
            run.time_exports_and_lookups,
            run.add_more,
            run.search_during_import,
        ):
            step()
            log(f"Done: {step.__name__.replace('_', ' ')}")
            if given.figures:
                given.figures.write_text(json.dumps(vars(run.figures)))
    print(tables(run.figures))
    sys.exit("\n".join(run.figures.faults) or None)


if __name__ == "__main__":
    main()
