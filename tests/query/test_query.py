"""Which rows each query finds. These tests run on every backend."""

import pytest

from search.backends.searches import search
from search.query.errors import QueryError, TooSlow
from search.query.reader import read_query
from search.query.syntax import quote
from search.values.times import format_iso, now
from tests.support.index import found, hashes, names, store

pytestmark = [pytest.mark.django_db, pytest.mark.searches]

DUMP, KEY = hashes("dump"), hashes("key", "md5")
CANADA = {"ip": "192.0.2.7", "country": "Canada", "asn": 64500, "organization": "Example Hosting"}
HOLLAND = {"ip": "2001:db8::1", "country_code": "NL", "asn": 64501, "organization": "Größe & Co"}
ROWS = {
    "dump": {
        "url": "https://example.org/backup/dump-12.sql",
        "size": 20 * 2**20,
        "mime": "application/x-sql",
        "modified": "2025-08-07T14:39:13Z",
        **DUMP,
        **CANADA,
    },
    "tar": {
        "url": "https://example.org/backup/old/a.tar.gz",
        "size": 44441,
        "modified": "2025-08-08T00:00:00Z",
    },
    "git": {"url": "https://www.example.org/app/.git/config", "size": 0, **CANADA},
    "env": {"url": "http://badexample.org:8080/app/.env", "mime": "text/plain", **KEY},
    "readme": {"url": "http://badexample.org/test/README", "size": 10 * 2**20},
    "report": {"url": "https://bücher.example/Annual Report(1).PDF", **HOLLAND},
    "street": {"url": "https://bücher.example/ПАПКА/Straße-cafe\u0301.png", "mime": "image/png"},
    "odd": {"url": "http://192.0.2.130/c++/100%25_a%3F*%22%5C.bak", "modified": "2025-08-06"},
    "clock": {"url": "http://192.0.2.130/site-packages/12:30.log", "last_seen": "2020-01-01"},
    "gone": {"url": "https://example.org/backup/db1.sql", "status": "gone"},
    "replaced": {"url": "https://example.org/backup/db2.sql", "status": "replaced"},
}
PRESENT = set(ROWS) - {"gone", "replaced"}


def but(labels):
    return " ".join(PRESENT - set(labels.split()))


@pytest.fixture
def matching():
    store(*ROWS.values(), first_seen=0)
    labels = dict(zip((row["url"] for row in found()), ROWS, strict=True))
    return lambda query, **options: {labels[row["url"]] for row in found(query, **options)}


