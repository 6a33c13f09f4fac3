"""Search terms, each written twice: in the product's language, and for the peer."""

import re
from typing import Any, NamedTuple

from benchmarks.corpus import Row


class Term(NamedTuple):
    text: str
    peer: Row


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _wildcard(field: str, *parts: str) -> Row:
    escaped = (re.sub(r"[*?\\]", r"\\\g<0>", part.lower()) for part in parts)
    return {"wildcard": {field: "*".join(escaped)}}


def _should(*clauses: Row) -> Row:
    return {"bool": {"should": clauses}}


def both(*terms: Term) -> Term:
    return Term(" ".join(t.text for t in terms), {"bool": {"filter": [t.peer for t in terms]}})


def either(*terms: Term) -> Term:
    return Term(f"({' OR '.join(t.text for t in terms)})", _should(*(t.peer for t in terms)))


def no(term: Term) -> Term:
    return Term(f"-{term.text}", {"bool": {"must_not": term.peer}})


def equal(field: str, value: Any, peer_field: str = "") -> Term:
    return Term(f"{field}:{value}", {"term": {peer_field or field: value}})


def compared(field: str, operator: str, value: Any) -> Term:
    end = {">=": "gte", "<": "lt"}[operator]
    return Term(f"{field}:{operator}{value}", {"range": {field: {end: value}}})


def name_has(text: str) -> Term:
    return Term(f"filename:{_quoted(text)}", _wildcard("name_folded", "", text, ""))


def name_is(name: str) -> Term:
    return Term(f"filename:={_quoted(name)}", {"term": {"filename": name}})


def name_pattern(*parts: str) -> Term:
    return Term(f"filename:{'*'.join(parts)}", _wildcard("name_folded", *parts))


def name_regex(expression: str) -> Term:
    return Term(f'filename:~"{expression}"', {"regexp": {"filename": expression}})


def directory_has(text: str) -> Term:
    return Term(f"directory:{_quoted(text)}", _wildcard("directory_folded", "", text, ""))


def path_has(folder: str, name: str) -> Term:
    join = [_wildcard("directory_folded", "", f"{folder}/"), _wildcard("name_folded", name, "")]
    anywhere = _should({"bool": {"filter": join}}, directory_has(f"{folder}/{name}").peer)
    return Term(f"path:{_quoted(f'{folder}/{name}')}", anywhere)


def word(text: str) -> Term:
    fields = ("name_folded", "directory_folded", "host")
    return Term(_quoted(text), _should(*(_wildcard(field, "", text, "") for field in fields)))


def host(name: str) -> Term:
    return Term(
        f"host:{name}", _should({"term": {"host": name}}, _wildcard("host", "", f".{name}"))
    )


def organization_has(text: str) -> Term:
    return Term(f"organization:{text}", _wildcard("organization", "", text, ""))
