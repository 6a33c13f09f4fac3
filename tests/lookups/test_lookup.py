import csv
import gzip
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from search.lookups.hash_text import read_hash_text
from tests.support.index import day, hashes, names, run, store
from tests.support.pages import get, text
from tests.support.programs import sample

pytestmark = pytest.mark.django_db

X, Y, Z = hashes("x"), hashes("y"), hashes("z")
A, B = X["sha256"], Y["md5"]


@pytest.fixture(autouse=True)
def _rows(db):
    store({"url": "/x", **X}, {"url": "/y", "last_seen": day(3), "status": "gone", **Y})


def test_every_input_is_answered_in_its_order(client):
    given = [A.upper(), Z["sha1"], "nonsense", f" {B}", A[:-1], "", 7, A]
    results = client.post("/api/v1/lookup", {"hashes": given}, "application/json").json()["results"]
    assert [r["input"] for r in results] == list(map(str, given))
    expected = "hit miss invalid hit invalid invalid invalid hit"
    assert [r["result"] for r in results] == expected.split()
    assert (results[3]["present"], results[3]["places"]) == (
        0,
        [
            {
                "url": "https://files.example.org/y",
                "status": "gone",
                "first_seen": day(3),
                "last_seen": day(3),
            }
        ],
    )


def test_hash_that_only_an_observation_has_is_a_hit(client):
    store({"url": "/z", "sha256": Z["sha256"]}, {"url": "/z", "md5": Z["md5"]})
    answer = client.post("/api/v1/lookup", {"hashes": Z["md5"]}).json()
    assert answer["results"][0]["result"] == "hit"


@pytest.mark.once
@pytest.mark.parametrize(
    "written",
    [
        f"{A}\r\n\r\n# a comment\r{B}",
        f"{A}, {B}",
        f"{A}  {B}",
        f"{A}  {B}  evil.exe",
        f"{A}  ./cache/{Z['md5']}\n{B} *a file",
        f"SHA256 (x {Z['md5']}) = {A}\nMD5(y)= {B}",
        f'name;File Hash\n"a;b";"{A}"\nhttps://c.example/{Z["md5"]};{B}',
        json.dumps({"hashes": [f"sha256:{A}", B]}),
    ],
)
def test_hashes_are_found_however_they_are_written(written):
    assert [given.text for given in read_hash_text(written).inputs] == [A, B]


@pytest.mark.parametrize(
    "encode", [str.encode, lambda t: t.encode("utf-16"), lambda t: gzip.compress(t.encode())]
)
def test_command_names_the_line_of_what_is_not_a_hash(tmp_path, encode):
    (tmp_path / "list").write_bytes(encode(f"{A}\n=cmd()\n{Z['md5']}\n"))
    ran = run("lookup", tmp_path / "list", "--format", "csv")
    assert [line.split(",")[:2] for line in ran.out.splitlines()[1:]] == [
        [A, "hit"],
        ["'=cmd()", "invalid"],
        [Z["md5"], "miss"],
    ]
    assert (ran.status, "line 2" in ran.err, "1 hit, 1 miss, 1 invalid" in ran.err) == (
        3,
        True,
        True,
    )


@pytest.mark.once
def test_mistyped_hash_is_never_dropped():
    given = read_hash_text(f"md5:{B[:8]}\n{A},{B[:9]}O{B[10:]}").inputs
    assert [entry.text for entry in given] == [f"md5:{B[:8]}", A, f"{B[:9]}O{B[10:]}"]


def test_form_may_repeat_its_field(client):
    assert len(client.post("/api/v1/lookup", {"hashes": [A, B]}).json()["results"]) == 2


def test_limit_is_named(client, settings, tmp_path):
    settings.MAX_LOOKUP_HASHES = 2
    answer = client.post("/api/v1/lookup", {"hashes": [A] * 3}, "application/json")
    assert (answer.status_code, "limit of 2 hashes" in answer.json()["error"]) == (400, True)
    assert run("lookup", tmp_path / "absent").status == 1


