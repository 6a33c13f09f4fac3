"""Compare random queries with a reference implementation that shares no code with the product."""

import ipaddress
import operator
import random
import re
import unicodedata
from urllib.parse import quote, urlsplit

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from search.backends.searches import search
from search.query.errors import QueryError
from search.query.paging import SORTS
from search.query.reader import read_query
from tests.support.index import day, found, hashes, store

pytestmark = [pytest.mark.django_db, pytest.mark.searches, pytest.mark.slow]

PIECES = [
    "a",
    "B",
    "ab",
    "db",
    ".",
    ".sql",
    "é",
    "E\u0301",
    "ß",
    "SS",
    "Ж",
    "%",
    "_",
    "[",
    "\\",
    " ",
]
HOSTS = {
    "example.org": {"country_code": "CA", "ip": "192.0.2.1", "organization": "Ab Straße"},
    "a.example.org": {"country_code": "NL", "ip": "192.0.2.200", "asn": 64500},
    "aexample.org": {"ip": "2001:db8::1", "organization": "db"},
    "db.example": {},
}
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
COMPARISONS[""] = operator.eq


def corpus():
    chance = random.Random(7)

    def word():
        return "".join(chance.choices(PIECES, k=chance.randint(1, 4))) + chance.choice("aB")

    for _ in range(150):
        host = chance.choice(list(HOSTS))
        path = "/".join(word() for _ in range(chance.randint(1, 3)))
        yield {
            "url": f"{chance.choice(['http', 'https'])}://{host}/{quote(path)}",
            "size": chance.choice([None, 0, 1, 2, 3]),
            "modified": chance.choice([None, day(1), "2025-01-01T23:59:59Z", day(2), day(3)]),
            "mime": chance.choice([None, "text/plain", "text/html", "image/png"]),
            "status": chance.choice(["present"] * 4 + ["gone", "replaced"]),
            **chance.choice([{}, hashes("x"), hashes("y", "md5"), hashes("z", "sha256")]),
            **HOSTS[host],
        }


def nfc(text):
    return unicodedata.normalize("NFC", text)


def fold(text):
    return nfc(nfc(text).casefold())


