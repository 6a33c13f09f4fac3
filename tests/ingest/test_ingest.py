import gzip
import io
import json
import os
import socket

import pytest

from search.models import Observation
from tests.support.index import BASE, found, hashes, names, run, store

pytestmark = pytest.mark.django_db

FULL = {
    "url": "https://xn--bcher-kva.example:8443/caf%C3%A9/a%20b.py",
    "host": "bücher.example",
    "directory": "/café/",
    "filename": "a b.py",
    "ip": "192.0.2.1",
    "country_code": "NL",
    "country": "Netherlands",
    "asn": 64500,
    "organization": 'Müller, "Söhne"; Co',
    **hashes("content"),
    "mime": "text/x-python",
    "size": 44441,
    "size_is_exact": False,
    "modified": "2025-08-07T14:39:13Z",
    "modified_is_exact": False,
    "first_seen": "2025-08-08T00:00:00Z",
    "last_seen": "2025-08-09T00:00:00Z",
    "status": "gone",
}
CSV = f"url,size,organization,last_seen\n{BASE}/a,1234,Müller,2025-08-17T14:39:00Z\n"


@pytest.fixture
def ingest(tmp_path):
    def ingest(content, *options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        ran = run("ingest", path, *options)
        return ran._replace(err=ran.err.replace(str(path), "data"))

    return ingest


def lines(*rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)


def test_record_comes_back_as_it_went_in(ingest):
    assert ingest(lines(FULL)) == (0, "1 new, 0 changed, 0 unchanged, 0 rejected\n", "")
    assert [{key: row[key] for key in FULL} for row in found()] == [FULL]
    assert ingest(lines(FULL)).out == "0 new, 0 changed, 1 unchanged, 0 rejected\n"


@pytest.mark.parametrize("output", ["jsonl", "csv"])
def test_search_output_imports_into_the_same_records(ingest, output):
    store(FULL, "/caf%E9%0A", {"url": "http://other.example/=1+1?x", "organization": "@SUM(A1)"})
    before = found()
    exported = run("search", "status:any", "--format", output, "--sort", "first_seen").out
    Observation.objects.all().delete()
    assert ingest(exported) == (0, "3 new, 0 changed, 0 unchanged, 0 rejected\n", "")
    assert found() == before


def test_bad_rows_are_named_and_good_rows_kept(ingest):
    ran = ingest(
        lines(
            {"url": f"{BASE}/good"},
            '{"url": ',
            "",
            "[1]",
            {"size": 1},
            {"url": f"{BASE}/x", "sha1": "abc"},
            {"url": f"{BASE}/x", "size": 10**30},
            {"url": f"{BASE}/x", "size": -1},
            {"url": f"{BASE}/x", "first_seen": "2025-02-01", "last_seen": "2025-01-01"},
            {"url": f"{BASE}/x", "country": ["NL"]},
            {"url": f"{BASE}/"},
            {"url": f"{BASE}/x", "organization": "x" * 2**20},
            {"url": "\x1b[2J"},
            {"url": f"{BASE}/also-good", "organization": "nul\0"},
        )
    )
    assert (ran.status, ran.out) == (3, "2 new, 0 changed, 0 unchanged, 11 rejected\n")
    causes = {
        2: "not valid JSON",
        4: "not a JSON object",
        5: "it needs a url",
        6: 'sha1: "abc" is not a whole SHA1',
        7: "size: ",
        8: 'size: "-1" is not a size',
        9: "first_seen is later than last_seen",
        10: "country must be a single value",
        11: 'url: "https://files.example.org/" is a directory',
        12: "the line is over the limit of 1 MB",
        13: r'url: "\x1b[2J" is not a URL',
    }
    for line, (number, cause) in zip(ran.err.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"data, line {number}: rejected: {cause}")
    assert names("") == ["also-good", "good"]


def test_stray_quote_in_csv_costs_only_its_own_row(ingest):
    ran = ingest(
        f'url,organization\n{BASE}/a,"two\nlines"\n{BASE}/b,"open\n{BASE}/c,x\n'
        f'{BASE}/d,"y"\n{BASE}/e,x,y\n{BASE}/f,"open again\n{BASE}/g\n'
    )
    assert [line.split(":")[0] for line in ran.err.splitlines()] == [
        f"data, line {number}" for number in (4, 7, 8)
    ]
    assert names("") == ["a", "c", "d", "g"]


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("utf-16-be"),
        CSV.encode("cp1252"),
        gzip.compress(CSV.encode()),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", "\t"),
        "sep=;\n" + CSV.replace(",", ";").replace("1234", "1.234"),
        "Exposed files,,,\n\n" + CSV + ",,,\n\n",
        CSV.replace("url,size", " URL , File Size").replace("last_seen", "Last Seen"),
        CSV.replace("1234", '"1,234" ').replace("2025-08-17T14:39:00Z", "8/17/2025 2:39 PM"),
        CSV + CSV,
        CSV.replace("2025-08-17T14:39:00Z", "45886.6104166667").replace("ller", "ller\0"),
        "Name,Quarterly scan\n\n" + CSV,
        "host,directory,filename,size,organization,last_seen\n"
        "files.example.org,/,a,1234.0,Müller,2025-08-17 16:39+02:00",
    ],
    ids=range(16),
)
def test_csv_as_people_save_it(ingest, content):
    assert ingest(content).status == 0
    assert [(r["url"], r["size"], r["organization"], r["last_seen"]) for r in found()] == [
        (f"{BASE}/a", 1234, "Müller", "2025-08-17T14:39:00Z")
    ]


