"""Time the pages of findings, and what following changes adds to an import.

Run it with: python -m benchmarks.findings
"""

import argparse
import hashlib
import itertools
import json
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson

from benchmarks import corpus
from benchmarks.corpus import Row
from benchmarks.measure import log
from benchmarks.product import POSTGRESQL_SETTINGS, Product, fetch, read_into_cache
from benchmarks.servers import find, postgresql_server
from benchmarks.workbench import PLAIN_PAGE, PLAIN_PATH
from search.values.times import DAY_SECONDS, format_iso

ENGINES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
MOST_PAGE_RATIO = 2
MOST_IMPORT_SHARE = 0.1

_MONTHS = 6
# With the files that the corpus exposes anyway, at least one in 30 then has a finding.
_PLANT_EVERY_ROWS = 38
_PLANTED_NAMES = ("dump-{}.sql", "db-{}.sql.gz", "site-{}.bak", "{}/error.log", "{}/.env")
_SHARE_GONE, _SHARE_BACK = 0.15, 0.1
_ROUNDS = 11
_PAGES = {"/findings": "the list of findings", "/findings/summary": "the monthly summary"}


class Result(NamedTuple):
    counts: dict[str, int]
    import_seconds: float
    """Without the time for following changes."""
    following_seconds: float
    following_fixes_seconds: float
    """For the imports that hold only files which went or came back."""
    milliseconds: dict[str, dict[str, float]]
    """For each setting, the median time of each page."""