def test_page_takes_a_file_and_downloads_every_answer(client):
    page = client.post("/lookup", {"file": SimpleUploadedFile("a.txt", f"{A}\n{B}\nzz".encode())})
    assert "2 hits, 0 misses, 1 invalid" in page.content.decode()
    download = client.post("/lookup", {"hashes": f"{A}\n{B}\nzz", "format": "jsonl"})
    assert len(download.getvalue().splitlines()) == 3


@pytest.mark.searches
def test_staff_keep_a_list_that_also_finds_later_files(client, admin_client):
    kept = {"hashes": f"{X['sha1']}\n{Z['md5']}", "name": "Bad", "is_malicious": "on", "keep": ""}
    assert client.post("/lookup", kept).status_code == 403
    admin_client.post("/lookup", kept)
    admin_client.post("/api/v1/lists", {"name": "ours", "hashes": [B]}, "application/json")
    store({"url": "/z", **Z}, "/unhashed")
    assert names("list:bad") == names("infected:true") == ["x", "z"]
    assert names("infected:false status:any") == ["unhashed", "y"]
    assert names("list:* status:any") == ["x", "y", "z"]
    assert text(get(client, q="filename:=z").find_class("findings")[0]) == "infected: bad"


def test_csv_and_jsonl_give_the_same_answers(tmp_path):
    store({"url": '/get?a,b="c"', **hashes("a")}, {"url": "/b", **hashes("a")})
    (tmp_path / "list").write_text(f'{hashes("a")["md5"]}\n{"0" * 40}\n=oops, "no"\n')
    table, lines = (run("lookup", tmp_path / "list", "--format", f).out for f in ("csv", "jsonl"))
    for row, line in zip(csv.DictReader(io.StringIO(table)), lines.splitlines(), strict=True):
        answer = json.loads(line)
        answer["urls"] = " ".join(place["url"] for place in answer.pop("places"))
        answer["input"] = answer["input"].replace("=", "'=")
        assert row == {key: "" if value is None else str(value) for key, value in answer.items()}


def inputs(written):
    return [given.text for given in read_hash_text(written).inputs]


@pytest.mark.once
@pytest.mark.parametrize(
    "written",
    [
        f"{B}.",
        f"MD5 Hash:{B}",
        f"{B}:6:Win.Trojan.Agent-6a3f9c21",
        f"<td>{B}</td>",
        f"The dropper ({B}) ran on 20240305.",
        f"https://scanner.example/file/{B}/details",
        f"{B}.exe",
        f"sample_{B}",
        f"0x{B}",
        f"md5={B}&imphash={Z['md5']}",
        f"MD5(a)= {':'.join(B[at : at + 2] for at in range(0, 32, 2))}",
        f"File Hash\n---------\n{B}",
        f"id,note,value\n{Z['md5']},x,{B}",
        f'{{\n  "hashes": [\n    "{B}"\n  ]\n}}',
    ],
)
def test_whole_hash_is_found_wherever_it_stands(written):
    assert inputs(written) == [B]


@pytest.mark.once
@pytest.mark.parametrize(
    ("written", "invalid"),
    [
        (f"not-a-hash\n{B}", "not-a-hash"),
        (f"bad hash here\n{B}", "bad hash here"),
        (f"{A[:12]} {B}", A[:12]),
        (f"{B}  {A[:20]}", A[:20]),
        (f"{B},{A[:-1]}.", A[:-1]),
        (f"md5,sha256\n{B},oops", "oops"),
        (f"{B}\n# BLAKE2s\n{A}  a", f"{A}  a"),
        (f"{B}\nSHA3-256 (a) = {A}", f"SHA3-256 (a) = {A}"),
        (f"type,value\nmd5,{B}\nfilename|imphash,a|{Z['md5']}", f"filename|imphash,a|{Z['md5']}"),
    ],
)
def test_text_that_is_not_a_hash_is_invalid(written, invalid):
    assert sorted(inputs(written)) == sorted([B, invalid])


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("nul-separated.sums", "3 hits, 0 misses"),
        ("clam.hsb", "2 hits, 0 misses"),
        ("certutil-spaced.txt", "1 hit, 0 misses"),
        ("misp.csv", "2 hits, 0 misses"),
        ("bazaar.csv", "hashes by other algorithms: 4.\n3 hits, 3 misses"),
    ],
)
def test_sample(name, summary):
    run("ingest", sample("faults/lookup-index.jsonl"))
    ran = run("lookup", sample(f"faults/{name}"))
    assert (ran.status, ran.err.endswith(f"{summary}, 0 invalid\n")) == (0, True)


