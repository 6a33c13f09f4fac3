"""Compare components with Syft's and matches with OSV-Scanner's: python -m benchmarks.components"""

import argparse
import json
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import MANAGE, empty_index, measure

_CATALOGERS = (
    "python-installed-package-cataloger,python-package-cataloger,conda-meta-cataloger,"
    "javascript-package-cataloger,javascript-lock-cataloger,java-archive-cataloger,"
    "php-composer-installed-cataloger,php-composer-lock-cataloger"
)
_EXTRACTORS = (
    "python/wheelegg python/requirements python/poetrylock python/uvlock python/pipfilelock "
    "javascript/packagejson javascript/packagelockjson javascript/yarnlock javascript/pnpmlock "
    "java/archive php/composerlock"
)
# OSV-Scanner's exit status is 1 when it finds something, and 128 when there is no package.
_ALLOW_FINDINGS = ["sh", "-c", '"$@"; case $? in 0|1|128) ;; *) exit 2;; esac', "sh"]

Found = dict[tuple[str, ...], str]
"""Maps a name and a version, with an advisory's id if it is a match, to one place that has it."""


def release(name: str, version: str) -> tuple[str, str]:
    """Maven's group is left out, since the peers guess it where a jar does not give it."""
    return name.rpartition(":")[2].lower().replace("_", "-").replace(".", "-"), version


def ours(folder: Path, database: Path) -> tuple[Found, Found]:
    with empty_index() as home:
        measure([*MANAGE, "advisories", "add", *map(str, database.glob("*/*/all.zip"))], **home)
        measure([*MANAGE, "ingest", str(folder), "--base-url=https://site.example/"], **home)
        lines = measure([*MANAGE, "components", "--format=jsonl"], **home).output.splitlines()
    components: Found = {}
    matches: Found = {}
    for row in map(json.loads, lines):
        components[key := release(row["name"], row["version"])] = row["url"]
        matches |= {(*key, osv_id): row["url"] for osv_id in row["advisories"]}
    return components, matches


def syft(program: str, folder: Path) -> Found:
    command = [program, f"dir:{folder}", "-o=json", f"--override-default-catalogers={_CATALOGERS}"]
    settings = {
        "SYFT_CHECK_FOR_APP_UPDATE": "false",
        "SYFT_JAVASCRIPT_INCLUDE_DEV_DEPENDENCIES": "1",
    }
    found = json.loads(measure(command, **settings).output)["artifacts"]
    return {release(each["name"], each["version"]): each["locations"][0]["path"] for each in found}


def osv_scanner(program: str, folder: Path, database: Path) -> Found:
    command = [program, "scan", "source", "--offline", "--no-resolve", "--no-ignore", "--recursive"]
    command += [f"--experimental-plugins={name}" for name in _EXTRACTORS.split()]
    command += ["--format=json", "--all-vulns", str(folder)]
    ran = measure([*_ALLOW_FINDINGS, *command], OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY=str(database))
    return {
        (*release(each["package"]["name"], each["package"]["version"]), record["id"]): path
        for result in json.loads(ran.output or "{}").get("results") or ()
        for path in [result["source"]["path"]]
        for each in result["packages"]
        for record in each.get("vulnerabilities", ())
    }


def write_database(files: list[Path], folder: Path) -> None:
    """Lay the records out as OSV publishes them: a zip for each ecosystem."""
    by_ecosystem: dict[str, dict[str, str]] = defaultdict(
        dict, Packagist={}, npm={}, Maven={}, PyPI={}
    )
    for line in _lines(files):
        record: dict[str, Any] = json.loads(line)
        for affected in record["affected"]:
            by_ecosystem[affected["package"]["ecosystem"]][record["id"]] = line
    for ecosystem, records in by_ecosystem.items():
        (place := folder / "osv-scanner" / ecosystem).mkdir(parents=True)
        with zipfile.ZipFile(place / "all.zip", "w") as archive:
            for osv_id, line in records.items():
                archive.writestr(f"{osv_id}.json", line)


def _lines(files: list[Path]) -> Iterator[str]:
    return (line for file in files for line in file.read_text().splitlines())


def compare(what: str, own: Found, peer: Found, *, lists_differences: bool) -> None:
    both, either = own.keys() & peer.keys(), own.keys() | peer.keys()
    agreement = f"{len(both) / len(either):.1%}" if either else "nothing to compare"
    print(f"  {what}: ours {len(own)}, theirs {len(peer)}, both {len(both)}: {agreement}")
    for key in sorted(either - both) if lists_differences else ():
        side, place = ("ours", own[key]) if key in own else ("theirs", peer[key])
        print(f"    only {side}: {' '.join(key)} at {place}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("installs", nargs="+", type=Path, help="Folders of real software.")
    add("--advisories", nargs="+", type=Path, required=True, help="OSV records, one a line.")
    add("--syft", default="syft", metavar="PROGRAM")
    add("--osv-scanner", default="osv-scanner", metavar="PROGRAM")
    add("--list-differences", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_database(given.advisories, database := Path(name))
        for folder in (each.resolve() for each in given.installs):
            print(folder.name, flush=True)
            components, matches = ours(folder, database)
            listed = given.list_differences
            compare("Components", components, syft(given.syft, folder), lists_differences=listed)
            theirs = osv_scanner(given.osv_scanner, folder, database)
            compare("Matches", matches, theirs, lists_differences=listed)


if __name__ == "__main__":
    main()
