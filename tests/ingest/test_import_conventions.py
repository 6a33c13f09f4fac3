"""An import obeys a file's headers and conventions, and misreads nothing in silence."""

import base64
import gzip
import json

import pytest

from search.values.times import format_iso, now
from tests.support.index import BASE, day, found, hashes, names, run, store
from tests.support.programs import sample

pytestmark = pytest.mark.django_db

PUB = f"{BASE}/pub/"
A, B = hashes("alpha\n"), hashes("bravo\n")
OTHER = hashes("made by another algorithm")


@pytest.fixture
def ingest(tmp_path):
    def ingest(content, name="data"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return run("ingest", tmp_path / name, "--base-url", PUB)

    return ingest


def by_path(*keys):
    return {row["url"].removeprefix(PUB): [row[key] for key in keys] for row in found()}


def by_name(key):
    return {row["filename"]: row[key] for row in found()}


SAMPLES = {
    "nul-separated.sums": ((), {"a.bin": [], "b.bin": [], "c.bin": []}),
    "windows-no-final-break.sha256": ((), {"docs/2024/a.txt": [], "docs/b.txt": []}),
    "algorithm-comments.txt": (("sha256", "sha1", "md5"), {"a.bin": [A["sha256"], None, A["md5"]]}),
    "tag-no-space.txt": (
        ("size", "sha256", "sha1"),
        {"a.bin": [6, A["sha256"], A["sha1"]], "b.bin": [6, B["sha256"], B["sha1"]]},
    ),
    "md5deep-z.txt": (("size", "md5"), {"docs/a.bin": [6, A["md5"]], "b.bin": [6, B["md5"]]}),
    "rclone-unknown-times.json": (("modified",), {f"{n}.bin": [None] for n in "abcd"}),
    "rclone-escaped-names.json": (
        (),
        {f"{n}.txt": [] for n in ("a%EF%BC%8Fb", "it%E2%80%9Bs", "tab%09here", "why%EF%BC%9F")},
    ),
    "urls-with-sort-links.txt": ((), {"a.bin": []}),
    "aws-s3-ls.txt": (
        ("size", "modified_is_exact"),
        {"docs/a%20b.txt": [1500, False], "b.bin": [6, False]},
    ),
    "azure.xml": (("size", "md5"), {"docs/db.sql": [6, A["md5"]]}),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(ingest, name):
    keys, expected = SAMPLES[name]
    assert (ingest(sample(f"faults/{name}").read_bytes()).status, by_path(*keys)) == (0, expected)


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("date-yyyymmddhhmm.csv", "modified", ["2025-03-04T14:39:00Z"]),
        (
            "date-zones-rejected.csv",
            "modified",
            ["2025-03-04T13:39:13Z", "2025-03-04T12:39:13Z", None],
        ),
        ("semicolon-size-three-decimals.csv", "size", [3 * 2**29, 5 * 2**29, 2**20]),
        ("nginx.xml", "size", [999, 12, 40, 1500, 2400000, 77, 0, 55, 31]),
    ],
)
def test_values_of_a_sample(ingest, name, key, expected):
    assert ingest(sample(f"faults/{name}").read_bytes()).status == 0
    assert [row[key] for row in found()] == expected


def test_saved_listing_with_a_gap_ends_with_status_3(ingest):
    ran = ingest(sample("faults/says-incomplete.html").read_bytes())
    assert (ran.status, "cut short" in ran.err) == (3, True)


@pytest.mark.parametrize(
    "content",
    [
        f"SHA256:\n{A['sha256']}  a\nSHA3-256:\n{OTHER['sha256']}  a\n",
        f"; made with BLAKE3\n{OTHER['sha256']}  a\n# sha256sum -c\n{A['sha256']}  a\n",
        f"# checksums of blake2.tar.gz\n{A['sha256']}  a\n",
        f"# sha256 size name\n{A['sha256']} 6 a\n",
        f"size blake2s sha256 filename\n6 {OTHER['sha256']} {A['sha256']} a\n",
        f"sha256\tfilename\tsize\n{A['sha256']}\ta\t6\n",
        f"SHA256:\n {A['sha256']}        6 a\n",
        f"{A['md5']}  {A['sha256']}  a\n",
        f"{A['sha256']} 2024:03:05:14:07:00 a\n",
        f"%%%% HASHDEEP-1.0\n%%%% size,tiger,sha-256,filename\n6,{'a' * 48},{A['sha256']},a\n",
    ],
)
def test_header_that_names_columns_or_an_algorithm_is_obeyed(ingest, content):
    assert (ingest(content).status, by_path("sha256")) == (0, {"a": [A["sha256"]]})


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (f"# BLAKE2s\n{OTHER['sha256']}  a\n", "data"),
        (f"{OTHER['sha256']}  a\n", "B3SUMS"),
        (f"{OTHER['sha256']}  a\n", "a.sha3-256"),
        (f"# SHA256\n{A['md5']}  a\n", "data"),
        (f"SHA256 (a) = {A['md5']}\n", "data"),
        (f"# md5 date size name\n{A['md5']} 2024-03-05 6 a\n", "data"),
    ],
)
def test_file_whose_header_cannot_be_obeyed_is_refused(ingest, content, name):
    assert (ingest(content, name).status, found()) == (1, [])


