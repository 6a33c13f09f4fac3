"""Read a scan by OpenDirectoryDownloader.

Its CommandLineOptions hold passwords and tokens, so only the keys named here are read.
"""

import re
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import ijson
import orjson

from search.ingest.context import Unreadable
from search.ingest.formats.json_stream import broken_json_explained
from search.ingest.formats.url_list import encoded, is_directory
from search.ingest.rows import read_row
from search.ingest.source import Source
from search.values import InvalidValue
from search.values.json_limits import LimitedJson
from search.values.record import Record
from search.values.text import storable

# Enough for a directory a few hundred levels down.
_LONGEST_PREFIX = 5000
_DIRECTORY = re.compile(r"Root(?:\.Subdirectories\.item)*(?:\.(Files\.item))?(?:\.(\w+))?")


def recognises(head: str) -> bool:
    return head.lstrip().startswith("{") and bool(
        re.search(r'"(?:Root|CommandLineOptions)"\s*:\s*\{', head)
    )


def read(source: Source) -> Iterator[Record]:
    # The time of the scan may come after its files, so they wait on disk.
    with tempfile.TemporaryFile() as files:
        times: dict[str, Any] = {}
        failure = None
        try:
            with broken_json_explained():
                _collect(source, files, times)
        except (Unreadable, InvalidValue) as error:
            failure = Unreadable(str(error))
        # .NET writes the year 1 for a time that was never set.
        stated = [str(times[key]) for key in ("Finished", "Started") if times.get(key)]
        seen = next((time for time in stated if not time.startswith("0001")), None)
        files.seek(0)
        for number, line in enumerate(files, 1):
            url, size = orjson.loads(line)
            row = {
                "url": encoded(url, source),
                "size": size,
                "size_is_exact": False,
                "last_seen": seen,
            }
            if is_directory(row["url"]):
                source.skip("directories")
            elif record := read_row(row, source.context, f"{source.name}, file {number}"):
                yield record
    if failure:
        raise failure


def _collect(source: Source, files: IO[bytes], times: dict[str, Any]) -> None:
    file: dict[str, Any] = {}
    incomplete = 0
    directories: list[dict[str, Any]] = []
    stream = LimitedJson(source.as_utf8())
    for prefix, event, value in ijson.parse(stream):
        if event == "end_map" and len(prefix) < _LONGEST_PREFIX:
            stream.restart()
        if prefix in {"Started", "Finished"}:
            times[prefix] = value
        elif match := _DIRECTORY.fullmatch(prefix):
            is_file, key = match.groups()
            if not directories and (key or is_file):
                continue
            if key:
                (file if is_file else directories[-1])[key] = value
            elif event == "start_map":
                file = {}
                directories += [] if is_file else [{}]
            elif event == "end_map" and is_file:
                # Over the years, unknown has been written as -1, 0 and null.
                size = file.get("FileSize")
                size = size if isinstance(size, int) and 0 < size < 2**63 else None
                files.write(orjson.dumps([storable(str(file.get("Url") or "")), size]) + b"\n")
            elif event == "end_map":
                directory = directories.pop()
                if directory.get("Error") or directory.get("Finished") is False:
                    incomplete += 1
    if incomplete:
        source.context.note(
            f"{source.name}: directories that the scan did not finish: {incomplete:,}"
        )
    if not times and not files.tell():
        raise Unreadable("it is not a scan by OpenDirectoryDownloader")
