"""The answers of a lookup as text."""

from collections.abc import Callable, Iterable, Iterator

from search.analysis.lookup import Answer
from search.output import csv_line, to_json
from search.values.text import printable

_COLUMNS = ("input", "result", "kind", "count", "present", "first_seen", "last_seen")


def _json_lines(answers: Iterable[Answer]) -> Iterator[str]:
    return (to_json(answer.as_dict()) + "\n" for answer in answers)


def _csv_lines(answers: Iterable[Answer]) -> Iterator[str]:
    yield csv_line([*_COLUMNS, "urls"])
    for answer in answers:
        row = answer.as_dict()
        urls = " ".join(place["url"] for place in row["places"])
        yield csv_line([*map(row.get, _COLUMNS), urls])


def _table_lines(answers: Iterable[Answer]) -> Iterator[str]:
    for answer in answers:
        yield f"{answer.result:8} {printable(answer.given.text)}\n"
        places = answer.as_dict()["places"]
        for place in places:
            span = f"{place['first_seen'][:10]} to {place['last_seen'][:10]}"
            yield f"{'':8} {place['status']:8} {span}  {place['url']}\n"
        if answer.hit and answer.hit.seen > len(places):
            yield f"{'':8} and {answer.hit.seen - len(places):,} more\n"


FORMATS: dict[str, Callable[[Iterable[Answer]], Iterator[str]]] = {
    "table": _table_lines,
    "jsonl": _json_lines,
    "csv": _csv_lines,
}