def test_rows_between_two_stray_quotes_are_not_swallowed(ingest):
    ran = ingest(f'url,organization\n{BASE}/a,"Acme\n{BASE}/b,Foo\n{BASE}/c,Bar 5"\n')
    assert (ran.err.split(":")[0], names("")) == ("data, line 2", ["b", "c"])


def test_last_row_that_was_cut_short_is_rejected(ingest):
    ran = ingest(f"{CSV}{BASE}/a,12")
    assert "line 3: rejected: 2 cells under 4 headings and no line end" in ran.err
    assert [row["size"] for row in found()] == [1234]


def test_placeholder_for_a_country_is_unknown_and_odd_values_are_refused(ingest):
    ran = ingest(
        lines(
            {"url": f"{BASE}/a", "country_code": "EU"},
            {"host": "a.example", "filename": ["a"]},
            {"url": f"{BASE}/b", "modified": "25-08-07"},
        )
    )
    assert ran.out == "1 new, 0 changed, 0 unchanged, 2 rejected\n"
    assert found()[0]["country_code"] is None


def test_other_code_page_can_be_named(ingest):
    ingest(f"url,organization\n{BASE}/a,Сеть\n".encode("cp1251"), "--encoding", "cp1251")
    assert found()[0]["organization"] == "Сеть"


def test_ambiguous_date_names_the_flag_that_settles_it(ingest):
    content = f"url,modified\n{BASE}/a,03/04/2025\n"
    ran = ingest(content)
    assert ran.status == 1
    assert "line 2" in ran.err
    assert "--date-order" in ran.err
    ingest(content, "--date-order", "dmy")
    assert found()[0]["modified"] == "2025-04-03T00:00:00Z"


@pytest.mark.parametrize(
    "content", [f"url,colour\n{BASE}/a,red\n", lines(*[{"url": f"{BASE}/a", "colour": "red"}] * 2)]
)
def test_ignored_column_is_reported_once(ingest, content):
    ran = ingest(content)
    assert (ran.status, ran.err) == (
        0,
        'data: "colour" is not a key of the record, and is ignored\n',
    )


def test_either_time_defaults_to_the_other(ingest):
    ingest(f"url,first_seen,last_seen\n{BASE}/a,2025-01-01,\n{BASE}/b,,2025-01-02\n")
    assert [(r["first_seen"][:10], r["last_seen"][:10]) for r in found()] == [
        ("2025-01-01", "2025-01-01"),
        ("2025-01-02", "2025-01-02"),
    ]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV.encode())))
    assert run("ingest", "-").status == 0
    assert names("") == ["a"]


def test_dry_run_counts_and_stores_nothing(ingest):
    store("/a")
    before = found()
    ran = ingest(f"{CSV}{BASE}/b\n", "--dry-run")
    assert ran.out.startswith("1 new, 1 changed, 0 unchanged, 0 rejected (dry run")
    assert found() == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (b"\x89PNG\r\n\x00\x01", "not recognised"),
        ("url,URL\n", "both give url"),
    ],
)
def test_unreadable_file_ends_with_status_1(ingest, content, cause):
    ran = ingest(content)
    assert ran.status == 1
    assert ran.err.startswith("data: cannot be read: ")
    assert cause in ran.err


def test_missing_file_does_not_stop_the_others(tmp_path):
    (tmp_path / "there").write_text(CSV)
    ran = run("ingest", tmp_path / "missing", tmp_path / "there")
    assert ran.status == 3
    assert "missing: cannot be read: No such file" in ran.err
    assert names("") == ["a"]


def test_cut_gzip_keeps_its_whole_rows_and_says_where_it_ends(ingest):
    packed = gzip.compress(
        lines(*({"url": f"{BASE}/{n}", **hashes(str(n))} for n in range(900))).encode()
    )
    ran = ingest(packed[: len(packed) // 2])
    assert ran.status == 3
    assert f"breaks off after line {Observation.objects.count()}" in ran.err
    assert 300 < Observation.objects.count() < 900


def test_import_contacts_no_host(ingest, monkeypatch):
    def refuse(*arguments, **options):
        raise AssertionError("the import used the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    assert ingest(lines(FULL, {"url": "http://nas.example/a"})).status == 0


def test_folder_is_hashed_as_it_is_served(tmp_path):
    (tmp_path / "sub dir").mkdir()
    (tmp_path / "sub dir" / ".env").write_text("KEY=1\n")
    (tmp_path / os.fsdecode(b"caf\xe9 100%.py")).write_text("import os\n")
    os.utime(tmp_path / "sub dir" / ".env", (0, 1754577553))
    (tmp_path / "alias").symlink_to("sub dir")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "dangling").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe")

    ran = run("ingest", tmp_path, "--base-url", f"{BASE}/pub")

    assert (ran.status, len(ran.err.splitlines())) == (0, 3)
    rows = {row["url"].removeprefix(f"{BASE}/pub/"): row for row in found()}
    assert sorted(rows) == ["alias/.env", "caf%E9%20100%25.py", "sub%20dir/.env"]
    assert rows["caf%E9%20100%25.py"]["mime"] == "text/x-python"
    expected = {**hashes("KEY=1\n"), "size": 6, "modified": "2025-08-07T14:39:13Z"}
    assert rows["alias/.env"].items() >= expected.items()


def test_folder_without_a_base_url_is_bad_usage(tmp_path):
    ran = run("ingest", tmp_path)
    assert ran.status == 2
    assert "--base-url" in ran.err


def test_progress_goes_to_standard_error(ingest, monkeypatch):
    monkeypatch.setattr("search.management.base._LOG_PROGRESS_EVERY_SECONDS", 0)
    assert ingest(CSV).err == "1 rows read…\n"
