"""The output of `aws s3 ls`, and of `s3cmd ls`."""

import re
from collections.abc import Iterator

from search.ingest.paths import Paths
from search.ingest.source import Source, first_lines
from search.values.record import Record

_OBJECT = re.compile(
    r"(?P<time>[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}(?::[0-9]{2})?) +"
    r"(?P<size>[0-9.]+(?: (?:Bytes?|[KMGTPE]iB)|[KMGT])?) (?: +s3://[^/]+/)?(?P<key>.*)"
)
_PREFIX = re.compile(r" +(?:PRE|DIR) .*/")
_TOTAL = re.compile(r" *Total (?:Objects|Size): .*")


def recognises(head: str) -> bool:
    return any(_OBJECT.fullmatch(line) or _PREFIX.fullmatch(line) for line in first_lines(head, 3))


def read(source: Source) -> Iterator[Record]:
    paths = Paths(source, "a listing of a bucket")
    for number, text in source.lines(keeps_bytes=True):
        line, place = text.rstrip("\r\n"), source.place(number)
        match = _OBJECT.fullmatch(line)
        if _PREFIX.fullmatch(line):
            source.skip("directories, whose files only --recursive lists")
        elif match and match["key"][-1:] in {"", "/"}:
            source.skip("keys that only mark a folder")
        elif match:
            # The time is in the zone of the machine that ran the command.
            values = {"size": match["size"], "modified": match["time"], "modified_is_exact": False}
            if record := paths.record(place, match["key"], values):
                yield record
        elif line.strip() and not _TOTAL.fullmatch(line):
            source.context.reject(place, "it is not a time, a size and a key")
