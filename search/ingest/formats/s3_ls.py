"""Read the output of `aws s3 ls`, and of `s3cmd ls`."""

import re
from collections.abc import Iterator

from search.ingest.formats.listing import ETAG_NOTE
from search.ingest.paths import Paths
from search.ingest.source import Source, first_lines
from search.values.record import Record

_OBJECT = re.compile(
    r"(?P<time>[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}(?::[0-9]{2})?) +"
    r"(?P<size>[0-9.]+(?: (?:Bytes?|[KMGTPE]iB)|[kKMGT])?) "
    # s3cmd adds an ETag with --list-md5, and a storage class too with --long.
    r"(?: *(?:(?P<md5>[0-9a-f]{32})|[0-9a-f]{32}-[0-9]+)? +(?:[A-Z_]+ +)?s3://[^/]+/|(?!.* s3://))"
    r"(?P<key>.*)"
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
            if match["md5"]:
                source.context.note(f"{source.name}: {ETAG_NOTE}")
            if record := paths.record(place, match["key"], values | {"md5": match["md5"]}):
                yield record
        elif line.strip() and not _TOTAL.fullmatch(line):
            source.context.reject(place, "it is not a time, a size and a key")