@pytest.mark.parametrize(
    ("paths", "ending", "expected"),
    [
        (["d\\a", "d\\b"], "\n", ["d/a", "d/b"]),
        (["a", ".\\b", "d\\c"], "\n", ["a", "b", "d/c"]),
        (["d/a", "d/b", "x\\y"], "\r\n", ["d/a", "d/b", "x%5Cy"]),
        (["x\\y"], "\n", ["x%5Cy"]),
        (["x\\y", "x\\z", "line\nbreak"], "\0", ["x%5Cy", "x%5Cz", "line%0Abreak"]),
    ],
)
def test_backslashes_are_judged_for_the_whole_file(ingest, paths, ending, expected):
    ingest("".join(f"{A['md5']}  {path}{ending}" for path in paths))
    assert list(by_path()) == expected


@pytest.mark.parametrize(
    ("delimiter", "sizes", "expected"),
    [
        ("\t", ["2,500 KB", "1,5 KB"], [2560, 1536]),
        (";", ["2,500 KB", "1.5 KB"], [2560000, 1536]),
        (";", ["2.500 KB", "1.234.567"], [2560000, 1234567]),
        ("\t", ["2,500 KB"], [2560000]),
        (";", ["2,500 KB", "7"], [7]),
        ("\t", ["2,500 KB", "1,5 KB", "1.5 KB"], [1536, 1536]),
    ],
)
def test_decimal_mark_is_decided_for_the_file_or_ambiguous(ingest, delimiter, sizes, expected):
    rows = "".join(f"{PUB}{number}{delimiter}{size}\n" for number, size in enumerate(sizes))
    ran = ingest(f"url{delimiter}size\n{rows}")
    assert [row["size"] for row in found()] == expected
    assert ("decimals or thousands" in ran.err) == (len(expected) < len(sizes)) == bool(ran.status)


def test_one_unambiguous_date_decides_the_order_for_the_file(ingest):
    assert ingest(f"url,modified\n{PUB}a,03/04/2025\n{PUB}b,25/04/2025\n").status == 0
    assert by_name("modified")["a"] == "2025-04-03T00:00:00Z"


def test_only_pages_of_a_listing_are_skipped_in_a_list_of_urls(ingest):
    pages = ["?N=D", "?sort=size&order=desc", "index.php?dir=d", "?page=2", "index.html?C=M&O=A"]
    files = ["?file=a.zip", "?d=123", "index.php", "a.zip?sort=1"]
    ingest("".join(f"{PUB}{path}\0" for path in pages + files))
    assert list(by_path()) == files


def test_summary_and_prefixes_of_a_bucket_listing_are_no_files(ingest):
    rows = [
        "    PRE docs/",
        "2024-03-05 14:07:00    1.5 KiB a",
        "2024-03-05 14:07:00    0 Bytes d/",
    ]
    ran = ingest("\n".join([*rows, "", "Total Objects: 2", "   Total Size: 1.5 KiB"]))
    assert (ran.status, by_path("size", "size_is_exact")) == (0, {"a": [1536, False]})


def capture(digest, time="20250105000000", url=f"{PUB}a", mime="text/plain"):
    return f"key {time} {url} {mime} 200 {digest} 99\n"


def base32(content):
    return base64.b32encode(bytes.fromhex(hashes(content)["sha1"])).decode()


@pytest.mark.parametrize("kind", ["sha256", "sha1", "md5"])
def test_bare_hex_digest_of_a_capture_is_known_by_its_length(ingest, kind):
    assert (ingest(capture(A[kind])).status, by_name(kind)) == (0, {"a": A[kind]})


def test_other_records_and_a_resume_key_are_skipped(ingest):
    others = "".join(capture("-", url=url) for url in ("dns:example.org", "urn:pageinfo:http://x/"))
    ran = ingest(f"{capture('-')}{others}\norg%2Cexample%29%2F+20250105000000%21\n")
    assert (ran.status, names(""), "resume key" in ran.err) == (0, ["a"], True)


@pytest.mark.parametrize("seen", [1, 9])
@pytest.mark.parametrize("step", [1, -1])
def test_digest_of_compressed_bytes_replaces_nothing(ingest, seen, step):
    own = json.dumps({"url": f"{PUB}a", "last_seen": day(seen), **A})
    told = [
        ingest(source).err for source in [own, capture(base32(gzip.compress(b"alpha")))][::step]
    ]
    assert [(row["status"], row["sha1"]) for row in found()] == [("present", A["sha1"])]
    assert "left out" in told[1]


