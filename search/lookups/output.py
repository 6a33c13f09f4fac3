"""Format the answers of a lookup as a table, JSON Lines or CSV."""

from collections.abc import Callable, Iterable, Iterator

from search.lookups.services import Answer
from search.output import csv_line, to_json
from search.values.text import printable
from search.values.times import format_iso, format_span

_COLUMNS = ("input", "result", "kind", "count", "present", "first_seen", "last_seen")


def _json_lines(answers: Iterable[Answer]) -> Iterator[str]:
    return (to_json(answer.as_dict()) + "\n" for answer in answers)


def _csv_lines(answers: Iterable[Answer]) -> Iterator[str]:
    yield csv_line([*_COLUMNS, "urls"])
    for answer in answers:
        # Only the input comes from outside, and checking every cell took half of a lookup's time.
        text, hit = answer.given.text, answer.hit
        start = text if answer.kind and text.isalnum() else csv_line([text, ""])[:-2]
        found = "0,0,,,"
        if hit:
            times = f"{format_iso(hit.first_seen)},{format_iso(hit.last_seen)}"
            # A URL is percent-encoded, but its query may hold a comma.
            urls = " ".join(place.url for place in hit.places)
            urls = f'"{urls}"' if "," in urls else urls
            found = f"{hit.seen},{hit.present},{times},{urls}"
        yield f"{start},{answer.result},{answer.kind or ''},{found}\n"


def _table_lines(answers: Iterable[Answer]) -> Iterator[str]:
    for answer in answers:
        yield f"{answer.result:8} {printable(answer.given.text)}\n"
        places = answer.hit.places if answer.hit else []
        for url, status, first_seen, last_seen in places:
            yield f"{'':8} {status:8} {format_span(first_seen, last_seen):24}  {url}\n"
        if answer.hit and answer.hit.seen > len(places):
            yield f"{'':8} and {answer.hit.seen - len(places):,} more\n"


FORMATS: dict[str, Callable[[Iterable[Answer]], Iterator[str]]] = {
    "table": _table_lines,
    "jsonl": _json_lines,
    "csv": _csv_lines,
}
