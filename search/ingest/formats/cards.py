"""Read result cards that were copied as text from a LeakIX file search page."""

import re
from collections.abc import Iterator
from itertools import pairwise

from search.ingest.rows import read_row
from search.ingest.source import Source, first_lines
from search.values.record import Record

_START = re.compile(r"(?:[•*-]\s*(\S+)|(\S+[.:]\S+)) · (.+)")
_HASH = re.compile(r"(SHA256|SHA1|MD5):\s*(\S*)", re.IGNORECASE)
_LINES = {
    "modified": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:.*"),
    "size": re.compile(r"[0-9][0-9.,]* ?[KMGTPE]?B"),
    "mime": re.compile(r"[a-z]+/[\w.+-]+(?:;.*)?"),
}


def recognises(head: str) -> bool:
    lines = [line.strip() for line in first_lines(head, 200)]
    return any(_START.fullmatch(a) and b.startswith("/") for a, b in pairwise(lines))


def read(source: Source) -> Iterator[Record]:
    for number, card in _cards(source):
        if "directory" not in card:
            source.context.reject(source.place(number), "the card has no directory")
            continue
        # Go writes the year 1 for no time.
        if card.get("modified", "").startswith("0001"):
            del card["modified"]
        if record := read_row(card, source.context, source.place(number)):
            yield record


def _cards(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    card: dict[str, str] = {}
    start = 0
    for number, text in source.lines():
        line = text.strip()
        if match := _START.fullmatch(line):
            if card:
                yield start, card
            start, card = number, {"host": match[1] or match[2], "filename": match[3]}
        elif card and line and not line.startswith("•") and not _take(line, card):
            source.context.note(f"{source.place(number)}: not part of a card, so skipped")
    if card:
        yield start, card


def _take(line: str, card: dict[str, str]) -> bool:
    if "directory" not in card:
        if line.startswith("/"):
            card["directory"] = line
        return "directory" in card
    if match := _HASH.fullmatch(line):
        card[match[1].lower()] = match[2]
        return True
    for key, pattern in _LINES.items():
        if pattern.fullmatch(line) and key not in card:
            card[key] = line
            return True
    if len(card) > 3:
        return False
    # The place comes straight after the directory: country · owner, where either may be absent.
    country, _, owner = line.partition("·")
    card["country"], card["organization"] = country, owner
    return True
