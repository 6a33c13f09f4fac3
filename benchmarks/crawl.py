"""Compare a hashing crawl with rclone and wget on one server: python -m benchmarks.crawl"""

import argparse
import json
import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path

from benchmarks.measure import MANAGE, empty_index, measure
from benchmarks.slow_server import slow_server

PACKAGES = ("aiohttp", "djangorestframework", "lxml", "psycopg", "pygments", "rich")

Run = tuple[float, list[str]]
"""Seconds, and the SHA256 of every file."""


def make_tree(root: Path) -> None:
    """Fill a folder with real files, from packages that this environment has installed."""
    for package in PACKAGES:
        for file in metadata.files(package) or []:
            # wget would take an index.html for the listing, and follow links in any page.
            if ".." not in file.parts and file.suffix not in {".pyc", ".html", ".css"}:
                (root / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file.locate(), root / file)


def ours(url: str, connections: int) -> Run:
    with empty_index() as home:
        crawl = measure([*MANAGE, "crawl", url, f"--connections={connections}"], **home)
        found = measure([*MANAGE, "search", "--format=jsonl"], **home).output
    return crawl.seconds, [json.loads(line)["sha256"] for line in found.splitlines()]


def rclone(url: str, connections: int) -> Run:
    limits = [f"--checkers={connections}", f"--transfers={connections}", "--config=/dev/null"]
    run = measure(
        ["rclone", "hashsum", "sha256", "--download", *limits, f"--http-url={url}", ":http:"]
    )
    return run.seconds, [line[:64] for line in run.output.splitlines()]


def wget(url: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        fetch = measure(["wget", "-q", "-r", "-l", "inf", "-np", "-P", folder, url])
        every_file = ["find", folder, "-type", "f", "!", "-name", "index.html"]
        sums = measure([*every_file, "-exec", "sha256sum", "{}", "+"])
    return fetch.seconds + sums.seconds, [line[:64] for line in sums.output.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--delay-ms", type=float, default=20)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        make_tree(Path(folder))
        sums = measure(["find", folder, "-type", "f", "-exec", "sha256sum", "{}", "+"]).output
        truth = sorted(line[:64] for line in sums.splitlines())
        print(f"{len(truth):,} files, {given.delay_ms:g} ms before each answer")
        with slow_server(Path(folder), given.delay_ms / 1000) as url:

            def seconds(tool: Callable[[str], Run]) -> float:
                results = [tool(url) for _ in range(given.runs)]
                if any(sorted(digests) != truth for _, digests in results):
                    raise SystemExit(f"{tool} gave other hashes than sha256sum does.")
                return statistics.median(time for time, _ in results)

            # wget has one connection only, so it is also compared with a crawl that has one.
            many = given.connections
            crawls = {n: seconds(partial(ours, connections=n)) for n in (many, 1)}
            for name, theirs, counts in (
                ("rclone hashsum", seconds(partial(rclone, connections=many)), [many]),
                ("wget -r and sha256sum", seconds(wget), [many, 1]),
            ):
                for count in counts:
                    mine = f"crawl --connections {count}: {crawls[count]:.1f} s"
                    print(f"{name}: {theirs:.1f} s; {mine}; ratio {crawls[count] / theirs:.2f}")


if __name__ == "__main__":
    main()