def write_corpus(folder: Path, size: int, seed: int) -> None:
    """Write each month's new files, its files that went or came back, and then the servers."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, rows = random.Random(seed), corpus.observations(seed, corpus.debian_packages())
    origins: dict[str, None] = {}
    served: list[Row] = []
    gone: list[Row] = []
    for month in range(_MONTHS):
        first, last = (size * end // _MONTHS for end in (month, month + 1))
        with (folder / f"new-{month}.jsonl").open("wb") as file:
            for number, row in enumerate(itertools.islice(rows, last - first), first):
                origin = "{}://{}/".format(*urlsplit(row["url"]))
                origins[origin] = None
                if number % _PLANT_EVERY_ROWS == 0:
                    served.append(_exposed(row, origin, rng.choice(_PLANTED_NAMES).format(number)))
                file.write(orjson.dumps(row if number % _PLANT_EVERY_ROWS else served[-1]) + b"\n")
        back, went = _take(rng, gone, _SHARE_BACK), _take(rng, served, _SHARE_GONE)
        served += back
        gone += went
        seen = format_iso(corpus.START + (500 + month) * DAY_SECONDS)
        changed = [row | {"status": "gone"} for row in went] + back
        lines = (orjson.dumps(row | {"last_seen": seen}) + b"\n" for row in changed)
        (folder / f"changed-{month}.jsonl").write_bytes(b"".join(lines))
    (folder / "servers.txt").write_text("\n".join(origins))


def _exposed(row: Row, origin: str, name: str) -> Row:
    """Return a file that a built-in rule reports, on the server of another row."""
    url = f"{origin}exports/{name}"
    digests = {k: hashlib.new(k, url.encode()).hexdigest() for k in ("sha256", "sha1", "md5")}
    return row | digests | {"url": url, "size": 2**20, "status": "present"}


def _take(rng: random.Random, rows: list[Row], share: float) -> list[Row]:
    rng.shuffle(rows)
    return [rows.pop() for _ in range(round(len(rows) * share))]


def _drive(product: Product, *arguments: object) -> Any:
    output = product.run_module("benchmarks.findings_driver", *map(str, arguments)).output
    return json.loads(output.splitlines()[-1])


def measure(product: Product, files: Path) -> Result:
    """Fill an empty database a month at a time, and then time its pages."""
    product.run("migrate")
    _drive(product, "targets", files / "servers.txt")
    total_seconds = following_seconds = fixes_seconds = 0.0
    for month in range(_MONTHS):
        days_ago = (_MONTHS - month - 1) * 30
        product.settle()
        taken = _drive(product, "ingest", files / f"new-{month}.jsonl", days_ago + 15)
        total_seconds += taken["seconds"]
        following_seconds += taken["following_seconds"]
        log(f"{product.name}, month {month + 1} of {_MONTHS}: {taken}")
        taken = _drive(product, "ingest", files / f"changed-{month}.jsonl", days_ago)
        fixes_seconds += taken["following_seconds"]
        counts = _drive(product, "triage", days_ago)
    product.settle()
    milliseconds = {"": _time_pages(product)}
    first_server = (files / "servers.txt").read_text().split()[0]
    for hidden in (first_server + "exports/", corpus.LARGEST_HOST, hashlib.sha256().hexdigest()):
        product.run("suppress", hidden, "--reason=benchmark")
    milliseconds[", with suppressions"] = _time_pages(product)
    return Result(
        counts, total_seconds - following_seconds, following_seconds, fixes_seconds, milliseconds
    )


def _time_pages(product: Product) -> dict[str, float]:
    read_into_cache(product.folder())
    paths = [PLAIN_PATH, *_PAGES]
    with product.site() as site:
        # The pages take turns, so that a slow moment on the machine falls on all of them.
        rounds = [{path: fetch(site + path) for path in paths} for _ in range(_ROUNDS)]
    for path in paths:
        if statuses := {answers[path][1] for answers in rounds} - {200}:
            raise SystemExit(f"{product.name}: {path} answered {max(statuses)}")
    return {path: median(answers[path][0] for answers in rounds) for path in paths}


def run(
    size: int, engines: Sequence[str], seed: int, kept: Path | None = None
) -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as name:
        files = (kept or Path(name)) / f"findings-{size}-{seed}"
        if not (files / "servers.txt").exists():
            write_corpus(files, size, seed)
        return {ENGINES[e]: _measure_on(e, Path(name) / e, files) for e in engines}


def _measure_on(engine: str, home: Path, files: Path) -> Result:
    with ExitStack() as stack:
        url = ""
        if engine == "postgresql":
            initdb = find("initdb") or sys.exit("Install PostgreSQL.")
            port = stack.enter_context(postgresql_server(initdb, *POSTGRESQL_SETTINGS))
            url = f"postgresql://filesearch@127.0.0.1:{port}/postgres"
        result = measure(Product(ENGINES[engine], home, url), files)
    log(table({ENGINES[engine]: result}))
    return result


def _cells(result: Result) -> Iterator[tuple[str, str]]:
    for name, count in result.counts.items():
        yield name.capitalize(), f"{count:,}"
    share = result.following_seconds / result.import_seconds
    yield "Import, without following changes", f"{result.import_seconds:.0f} s"
    yield (
        f"Following changes (target: {MOST_IMPORT_SHARE:.0%})",
        f"{result.following_seconds:.1f} s ({share:.1%}){', missed' * (share > MOST_IMPORT_SHARE)}",
    )
    yield "Following the files that went or came back", f"{result.following_fixes_seconds:.1f} s"
    for setting, times in result.milliseconds.items():
        yield PLAIN_PAGE.capitalize() + setting, f"{times[PLAIN_PATH]:.0f} ms"
        for path, name in _PAGES.items():
            ratio = times[path] / times[PLAIN_PATH]
            yield (
                f"{name.capitalize()}{setting} (target: {MOST_PAGE_RATIO})",
                f"{times[path]:.0f} ms ({ratio:.2f}){', missed' * (ratio > MOST_PAGE_RATIO)}",
            )


def table(results: dict[str, Result]) -> str:
    columns = [dict(_cells(result)) for result in results.values()]
    rows = [["Measure", *results], ["---", *["--:"] * len(results)]]
    rows += [[name, *(column[name] for column in columns)] for name in columns[0]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=3_000_000, help="How many files.")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--corpus", type=Path, help="A folder that keeps the records between runs.")
    given = parser.parse_args()
    print(table(run(given.size, given.engines, given.seed, given.corpus)))


if __name__ == "__main__":
    main()