def literal(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def value_of(row, field):
    return row["directory"] + row["filename"] if field == "path" else row[field]


def term(text, field, test):
    """A query's text, and a function that says whether a row matches. Unknown values never do."""
    return text, lambda row: value_of(row, field) is not None and bool(test(value_of(row, field)))


def contains(field, text):
    return term(f"{field}:{literal(text)}", field, lambda value: fold(text) in fold(value))


def equals(field, text):
    return term(f"{field}:={literal(text)}", field, lambda value: nfc(text) == nfc(value))


def pattern(field, parts):
    expression = ".*".join(re.escape(fold(part)) for part in parts)
    return term(f"{field}:{'*'.join(parts)}", field, lambda v: re.fullmatch(expression, fold(v)))


def regex(field, expression):
    text = f'{field}:~"{expression}"'
    return term(text, field, lambda value: re.fullmatch(expression, nfc(value), re.ASCII))


def bare(text):
    places = ("path", "host")
    return literal(text), lambda row: any(fold(text) in fold(value_of(row, p)) for p in places)


def extension(text):
    ending = "." + fold(text).removeprefix(".")
    return term(f"ext:{literal(text)}", "filename", lambda name: fold(name).endswith(ending))


def size(sign, number):
    return term(f"size:{sign}{number}", "size", lambda value: COMPARISONS[sign](value, number))


def modified(sign, number):
    date = day(number)[:10]
    return term(f"modified:{sign}{date}", "modified", lambda v: COMPARISONS[sign](v[:10], date))


def host(name):
    return term(f"host:{name}", "host", lambda value: f".{value}".endswith(f".{name}"))


def network(block):
    return term(
        f"ip:{block}", "ip", lambda v: ipaddress.ip_address(v) in ipaddress.ip_network(block)
    )


texts = st.lists(st.sampled_from([*PIECES, "/"]), min_size=1, max_size=3).map("".join)
parts = st.lists(st.sampled_from([*PIECES[:-1], "/"]), max_size=2).map("".join)
text_fields = st.sampled_from(["filename", "directory", "path", "organization"])
signs = st.sampled_from(list(COMPARISONS))
atoms = st.sampled_from([*"aB.é/", r"\w", r"\s", r"\.sql", "[^a]", r"[a-c\[\\]", "(a|db)", "abdb"])
expressions = st.lists(
    st.builds(operator.add, atoms, st.sampled_from(["", "", "*", "+", "?", "{0,2}"])), max_size=3
).map("".join)
terms = st.one_of(
    st.builds(contains, text_fields, texts),
    st.builds(equals, text_fields, texts),
    st.builds(pattern, text_fields, st.lists(parts, min_size=2, max_size=4)),
    st.builds(regex, st.sampled_from(["filename", "directory"]), expressions.map(".*{}.*".format)),
    st.builds(bare, texts),
    st.builds(extension, texts.filter(lambda text: text != ".")),
    st.builds(size, signs, st.integers(0, 3)),
    st.builds(modified, signs, st.integers(1, 3)),
    st.builds(host, st.sampled_from([*HOSTS, "org"])),
    st.builds(network, st.sampled_from(["192.0.2.0/25", "192.0.2.0/24", "2001:db8::/32"])),
    st.sampled_from(
        [
            term("country:canada", "country_code", "CA".__eq__),
            term("asn:64500", "asn", (64500).__eq__),
            term("mime:text/*", "mime", lambda value: value.startswith("text/")),
            term("scheme:http", "url", lambda value: urlsplit(value).scheme == "http"),
            term("status:gone", "status", "gone".__eq__),
            term("status:replaced", "status", "replaced".__eq__),
            term(f"hash:{hashes('y')['md5']}", "md5", hashes("y")["md5"].__eq__),
            *(term(f"{f}:*", f, lambda v: True) for f in ("sha256", "md5", "size", "mime", "ip")),
        ]
    ),
)


def negation(word, inner):
    return f"{word}({inner[0]})", lambda row: not inner[1](row)


def alternatives(joiner, runs):
    """Combine terms without brackets around the AND groups, which tests precedence."""
    text = " OR ".join(joiner.join(text for text, _ in run) for run in runs)
    return f"({text})", lambda row: any(all(test(row) for _, test in run) for run in runs)


def leakix_group(clauses):
    def test(row):
        results = {m: [t(row) for mark, (_, t) in clauses if mark == m] for m in ("+", "-", "")}
        wanted = all(results["+"]) if results["+"] else any(results[""] or [True])
        return wanted and not any(results["-"])

    return "({})".format(" ".join(mark + text for mark, (text, _) in clauses)), test


standard_queries = st.recursive(
    terms,
    lambda inner: (
        st.builds(negation, st.sampled_from(["-", "NOT "]), inner)
        | st.builds(
            alternatives,
            st.sampled_from([" ", " AND "]),
            st.lists(st.lists(inner, min_size=1, max_size=2), min_size=1, max_size=3),
        )
    ),
    max_leaves=6,
)
leakix_queries = st.recursive(
    terms,
    lambda inner: st.lists(
        st.tuples(st.sampled_from(["+", "-", ""]), inner), min_size=1, max_size=3
    ).map(leakix_group),
    max_leaves=6,
).map(lambda query: (f"+{query[0]}", query[1]))


# These lower the planner's thresholds, so that 150 rows exercise the code paths of millions.
SHRUNK = {
    "base.MAX_COUNT": 12,
    "sql.plan.MAX_COUNT": 12,
    "sql.plan._SMALL_ENOUGH_ROWS": 3,
    "sql.plan._MANY_ROWS": 5,
    "sql.sample.SAMPLE_SIZE": 25,
    "sql.strategies._SHORT_WALK_ROWS": 8,
    "sql.strategies._LONG_WALK_SHARE": 3,
}


@pytest.mark.parametrize(
    "limits",
    [
        pytest.param({}, id="few", marks=pytest.mark.planner),
        pytest.param(SHRUNK, id="many"),
        pytest.param(
            SHRUNK | {"sql.clauses._FEW_IDS": 2}, id="many keys", marks=pytest.mark.planner
        ),
    ],
)
def test_random_queries_agree_with_a_reference_implementation(limits, monkeypatch):
    store(*corpus())
    rows = {sort: found(sort=sort) for sort in SORTS}
    for name, value in limits.items():
        monkeypatch.setattr(f"search.backends.{name}", value)
    monkeypatch.setattr("search.backends.searches._STREAM_PAGE_SIZE", 30)
    cap, sizes = limits.get("base.MAX_COUNT", 10_000), set()

    @settings(max_examples=150)
    @given(standard_queries | leakix_queries, st.sampled_from(list(SORTS)))
    def check(query, sort):
        text, test = query
        is_any = "status:" in text
        expected = [r for r in rows[sort] if test(r) and (is_any or r["status"] == "present")]
        assert found(text, sort) == expected
        page = search(read_query(text), sort=sort, limit=2)
        assert [record.as_dict() for record in page.records] == expected[:2]
        assert (page.count, page.count_is_exact) == (min(len(expected), cap), len(expected) <= cap)
        sizes.add(len(expected))

    check()
    assert len(sizes) > 20, "the queries should range from rare to common"


@settings(max_examples=250)
@given(
    st.lists(
        st.sampled_from(
            [*'()"\\ -+*:=~<>[]{}|,/.1a“', "OR", "NOT ", "size:", "name:~", "host:", "http://"]
        )
        | st.characters(),
        max_size=10,
    ).map("".join)
)
@example('name:~"(|a){0}()*"')
def test_any_text_is_either_run_or_refused_with_a_position(text):
    try:
        query = read_query(text)
    except QueryError as error:
        position = error.position
    else:
        assert query.in_words().endswith(".")
        assert found(text) == []
        return
    assert 0 <= position <= len(text)
