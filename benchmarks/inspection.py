"""Measure the quality and speed of inspection beside Kingfisher: python -m benchmarks.inspection"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from benchmarks.crawl import make_tree
from benchmarks.estate import Planted, build
from benchmarks.measure import MANAGE, empty_index, measure
from benchmarks.slow_server import slow_server

BASE_URL = "https://estate.example/"
# Kingfisher's exit status is 200 when it finds something.
_ALLOW_FINDINGS = ["sh", "-c", '"$@"; status=$?; [ $status = 0 ] || [ $status = 200 ]', "sh"]


def our_alarms(folder: Path, *options: str) -> set[str]:
    """Return the paths that an import of the folder raises as high or critical."""
    with empty_index() as home:
        measure([*MANAGE, "ingest", str(folder), f"--base-url={BASE_URL}", *options], **home)
        found = measure([*MANAGE, "findings", "--format=jsonl"], **home).output
    findings = map(json.loads, found.splitlines())
    alarms = (each["url"] for each in findings if each["severity"] in ("high", "critical"))
    return {unquote(url.removeprefix(BASE_URL)) for url in alarms}


def kingfisher_command(program: str, folder: Path) -> list[str]:
    """Its validation would try the secrets, and its update check would call home."""
    offline = ["--no-validate", "--no-update-check", "--git-history=none"]
    return [*_ALLOW_FINDINGS, program, "scan", str(folder), *offline, "--format=jsonl", "--redact"]


def kingfisher_alarms(program: str, folder: Path) -> set[str]:
    output = measure([*kingfisher_command(program, folder), "--no-dedup"]).output
    rows = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    paths = (row["finding"]["path"].partition("!")[0] for row in rows if "finding" in row)
    return {path.removeprefix(f"{folder}/") for path in paths}


def report_quality(name: str, planted: list[Planted], alarms: set[str], elsewhere: int) -> None:
    problems = {each.path for each in planted if each.is_problem}
    true = len(problems & alarms)
    print(
        f"{name}: recall {true}/{len(problems)} = {true / len(problems):.1%}; "
        f"precision {true}/{len(alarms)} = {true / len(alarms):.1%}; with the installs' "
        f"{elsewhere} false alarms {true / (len(alarms) + elsewhere):.1%}"
    )


def quality(program: str, seed: int, installs: list[Path], *, lists_errors: bool) -> None:
    tools: dict[str, Callable[[Path], set[str]]] = {
        "Inspection": our_alarms,
        "Names alone": lambda folder: our_alarms(folder, "--no-inspect"),
        "Kingfisher": lambda folder: kingfisher_alarms(program, folder),
    }
    with tempfile.TemporaryDirectory() as name:
        planted = build(Path(name), seed)
        print(f"Estate of {len(planted)} files, seed {seed}")
        for tool, alarms_in in tools.items():
            alarms = alarms_in(Path(name))
            false = [f"{folder}/{path}" for folder in installs for path in alarms_in(folder)]
            report_quality(tool, planted, alarms, len(false))
            if lists_errors and tool == "Inspection":
                wrong = (each for each in planted if each.is_problem != (each.path in alarms))
                for each in wrong:
                    print(f"  {'missed' if each.is_problem else 'false'}: {each.path}")
                print("".join(f"  false: {path}\n" for path in sorted(false)), end="")


def _seconds(*arguments: str) -> float:
    with empty_index() as home:
        return measure([*MANAGE, *arguments], **home).seconds


def folder_speed(program: str, folder: Path, runs: int) -> None:
    ingest = ("ingest", str(folder), f"--base-url={BASE_URL}")
    rounds = [
        (
            _seconds(*ingest),
            _seconds(*ingest, "--no-inspect"),
            measure(kingfisher_command(program, folder)).seconds,
        )
        for _ in range(runs)
    ]
    ours, plain, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{folder.name}: inspecting {ours:.1f} s; plain import {plain:.1f} s; "
        f"Kingfisher {theirs:.1f} s; ratio {ours / (plain + theirs):.2f}"
    )


def crawl_speed(delay_ms: float, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        make_tree(Path(folder))
        with slow_server(Path(folder), delay_ms / 1000) as url:
            rounds = [
                (_seconds("crawl", url, "--inspect"), _seconds("crawl", url)) for _ in range(runs)
            ]
    ours, plain = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"Crawl, {delay_ms:g} ms before each answer: inspecting {ours:.1f} s; "
        f"hashing {plain:.1f} s; ratio {ours / plain:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("installs", nargs="*", type=Path, help="Folders of real software, with no problem in them.")
    add("--kingfisher", default="kingfisher", metavar="PROGRAM", help="From kingfisher-bin.")
    add("--seed", type=int, default=random.randrange(2**32))
    add("--runs", type=int, default=3, help="For each time. 0 measures only quality.")
    add("--list-errors", action="store_true", help="Name each file that we judge wrongly.")
    given = parser.parse_args()
    installs = [folder.resolve() for folder in given.installs]
    # This also fills both programs' caches of compiled rules.
    quality(given.kingfisher, given.seed, installs, lists_errors=given.list_errors)
    sys.stdout.flush()
    if given.runs:
        for folder in installs:
            folder_speed(given.kingfisher, folder, given.runs)
        for delay_ms in (20, 0):
            crawl_speed(delay_ms, given.runs)


if __name__ == "__main__":
    main()