CASES = [
    ("", but("")),
    (" * ", but("")),
    ("BACKUP", "dump tar"),
    ("example.org", "dump tar git env readme"),
    ("BÜCHER", "report street"),
    ("xn--bcher", "report street"),
    ("gz", "tar"),
    ("q", "dump"),
    ("backup/dump", "dump"),
    ("nothing-like-it", ""),
    (DUMP["sha256"].upper(), "dump"),
    (DUMP["sha1"], "dump"),
    (KEY["md5"], "env"),
    ('"annual report"', "report"),
    ("“annual report”", "report"),
    ("report(1).pdf", "report"),
    ("(report(1).pdf)", "report"),
    ('"*"', "odd"),
    (r'"\"\\"', "odd"),
    ("c++", "odd"),
    ("site-packages", "clock"),
    ("12:30", "clock"),
    ("%", "odd"),
    ("_", "odd"),
    ("?", "odd"),
    ("0%_a?", "odd"),
    ("STRASSE", "street"),
    ("café", "street"),
    ("CAFE\u0301", "street"),
    ("папка", "street"),
    ("па", "street"),
    # Combining
    ("backup sql", "dump"),
    ("backup AND sql", "dump"),
    ("readme OR config", "readme git"),
    ("readme or config", ""),
    ("backup -sql", "tar"),
    ("backup NOT sql", "tar"),
    ("NOT NOT backup", "dump tar"),
    ("readme OR backup sql", "readme dump"),
    ("(readme OR backup) sql", "dump"),
    ("NOT backup OR sql", but("tar")),
    ("NOT(backup OR app)", but("dump tar git env")),
    ("-nothing-like-it", but("")),
    ("-*", ""),
    ("-country:CA", but("dump tar git")),
    ("-size:>1KB", but("dump tar readme")),
    ("-mime:text/plain", but("env")),
    ("-mime:(text/plain image/*)", but("env street")),
    ("-mime:*", but("dump env street")),
    ("-hash:*", but("dump env")),
    (f"-sha256:{DUMP['sha256']}", but("dump")),
    ("-org:hosting", but("dump tar git")),
    ("-(size:>1KB -modified:2025-08-07)", but("tar readme")),
    # Names and paths
    ("FileName:readme", "readme"),
    ("name:backup", ""),
    ("dir:backup", "dump tar"),
    ("directory:=/backup/", "dump"),
    ("filename:=README", "readme"),
    ("filename:=readme", ""),
    ('filename:="Straße-café.png"', "street"),
    ("filename:d*.SQL", "dump"),
    ("filename:ump*", ""),
    ("*.sql", "dump"),
    ("*/old/*", "tar"),
    ('filename:"d*.sql"', ""),
    ("filename:*", but("")),
    ("path:.git/config", "git"),
    ("path:it/con", "git"),
    ("path:app/config", ""),
    ("path:/backup/*.gz", "tar"),
    ("path:/b*p*l", "dump"),
    ("path:=/app/.env", "env"),
    ("extension:gz", "tar"),
    ("ext:.TAR.gz", "tar"),
    ("ext:tar", ""),
    ("ext:z", ""),
    ("ext:env", "env"),
    ("ext:=PDF", "report"),
    ("ext:=pdf", ""),
    ("ext:p*", "report street"),
    ("-ext:*", "git readme"),
    ("extension:(sql bak)", "dump odd"),
    ("extension:(sql OR bak)", "dump odd"),
    ("extension:(gz AND tar.gz)", "tar"),
    ("dir:(backup app -old)", "dump git env"),
    ("filename:(=README =config)", "readme git"),
    (r'filename:~"dump-[0-9]+\.sql"', "dump"),
    (r'filename:~"dump-\d{2}"', ""),
    (r'filename:~"DUMP.*"', ""),
    (r'filename:~"(README|config)"', "readme git"),
    (r'filename:~"README|con"', "readme"),
    (r'filename:~"\w+\s\w+\(1\)\.[A-Z]{3,}"', "report"),
    (r'filename:~"Stra\we.*"', ""),
    (r'filename:~"Stra.e-caf[^a-z]\.png"', "street"),
    (r'filename:~".*[\"\\]{2}\.bak"', "odd"),
    (r'directory:~"/[А-Я]+/"', "street"),
    (r'host:~"(www\.)?example\.org"', "dump tar git"),
    ('host:~"bücher.*"', "report street"),
    # Places
    ("host:example.org", "dump tar git"),
    ("host:EXAMPLE.org.", "dump tar git"),
    ("host:=example.org", "dump tar"),
    ("host:*.example.org", "git"),
    ("host:bücher.example", "report street"),
    ("host:xn--bcher-kva.example", "report street"),
    ("host:192.0.2.130", "odd clock"),
    ("ip:192.0.2.7", "dump tar git"),
    ("ip:192.0.2.128/25", "odd clock"),
    ("ip:0.0.0.0/0", "dump tar git odd clock"),
    ("ip:::/0", "report street"),
    ("ip:2001:DB8:0::1", "report street"),
    ("ip:(fe80::1 2001:db8::/32)", "report street"),
    ("-ip:*", "env readme"),
    ("scheme:HTTP", "env readme odd clock"),
    ("port:8080", "env"),
    ("port:>443", "env"),
    ("asn:AS64501", "report street"),
    ("network.asn:64500", "dump tar git"),
    ("country:nl", "report street"),
    ('geoip.country_name:"The Netherlands"', "report street"),
    ("geoip.country_iso_code:CA", "dump tar git"),
    ("network.organization_name:GRÖSSE", "report street"),
    ('org:="Example Hosting"', "dump tar git"),
    ("https://example.org/backup/dump-12.sql", "dump"),
    ("https://example.org/backup/dump-1", ""),
    ("https://example.org/backup/", "dump tar"),
    ("https://example.org/backup/?C=M;O=D", "dump tar"),
    ("https://example.org/backup/old", "tar"),
    ("https://example.org/BACKUP/", ""),
    ("https://example.org", "dump tar"),
    ("http://example.org/backup/", ""),
    ("http://badexample.org:8080/", "env"),
    ("https://bücher.example/Annual%20Report(1).PDF", "report"),
    ('"https://bücher.example/Annual Report(1).PDF"', "report"),
    # Content and time
    (f"sha1:{DUMP['sha1']}", "dump"),
    (f"hash:{KEY['md5']}", "env"),
    ("sha256:*", "dump"),
    ("md5:*", "dump env"),
    ("mime:text/x-sql", "dump"),
    ("mime:image/*", "street"),
    ("size:0", "git"),
    ("size:>10MB", "dump"),
    ("size:>=10mb", "dump readme"),
    ("size:<43.4KB", "git tar"),
    ("size:<=44440", "git"),
    ("size:43.40KB", "tar"),
    ("size:(>0 AND <1M)", "tar"),
    ("size:*", "dump tar git readme"),
    ("modified:2025-08-07", "dump"),
    ("modified:>2025-08-07", "tar"),
    ("modified:>=2025-08-07", "dump tar"),
    ("modified:<2025-08-07", "odd"),
    ("last-modified:<=2025-08-07", "dump odd"),
    ("modified:2025-08-07T16:39:13+02:00", "dump"),
    ("modified:>2025-08-07T14:39:13Z", "tar"),
    ("last_seen:>now-7d", but("clock")),
    ("update_date:<now-1h", "clock"),
    ("creation_date:1970-01-01", but("")),
    ("status:gone", "gone"),
    ("status:any ext:sql", "dump gone replaced"),
    ("-status:present", "gone replaced"),
    ("db1 OR status:replaced", "gone replaced"),
    # LeakIX style
    ("+host:example.org +(extension:sql extension:gz) -path:old", "dump"),
    ("+backup readme", "dump tar"),
    ("+(readme config)", "readme git"),
    ("+(backup AND sql readme)", "dump"),
    ("+(-backup)", but("dump tar")),
    ("(+backup +sql) readme", "dump readme"),
    ("+extension:(sql bak) NOT c++", "dump"),
]


