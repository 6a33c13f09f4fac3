"""Measure peak memory for a huge listing and a huge import: python -m benchmarks.memory"""

import argparse
import hashlib
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import MANAGE, Measured, empty_index, measure
from benchmarks.slow_server import slow_server

# The peer: the same input held whole, as a parser that does not stream would hold it.
_WHOLE_PAGE = "import sys, lxml.html; lxml.html.parse(sys.argv[1])"
_WHOLE_FILE = "import sys, json; rows = [json.loads(line) for line in open(sys.argv[1])]"


def report(what: str, rows: int, ours: Measured, peer: Measured) -> None:
    if f"{rows:,} new" not in ours.output:
        raise SystemExit(f"Not every row was stored: {ours.output}")
    print(
        f"{what} of {rows:,} rows: {ours.peak_megabytes:.0f} MB in {ours.seconds:.0f} s; merely "
        f"parsed whole: {peer.peak_megabytes:.0f} MB; "
        f"ratio {ours.peak_megabytes / peer.peak_megabytes:.2f}"
    )


def listing(folder: Path, rows: int) -> None:
    with (folder / "index.html").open("w") as page:
        page.write("<title>Index of /</title><table>\n")
        for number in range(rows):
            # An entry with a folder's size, such as 4096, would be asked for, and is not there.
            name, size = f"snapshot-{number:07}.tar.gz", 2 * number + 1
            page.write(f'<tr><td><a href="{name}">{name}</a><td>2025-08-07 14:39<td>{size}\n')
    with slow_server(folder, 0) as url, empty_index() as home:
        ours = measure([*MANAGE, "crawl", f"{url}index.html", "--no-hash"], **home)
    report("Listing", rows, ours, measure([sys.executable, "-c", _WHOLE_PAGE, page.name]))


def records(folder: Path, rows: int) -> None:
    with (folder / "records.jsonl").open("w") as file:
        for number in range(rows):
            url = f"https://h{number // 2000}.example/d{number // 20}/file-{number % 250_000}.txt"
            digest = hashlib.sha256(b"%d" % (number % 400_000)).hexdigest()
            print(json.dumps({"url": url, "sha256": digest, "size": number % 400_000}), file=file)
    with empty_index() as home:
        ours = measure([*MANAGE, "ingest", file.name], **home)
    report("Import", rows, ours, measure([sys.executable, "-c", _WHOLE_FILE, file.name]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listing-rows", type=int, default=200_000)
    parser.add_argument("--import-rows", type=int, default=1_000_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        listing(Path(folder), given.listing_rows)
        records(Path(folder), given.import_rows)


if __name__ == "__main__":
    main()