C = Z["md5"]
SIGNATURE = "-----BEGIN PGP SIGNATURE-----"


@pytest.mark.once
@pytest.mark.parametrize(
    ("written", "expected", "skipped"),
    [
        (f"MD5 (a) = {B}, MD5 (b) = {C}", [B, C], {}),
        (f"MD5(a)= {B} SHA256(b c)= {A}", [B, A], {}),
        (f"MD5 (a) = {B}; BLAKE3 (a) = {A}", [B], {"other_algorithms": 1}),
        (f"{A}/{A[:50]}", [A, A[:50]], {}),
        (f"{B}-{A[:60]}", [B, A[:60]], {}),
        (f"{B}  cache/{A[:50]}", [B], {"in_names": 1}),
        (f"{A[:40]}...", [f"{A[:40]}…"], {}),
        (f"{A[:32]}…  a.bin", [f"{A[:32]}…"], {}),
        (f"found ...{A[32:]}", [f"{A[32:]}…"], {}),
        (f"checking md5 {B}... and {A}...", [B, A], {}),
        (f"sha256:{A[:32]}", [f"sha256:{A[:32]}"], {}),
        (f'"SHA-1": "{A[:32]}"', [f"sha1:{A[:32]}"], {}),
        (f"SHA256 (a) = {A[:40]}", [f"sha256:{A[:40]}"], {}),
        (f"name,sha256\na,{A[:32]}", [f"sha256:{A[:32]}"], {"headings": 1}),
        (f"sha256\n{A}\n{A[:32]}", [A, f"sha256:{A[:32]}"], {"headings": 1}),
        (f"type,value\nsha256,{A[:40]}", [f"sha256:{A[:40]}"], {"headings": 1}),
        (f"MD5 or SHA256: {B}", [B], {}),
        (f"a.sha256 {B}", [B], {}),
        (f"md5\n{A}", [A], {"headings": 1}),
        (f";{B};x\n;;{C}", [B, C], {}),
        (f";md5;imphash\n;{B};{C}", [B], {"headings": 1, "other_algorithms": 1}),
        (f"; {C} was withdrawn\n{B}", [B], {"comments": 1}),
        (f"{A}\n{SIGNATURE}\n\niQIz\n{B}", [A, SIGNATURE, "iQIz", B], {}),
        (f"{A}\n{SIGNATURE}\n\niQIz\n=abcd\n-----END PGP SIGNATURE-----\n{B}", [A, B], {}),
        (f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n{A}", [A], {}),
        (f"{A}  deadbeef1", [A], {"in_names": 1}),
        (f"name,md5\ndeadbeef1,{B}", [B], {"headings": 1, "in_names": 1}),
        (f"name,md5,imphash\na, b,{B},{C}", [f"a, b,{B},{C}"], {"headings": 1}),
        (f"md5,imphash,note\n{B},{C}", [B], {"headings": 1, "other_algorithms": 1}),
        (f"Tiger {B}\nWhirlpool,{C}", [B, C], {}),
        (f"family,hash\nTiger,{B}", [B], {"headings": 1}),
        (f"tiger: {C} imphash {C} md5 {B}", [B], {"other_algorithms": 2}),
        (f"# See SHA512SUMS for more\n{A}", [A], {"comments": 1}),
    ],
)
def test_each_token_is_looked_up_invalid_or_counted(written, expected, skipped):
    assert (inputs(written), read_hash_text(written).skipped) == (expected, skipped)


@pytest.mark.parametrize("route", ["lookup", "lists"])
def test_api_reports_what_it_skipped(admin_client, route):
    given = {"name": "ours", "hashes": f"# ours\nmd5={B} imphash={C}"}
    skipped = admin_client.post(f"/api/v1/{route}", given, "application/json").json()["skipped"]
    assert skipped == {"comments": 1, "headings": 0, "other_algorithms": 1, "in_names": 0}