def test_each_query_finds_its_rows(matching):
    assert {q: matching(q) for q, _ in CASES} == {q: set(labels.split()) for q, labels in CASES}


@pytest.mark.planner
def test_common_terms_give_the_same_rows_through_subqueries(matching, monkeypatch):
    monkeypatch.setattr("search.backends.sql.clauses._FEW_IDS", 0)
    assert [q for q, labels in CASES if matching(q) != set(labels.split())] == []


def test_leakix_style_can_be_forced(matching):
    assert matching("readme config", leakix_style=True) == {"readme", "git"}


def test_line_breaks_and_odd_bytes_in_names_can_be_found():
    store("/a%0Ab", "/caf%E9", "/caf%E8", "/caf%EF%BF%BD", "/nul%00x")
    assert names('filename:~"a.b"') == names("filename:a*b") == ["a\nb"]
    assert names("nul\ufffdx") == ["nul\ufffdx"]
    assert [r["url"][-3:] for r in found("https://files.example.org/caf%E8")] == ["%E8"]


def test_relative_time_counts_back_from_now():
    store(*({"url": f"/{h}", "last_seen": format_iso(now() - h * 3600)} for h in (1, 30, 200)))
    assert names("last_seen:>now-2h") == ["1"]
    assert names("last_seen:now-2d") == ["1", "30"]
    assert names("last_seen:<now-1w") == ["200"]


def test_quoted_text_is_taken_literally():
    odd = ['a"b', "a\\b", "a b", "-a", "(a", "AND", "a:b", "a*b", "=a", "a'--", "“a”"]
    store(*(f"/{name}" for name in odd))
    for name in odd:
        assert names(f"filename:={quote(name)}") == [name]


def test_largest_allowed_queries_run(matching):
    assert matching(" OR ".join([*(f"a/b{n}" for n in range(99)), "readme"])) == {"readme"}
    assert matching("path:" + "*" * 1900 + "readme") == {"readme"}
    assert matching("+(" + "/*e*e*e*e*e*e*e*e*e* " * 94 + "readme)") == {"readme"}
    deep = "backup"
    for _ in range(10):
        deep = f"-(p/* OR e a/ -size:1 OR {deep})"
    assert matching(deep) == matching("-(e a/ OR -(e a/ OR backup))")


