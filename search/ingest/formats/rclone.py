"""Read the output of `rclone lsjson`."""

import re
from collections.abc import Iterator

from search.ingest.formats.json_documents import top_objects
from search.ingest.paths import Paths
from search.ingest.source import Source
from search.values.hashes import HEX_LENGTHS
from search.values.record import Record

# Its backends give the start of 1970, of 2000 or of the year 1 for a time that they do not know.
_UNKNOWN_TIMES = {0, 946684800}
# A control character becomes its symbol. A reversed quotation mark goes before a character that
# would otherwise be taken for an escape, or before the hex digits of a byte that is not UTF-8.
_ESCAPE = re.compile("‛([‛␀-␟␡／．])|‛([89A-F][0-9A-F])|([␁-␟␡])")


def recognises(head: str) -> bool:
    return bool(re.match(r'\s*\[?\s*\{\s*"(?=\w+")', head)) and all(
        re.search(f'"{key}"\\s*:', head[:10_000]) for key in ("Path", "IsDir")
    )


def read(source: Source) -> Iterator[Record]:
    paths = Paths(source, "rclone's listing")
    for place, item in top_objects(source):
        if item.get("IsDir"):
            continue
        path = _ESCAPE.sub(_unescaped, str(item.get("Path") or item.get("Name") or ""))
        if "\ufffd" in path:
            source.context.note(
                f"{place}: rclone lost a byte of this name, so its URL may be wrong"
            )
        # By key, since other kinds of hash have the same length. Old versions wrote SHA-1.
        given = item["Hashes"] if isinstance(item.get("Hashes"), dict) else {}
        hashes = {key.lower().replace("-", ""): value for key, value in given.items()}
        values = {
            "size": None if item.get("Size") == -1 else item.get("Size"),
            "mime": item.get("MimeType"),
            # West of Greenwich, the first moment of the year 1 falls in the year 0.
            "modified": None if str(item.get("ModTime"))[:3] == "000" else item.get("ModTime"),
            **{kind: hashes.get(kind) for kind in HEX_LENGTHS},
        }
        if record := paths.record(place, path, values):
            record.modified = None if record.modified in _UNKNOWN_TIMES else record.modified
            yield record


def _unescaped(match: re.Match[str]) -> str:
    literal, byte, symbol = match.groups()
    if symbol:
        return "\x7f" if symbol == "␡" else chr(ord(symbol) - ord("␀"))
    return literal or chr(0xDC00 + int(byte, 16))