@pytest.mark.parametrize(("mime", "rows"), [("text/plain", 1), ("application/zip", 2)])
def test_two_digests_prove_a_change_only_for_types_that_servers_do_not_compress(ingest, mime, rows):
    both = capture(base32("x"), "20240101000000", mime=mime) + capture(base32("y"), mime=mime)
    ingest(both)
    assert "0 new, 0 changed" in ingest(both).out
    assert (len(found()), found("")[0]["sha1"]) == (rows, hashes("y")["sha1"])


@pytest.mark.parametrize(("ahead", "status"), [(3600, 0), (10**9, 3)])
def test_sighting_in_the_future_is_stored_as_now_and_can_be_marked_gone(ingest, ahead, status):
    ran = ingest(json.dumps({"url": f"{PUB}a", "last_seen": format_iso(now() + ahead)}))
    assert (ran.status, bool(ran.err)) == (status, True)
    store({"url": f"{PUB}a", "status": "gone"})
    assert by_name("status") == {"a": "gone"}


@pytest.mark.parametrize(("first", "expected"), [("a ", ["a", "b"]), ("a", ["a", "b "])])
def test_space_after_names_is_padding_only_if_every_line_has_it(ingest, first, expected):
    ran = ingest(f"{A['md5']}  {first}\n{A['md5']}  b \n")
    assert (names(""), "space at the end" in ran.err) == (expected, True)


def test_comment_that_only_mentions_an_algorithm_is_noted_and_not_obeyed(ingest):
    ran = ingest(f"# MD5 is no longer published\n# See SHA512SUMS for more\n{A['sha256']}  a\n")
    assert (ran.status, by_path("sha256")) == (0, {"a": [A["sha256"]]})
    assert "line 2: it mentions SHA512" in ran.err


def test_hash_line_outside_pgp_armour_is_a_heading(ingest):
    assert (ingest(f"Hash: BLAKE3\n{OTHER['sha256']}  a\n").status, found()) == (1, [])


def test_signature_with_no_end_hides_no_row(ingest):
    ran = ingest(f"{A['md5']}  a\n-----BEGIN PGP SIGNATURE-----\n\niQIz\n{B['md5']}  b\n")
    assert (ran.status, names("")) == (3, ["a", "b"])


def test_two_tagged_checksums_in_a_line_are_not_one_name(ingest):
    ran = ingest(f"MD5 (c) = {A['md5']}\nMD5 (a) = {A['md5']}, MD5 (b) = {B['md5']}\n")
    assert (ran.status, names("")) == (3, ["c"])


@pytest.mark.parametrize(
    "form",
    ["{0} {1} {2}", "{0}\t{1}\t{2}", " {0} {1:>8} {2}", "{0}  {1}  {2}", "{0}  {2}  {1}"],
)
def test_size_column_with_no_header_is_read_with_a_note(ingest, form):
    rows = [(A["sha256"], 1234, "a.bin"), (B["sha256"], 6, "b c")]
    ran = ingest("".join(form.format(*row) + "\n" for row in rows))
    assert (ran.status, by_name("size")) == (0, {"a.bin": 1234, "b c": 6})
    assert "read as a size" in ran.err


@pytest.mark.parametrize(
    "content",
    [
        f"{A['md5']}  2024 report.pdf\n",
        f"{A['md5']} 2024 report.pdf\n{B['md5']} other.pdf\n",
        f"# hash name\n{A['md5']} 2024 report.pdf\n",
    ],
)
def test_number_that_starts_a_name_is_kept(ingest, content):
    assert (ingest(content).status, by_name("size")["2024 report.pdf"]) == (0, None)


@pytest.mark.parametrize("storage_class", ["", "STANDARD     "])
def test_s3cmd_list_with_md5(ingest, storage_class):
    ran = ingest(
        f"2024-03-05 14:07         6   {A['md5']}     {storage_class}s3://bucket/d/a b\n"
        f"2024-03-05 14:07  99000000   {B['md5']}-12  {storage_class}s3://bucket/multipart\n"
        "2024-03-05 14:07         6   unknown column  s3://bucket/c\n"
    )
    assert (ran.status, "line 3: rejected" in ran.err) == (3, True)
    assert by_path("size", "md5") == {"d/a%20b": [6, A["md5"]], "multipart": [99000000, None]}


@pytest.mark.parametrize(
    "listing",
    [
        '<list><file mtime="soon">a</file></list>',
        '[{"name": "a", "type": "file", "mtime": "soon"}]',
    ],
)
def test_unreadable_date_in_a_saved_listing_is_reported(ingest, listing):
    assert ("dates left unknown: 1" in ingest(listing).err, names("")) == (True, ["a"])