def test_regular_expression_that_would_backtrack_for_hours_answers():
    store("/" + "a" * 200)
    assert names('filename:~"(a+)+b"') == []


def test_search_stops_at_its_time_budget_and_the_next_one_works(settings, matching):
    settings.QUERY_SECONDS = 1e-9
    with pytest.raises(TooSlow, match="time limit of 1e-09 seconds"):
        search(read_query("backup"))
    settings.QUERY_SECONDS = 5
    assert matching("backup") == {"dump", "tar"}


@pytest.mark.once
@pytest.mark.parametrize(
    ("query", "position", "message"),
    [
        ("sha265:a", 0, 'Unknown field "sha265" at column 1. Did you mean "sha256"?'),
        ("a -zzz:(b)", 3, "The fields are: filename, directory"),
        ('a "b', 2, "Unclosed quotation mark"),
        ('name:="b', 6, "Unclosed quotation mark"),
        ("a (b (c)", 2, "Unclosed bracket"),
        ("ext:(a b", 4, "Unclosed bracket"),
        ("a b)", 3, "Unmatched closing bracket"),
        ("a ( )", 2, "Empty brackets"),
        ("a OR", 2, 'missing after "OR"'),
        ("(a NOT)", 3, 'missing after "NOT"'),
        ("AND a", 0, 'missing before "AND"'),
        ("a - b", 2, 'missing after "-"'),
        ("name: a", 5, "A value must follow"),
        ("a\0", 1, "cannot be searched for"),
        ("size:big", 5, "not a size"),
        ("size:>" + "9" * 25, 5, "larger than any file"),
        ("name:>a", 5, 'but not ">"'),
        ('path:~"a"', 5, 'but not "~"'),
        ("modified:2025-13-01", 9, "not a date"),
        ("modified:03/04/2025", 9, "day first or month first"),
        ("last_seen:>now-3y", 10, "now-7d"),
        ("sha256:abc", 7, "64 hex digits"),
        ("hash:abc", 5, "32, 40 or 64"),
        ("ip:192.0.2.0/99", 3, "CIDR"),
        ("port:70000", 5, "not a port"),
        ("host:example.org:8080", 5, "port:8080"),
        ("country:Germny", 8, 'did you mean "Germany"?'),
        ("status:lost", 7, "present, gone, replaced or any"),
        ("scheme:ftp", 7, "neither http nor https"),
        ('name:~"^a"', 5, "whole value"),
        (r'name:~"(a)\1"', 5, r"\1 is not supported"),
        ('name:~"(?=a)"', 5, "look-arounds"),
        ('name:~"a{256}"', 5, "255 repeats"),
        ('name:~"(a{255}){255}"', 5, "1,000 characters"),
        ('name:~"[z-a]"', 5, "range"),
        ('name:~"[a"', 5, "unclosed square bracket"),
        ('name:~"*.sql"', 5, "nothing to repeat"),
        ('name:~"[[:alpha:]]"', 5, "not supported"),
        ("path:" + "a*" * 11, 5, "10 wildcards"),
        ('name:~"(a{40}){40}[' + "b" * 1700 + ']"', 5, "1,000 characters"),
        ("a" * 2001, 2000, "2,000 characters"),
        ("a " * 101, 200, "100 terms"),
        ("(" * 11 + "a b" + ")" * 11, 10, "10 levels"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_query_says_what_and_where(query, position, message):
    with pytest.raises(QueryError) as error:
        read_query(query)
    assert message in str(error.value)
    assert error.value.position == position


@pytest.mark.once
@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("", "All present files."),
        (
            "a OR b -ext:sql",
            "Present files where the path or host contains “a” or (the path or host contains “b” "
            "and the file name does not end in “.sql”).",
        ),
        (
            "status:gone -(country:nl size:>=1MB)",
            "Files where the status is gone and not (the country is Netherlands and the size is "
            "at least 1MB).",
        ),
        ("modified:2025-08-07", "Present files where the modification time is on 2025-08-07 UTC."),
    ],
)
def test_query_is_restated_in_plain_words(query, words):
    assert read_query(query).in_words() == words
