"""Measure the memory of a large load of advisories, and how matching grows with the hosts.

Run it with: python -m benchmarks.advisories
"""

import argparse
import json
import random
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import orjson

from benchmarks.measure import log, measure
from benchmarks.product import Product
from benchmarks.servers import find, postgresql_server

MOST_MEGABYTES = 500
MOST_MATCHING_RATIO = 2

_ECOSYSTEMS = ("PyPI", "npm", "npm", "Maven", "Packagist")
_ADVISORIES_PER_PACKAGE = 5
_WORDS = [f"{start}{end}" for start in ("re", "de", "in", "un", "ex") for end in range(1000)]
_PEER = """
import json, sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as archive:
    print(sum(1 for info in archive.infolist() if json.loads(archive.read(info))))
"""


def _record(rng: random.Random, number: int, packages: int, prose: str) -> dict[str, Any]:
    """Make a record of about 2.5 KB. A few packages have hundreds, and most have a few."""
    package = int(packages * rng.random() ** 2)
    ecosystem = _ECOSYSTEMS[package % len(_ECOSYSTEMS)]
    prefix = {"Maven": "org.example:", "Packagist": "example/"}.get(ecosystem, "")
    affected = []
    for major in rng.sample(range(1, 9), rng.choice((1, 1, 2))):
        minor = rng.randrange(1, 16)
        events = [{"introduced": f"{major}.0.0"}, {"fixed": f"{major}.{minor}.0"}]
        listed = [f"{major}.{each}.{patch}" for each in range(minor) for patch in range(4)]
        affected.append(
            {
                "package": {"ecosystem": ecosystem, "name": f"{prefix}sample{package}"},
                "ranges": [{"type": "ECOSYSTEM", "events": events}],
                "versions": [] if ecosystem == "npm" else listed,
            }
        )
    start = rng.randrange(len(prose) - 3000)
    vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:{}/I:{}/A:{}".format(*rng.choices("NLH", k=3))
    return {
        "schema_version": "1.7.0",
        "id": f"SAMPLE-{rng.getrandbits(32):08x}-{number}",
        "modified": "2025-06-01T12:00:00.123456Z",
        "published": "2024-01-01T00:00:00Z",
        "aliases": [f"CVE-0000-{rng.randrange(10**6)}"],
        "summary": prose[start : start + 70],
        "details": prose[start : start + rng.randrange(200, 2400)],
        "severity": [{"type": "CVSS_V3", "score": vector}],
        "affected": affected,
        "references": [
            {"type": "WEB", "url": f"https://advisories.example/{rng.getrandbits(128):x}"}
            for _ in range(rng.randrange(2, 8))
        ],
    }


def write_zip(path: Path, size: int, seed: int) -> None:
    """Write one record to a file, as OSV does."""
    rng, packages = random.Random(seed), max(1, size // _ADVISORIES_PER_PACKAGE)
    prose = " ".join(rng.choices(_WORDS, k=100_000))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(size):
            record = _record(rng, number, packages, prose)
            archive.writestr(f"{record['id']}.json", orjson.dumps(record))


def write_hosts(path: Path, hosts: range, components: int, seed: int) -> None:
    """Give each host the same Python packages, which are those with the most advisories."""
    rng = random.Random(seed)
    folders = [
        f"sample{number * len(_ECOSYSTEMS)}-{rng.randrange(1, 12)}.{rng.randrange(16)}.0.dist-info"
        for number in range(components)
    ]
    with path.open("wb") as file:
        for host in hosts:
            for folder in folders:
                url = f"https://host{host}.example/site-packages/{folder}/METADATA"
                file.write(orjson.dumps({"url": url}) + b"\n")


def run(product: Product, folder: Path, given: argparse.Namespace) -> dict[str, str]:
    write_zip(archive := folder / "all.zip", given.size, given.seed)
    rows = {"Advisories": f"{given.size:,}, in a zip of {archive.stat().st_size / 2**20:.0f} MB"}
    peer = measure([sys.executable, "-c", _PEER, str(archive)])
    product.run("migrate")
    load = product.run("advisories", "add", str(archive))
    log(load.output.strip())
    if f" {given.size:,} new" not in load.output:
        raise SystemExit("Not every advisory was stored.")
    rows["The peer, which only parses"] = f"{peer.peak_megabytes:.0f} MB, {peer.seconds:.0f} s"
    rows[f"`advisories add` (target: {MOST_MEGABYTES} MB)"] = (
        f"{load.peak_megabytes:.0f} MB, {load.seconds:.0f} s"
        f"{', missed' * (load.peak_megabytes >= MOST_MEGABYTES)}"
    )
    seconds = []
    for hosts in (range(given.hosts), range(given.hosts, 10 * given.hosts)):
        write_hosts(files := folder / "hosts.jsonl", hosts, given.components, given.seed)
        output = product.run_module("benchmarks.advisories_driver", str(files)).output
        taken = json.loads(output.splitlines()[-1])
        seconds.append(taken["matching_seconds"])
        rows[f"Matching, with {hosts.stop:,} hosts"] = (
            f"{seconds[-1]:.2f} s for {taken['copies']:,} copies and {taken['matches']:,} matches"
        )
        rows[f"Opening the findings of {len(hosts):,} new hosts"] = (
            f"{taken['findings_seconds']:.1f} s for {taken['findings']:,}"
        )
    ratio = seconds[1] / seconds[0]
    rows[f"Matching, for ten times the hosts (target: {MOST_MATCHING_RATIO})"] = (
        f"{ratio:.2f}{', missed' * (ratio > MOST_MATCHING_RATIO)}"
    )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000, help="How many advisories.")
    parser.add_argument("--hosts", type=int, default=10, help="The smaller number of hosts.")
    parser.add_argument("--components", type=int, default=500, help="On each host.")
    parser.add_argument("--engine", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        url = ""
        if given.engine == "postgresql":
            initdb = find("initdb") or sys.exit("Install PostgreSQL.")
            port = stack.enter_context(postgresql_server(initdb))
            url = f"postgresql://filesearch@127.0.0.1:{port}/postgres"
        rows = run(Product(given.engine, Path(name) / "home", url), Path(name), given)
    print("| Measure | Result |\n|---|--:|")
    print("\n".join(f"| {name} | {result} |" for name, result in rows.items()))


if __name__ == "__main__":
    main()
