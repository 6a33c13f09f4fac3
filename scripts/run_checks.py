"""Run the static checks and the test passes side by side, and end with one summary."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

CHECKS = {
    "Lint": "ruff check .",
    "Formatting": "ruff format --check .",
    "Import layers": "lint-imports",
    "Django's checks": "python manage.py check --fail-level WARNING",
    "Migrations": "python manage.py makemigrations --check --dry-run",
    "Types": "mypy",
}
ENGINES = ("SQLite", "PostgreSQL", "OpenSearch")
NEEDS_ALL = "give --all to run them"
_NO_TESTS_SELECTED = 5


@dataclass
class Result:
    name: str
    is_ok: bool
    seconds: float
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skip_reasons: Counter[str] = field(default_factory=Counter)


def run(name: str, command: list[str], ok_statuses: tuple[int, ...] = (0,)) -> Result:
    """Run one step. Its output is printed whole, so that it does not mix with another's."""
    began = time.monotonic()
    ran = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    result = Result(name, ran.returncode in ok_statuses, time.monotonic() - began)
    output = "" if result.is_ok else ran.stdout.decode(errors="replace")
    print(f"{name}: {'done' if result.is_ok else 'FAILED'}\n{output}", end="", flush=True)
    return result


def run_tests(engine: str, arguments: list[str], report: Path) -> Result:
    command = ["env", f"TEST_ENGINE={engine.lower()}", "pytest", f"--junit-xml={report}"]
    command += ["--quiet", "--tb=short", "--continue-on-collection-errors"]
    # On the other engines, each process starts a server of its own, which takes cores to spare.
    cores = os.cpu_count() or 1
    if (processes := min(cores if engine == "SQLite" else cores // len(ENGINES), 4)) > 1:
        command += [f"--numprocesses={processes}", "--dist=worksteal"]
    result = run(f"Tests on {engine}", [*command, *arguments], (0, _NO_TESTS_SELECTED))
    if report.exists():
        count_outcomes(report, result)
    return result


def count_outcomes(report: Path, result: Result) -> None:
    for test in ElementTree.parse(report).iter("testcase"):
        if test.find("failure") is not None or test.find("error") is not None:
            result.failed.append(f"{test.get('classname')}::{test.get('name')}")
        elif (skip := test.find("skipped")) is not None:
            result.skip_reasons[skip.get("message", "")] += 1
        else:
            result.passed += 1


def summarise(checks: list[Result], passes: list[Result], engines_left_out: list[str]) -> bool:
    """Print the summary, and return whether everything that ran succeeded."""
    print("\nSummary")
    for result in [*checks, *passes]:
        verdict = "ok" if result.is_ok else "FAILED"
        if result in passes:
            verdict = f"{result.passed} passed" + ("" if result.is_ok else ", FAILED")
        print(f"  {result.name:<21}{verdict} ({result.seconds:.0f} s)")
        for test in result.failed:
            print(f"    failed: {test}")
        for reason, count in result.skip_reasons.most_common():
            print(f"    {count} not run: {reason}")
    for engine in engines_left_out:
        print(f"  Tests on {engine:<12}not run: {NEEDS_ALL}")
    passed = sum(result.passed for result in passes)
    failed = sum(len(r.failed) or not r.is_ok for r in [*checks, *passes])
    skipped = sum(result.skip_reasons.total() for result in passes)
    print(f"Total: {passed} passed, {failed} failed, {skipped} skipped")
    if not passed:
        print("No test passed, which counts as a failure.")
    return passed > 0 and not failed


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/test",
        description="Run lint, type and migration checks, and the quick tests on SQLite.",
        epilog="Other arguments go to pytest. Tests that they name run even if they are slow.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--all",
        action="store_true",
        default=bool(os.environ.get("CI")),
        help="also run the slow tests, and the passes on PostgreSQL and OpenSearch",
    )
    options, arguments = parser.parse_known_args()
    engines = ENGINES if options.all else ENGINES[:1]
    if not (options.all or arguments):
        arguments.append("--quick")

    print(f"Running the checks, and the tests on {', '.join(engines)}…", flush=True)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        os.environ["FILESEARCH_HOME"] = folder
        running = [pool.submit(run_tests, e, arguments, Path(folder, f"{e}.xml")) for e in engines]
        checks = [run(name, command.split()) for name, command in CHECKS.items()]
        passes = [future.result() for future in running]
    sys.exit(not summarise(checks, passes, [e for e in ENGINES if e not in engines]))


if __name__ == "__main__":
    main()
