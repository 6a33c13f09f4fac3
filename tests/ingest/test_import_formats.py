import base64
import datetime
import gzip
import io
import json
import subprocess
import sys

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from lxml import html

from search.models import Observation
from tests.support.index import BASE, found, hashes, names, run
from tests.support.pages import text
from tests.support.programs import ROOT, sample, wait_until

pytestmark = pytest.mark.django_db

PUB = f"{BASE}/pub/"
A = hashes("a")
NEWLINE, LATIN, INNER = "new%0Aline.txt", "caf%E9.txt", "sub%20dir/inner.py"
# What each source knows, and the names that it alters or leaves out.
ONE_TREE = {
    "sha256sum.txt": ("sha256", []),
    "sha256sum-tag.txt": ("sha256", []),
    "sha1sum-binary.txt": ("sha1", []),
    "hashdeep.txt": ("size sha1 sha256", []),
    "rclone-lsjson.json": ("size sha1 sha256", [LATIN]),
    "nginx.html": ("size", [INNER]),
    "nginx.json": ("size", [INNER]),
    "caddy.html": ("size", [INNER]),
    "caddy.json": ("size", [INNER]),
    "python-http-server.html": ("", [INNER, LATIN]),
    "s3-list-v2.xml": ("size", [INNER, NEWLINE, LATIN]),
}


@pytest.fixture
def ingest(tmp_path):
    def ingest(content, *options):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return run("ingest", tmp_path / "data", *options)

    return ingest


def by_path(*keys):
    return {row["url"].removeprefix(PUB): [row[key] for key in keys] for row in found()}


def the_tree(*keys):
    truth = json.loads(sample("one-tree/expected.json").read_text())
    return {file["path_quoted"]: [file[key] for key in keys] for file in truth}


@pytest.mark.parametrize("save", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", ONE_TREE)
def test_each_source_gives_the_tree(ingest, name, save):
    keys, altered = ONE_TREE[name][0].split(), ONE_TREE[name][1]
    content = save(sample(f"one-tree/{name}").read_bytes())
    refused = ingest(content)
    assert (refused.status, "--base-url" in refused.err) == (2, True)
    assert ingest(content, "--base-url", PUB).status == 0
    got, expected = by_path(*keys), the_tree(*keys)
    assert sorted(path for path in expected if got.get(path) != expected[path]) == sorted(altered)
    assert len(got) == 13 - (INNER in altered)


@pytest.mark.parametrize("step", [1, -1])
def test_all_sources_together_leave_one_observation_for_each_name(step):
    paths = [sample(f"one-tree/{name}") for name in ONE_TREE][::step]
    for path in paths:
        run("ingest", path, "--base-url", PUB)
    assert "0 new, 0 changed" in run("ingest", *paths, "--base-url", PUB).out
    assert by_path("size", "sha1", "sha256").items() >= the_tree("size", "sha1", "sha256").items()
    assert (len(found()), names("-status:present")) == (13 + 3, [])


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (f"{A['md5'].upper()} *a b\r\n", "md5"),
        (f"{A['sha1']} a b", "sha1"),
        (f"SHA2-256(./a b)= {A['sha256']}\n", "sha256"),
        (f"MD5 (a b) = {A['md5']}\n", "md5"),
        (f"{A['sha256']}  .\\a b\r\n".encode("utf-16"), "sha256"),
        (
            f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n{A['sha256']}  a b\n"
            "-----BEGIN PGP SIGNATURE-----\n\niQIz\n=abcd\n-----END PGP SIGNATURE-----\n",
            "sha256",
        ),
        (
            "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n## Invoked from: /srv/www\n##\n"
            f"1,{A['md5']},/srv/www/a b\n",
            "md5",
        ),
        (
            json.dumps(
                {
                    "Path": "a b",
                    "Size": -1,
                    "ModTime": "",
                    "IsDir": False,
                    "Hashes": {"SHA-1": A["sha1"], "hidrive": "0" * 40},
                },
                indent=1,
            ),
            "sha1",
        ),
    ],
    ids=["binary", "one space", "openssl", "bsd", "windows", "signed", "hashdeep", "rclone stat"],
)
def test_other_forms_of_checksums(ingest, content, kind):
    assert ingest(content, "--base-url", PUB)[::2] == (0, "")
    assert by_path(kind) == {"a%20b": [A[kind]]}


def test_paths_outside_the_base_and_other_hashes_are_rejected(ingest):
    rows = [f"{A['md5']}  {path}" for path in ("/www/a", "/etc/b", "/www/../c")]
    rows += [f"BLAKE3 (/www/d) = {A['sha256']}", f"{'0' * 128}  /www/e", "junk"]
    ran = ingest("\n".join(rows), "--base-url", PUB, "--strip-prefix", "/www")
    assert (ran.out, by_path()) == ("1 new, 0 changed, 0 unchanged, 5 rejected\n", {"a": []})


def test_url_list_may_be_encoded_or_not(ingest):
    lines = ["a%20b.txt", "c d%20.txt", "no#1.txt", "100%.txt", "page.html#top", "sub/"]
    ran = ingest("My list\r\n" + "".join(f"{PUB}{x}\r\n" for x in lines) + "ftp://a.example/x\r\n")
    assert names("") == ["100%.txt", "a b.txt", "c d%20.txt", "no#1.txt", "page.html"]
    assert "line 8: rejected" in ran.err
    assert "skipped directories: 1" in ran.err


DIGEST = base64.b32encode(bytes.fromhex(A["sha1"])).decode()
CAPTURES = [
    ["k", "20250101000000", f"{PUB}a", "text/plain", "200", DIGEST, "999"],
    ["k", "20250202000000", f"{PUB}a", "warc/revisit", "-", DIGEST, "999"],
    ["m", "20250101000000", f"{PUB}moved", "text/html", "302", DIGEST, "999"],
    ["m", "20250202000000", f"{PUB}moved", "warc/revisit", "-", DIGEST, "999"],
]
COLUMNS = ["urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(" ".join, CAPTURES)),
        " CDX S k s m a b N\n" + "\n".join(" ".join(row[::-1]) for row in CAPTURES),
        json.dumps([COLUMNS, *CAPTURES, [], ["resume"]]),
        "\n".join(
            f"{key} {time}123 "
            + json.dumps({"url": url, "mime": mime, "status": status, "digest": f"sha1:{digest}"})
            for key, time, url, mime, status, digest, _ in CAPTURES
        ),
    ],
    ids=["wayback", "header", "json", "cdxj"],
)
def test_archive_index_keeps_200s_and_their_revisits_and_no_size(ingest, content):
    assert ingest(content).status == 0
    assert by_path("sha1", "size", "mime", "modified", "first_seen", "last_seen") == {
        "a": [A["sha1"], None, "text/plain", None, "2025-01-01T00:00:00Z", "2025-02-02T00:00:00Z"]
    }


def test_truncated_capture_has_no_hash(ingest):
    ingest(
        "k 20250101000000 "
        + json.dumps({"url": f"{PUB}a", "status": 200, "digest": DIGEST, "truncated": "length"})
    )
    assert by_path("sha1") == {"a": [None]}


def test_real_archive_indexes():
    assert run("ingest", sample("cdx/example.cdx")).status == 0
    assert [(row["url"], row["last_seen"]) for row in found()] == [
        ("http://example.com/?example=1", "2014-01-03T03:03:41Z")
    ]
    assert run("ingest", *sample("cdx").glob("*.cdx*")).status == 0


def test_open_directory_scan_gives_its_files_and_none_of_its_secrets(ingest):
    def folder(*files, **values):
        return {"Files": [{"Url": PUB + name, "FileSize": size} for name, size in files], **values}

    inner = folder(("sub/b c", -1), ("sub/d", 0), Error=True, Subdirectories=[])
    scan = json.dumps(
        {
            "Root": folder(("a", 1536), Name="ROOT", Finished=True, Subdirectories=[inner]),
            "Started": "2025-01-01T01:00:00.1234567+01:00",
            "Finished": "0001-01-01T00:00:00+00:00",
            "CommandLineOptions": {"Password": "hunter2", "Url": PUB},
        }
    )
    ran = ingest(scan)
    assert (ran.status, "did not finish: 1" in ran.err) == (0, True)
    assert by_path("size", "size_is_exact", "last_seen") == {
        "a": [1536, False, "2025-01-01T00:00:00Z"],
        "sub/b%20c": [None, True, "2025-01-01T00:00:00Z"],
        "sub/d": [None, True, "2025-01-01T00:00:00Z"],
    }
    broken = ingest(scan.replace('"hunter2",', '"hunter2" x'))
    assert (broken.status, "hunter2" in ran.err + broken.err) == (3, False)


CARD = f"""
  • files.example.org:8443 · a · b.py
    /app/lib/

    The Netherlands · Sample & Sons, Inc.
    SHA1: {A["sha1"]}
    SHA256: {A["sha256"]}
    text/x-script.python
    43.40KB

    2025-08-07 14:39:13 +0000 UTC
"""


def test_copied_cards(ingest):
    bare = (
        "  • 192.0.2.1 · x\n    /\n    · Some Network\n    0B\n    0001-01-01 00:00:00 +0000 UTC\n"
    )
    ran = ingest(f"File Search\n  • Search\n  • Syntax\n{CARD}{CARD}{bare}  • Next\n")
    assert ran == (
        0,
        "2 new, 0 changed, 1 unchanged, 0 rejected\n",
        "Rows with a host but no url are assumed to use https.\n",
    )
    keys = ("country_code", "organization", "sha1", "mime", "size", "size_is_exact", "modified")
    assert by_path(*keys) == {
        f"{BASE}:8443/app/lib/a%20%C2%B7%20b.py": [
            *("NL", "Sample & Sons, Inc.", A["sha1"], "text/x-python"),
            *(44442, False, "2025-08-07T14:39:13Z"),
        ],
        "https://192.0.2.1/x": [None, "Some Network", None, None, 0, True, None],
    }


@pytest.mark.parametrize("route", ["/json", "/api/v1/search"])
def test_saved_answer_of_the_site_gives_the_same_records(ingest, client, route):
    ingest(
        json.dumps(
            [{"url": f"{PUB}a", **A}, {"url": f"{PUB}b", "modified": "2025-01-01"}], indent=2
        )
    )
    before, answer = by_path("modified", "sha256", "last_seen", "ip"), client.get(route).content
    Observation.objects.all().delete()
    assert ingest(answer)[::2] == (0, "")
    assert (len(before), by_path("modified", "sha256", "last_seen", "ip")) == (2, before)


def test_array_that_breaks_off_keeps_its_whole_items(ingest):
    ran = ingest(f'[{{"url": "{PUB}a"}}, 7, {{"url": "{PUB}b"}}, {{"url": "{PUB}')
    assert (ran.status, names("")) == (3, ["a", "b"])
    assert "item 2: rejected" in ran.err
    assert "after item 3, the JSON is broken" in ran.err


def test_workbook(ingest):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active.title = "Empty"
    sheet = workbook.create_sheet("Files")
    when = datetime.datetime.fromisoformat("2025-08-07T14:39:13")
    for row in (
        [],
        [None, "Exposed files"],
        [None, " URL", "Size", "Last Modified", "Colour"],
        [],
        [None, f"{PUB}a", 44441, when],
        [None, f"{PUB}b", "big"],
    ):
        sheet.append(row)
    workbook.save(content)
    ran = ingest(content.getvalue())
    assert by_path("size", "modified") == {"a": [44441, "2025-08-07T14:39:13Z"]}
    assert 'sheet "Files", row 6: rejected: size' in ran.err
    assert '"Colour" is not a key' in ran.err
    assert ingest(content.getvalue()[:200]).status == 1


def test_format_can_be_forced(ingest):
    assert ingest(f"{PUB}a\n", "--format", "jsonl").out.endswith("1 rejected\n")


@pytest.mark.parametrize("memory_limit", [10, 10**6], ids=["on disk", "in memory"])
def test_staff_upload_a_file_and_read_the_report(admin_client, settings, memory_limit):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = memory_limit
    upload = SimpleUploadedFile("SUMS", gzip.compress(f"{A['md5']}  a\n<b>junk\n".encode()))
    response = admin_client.post(
        "/admin/search/upload/add/", {"file": upload, "base_url": PUB}, follow=True
    )
    assert (names(""), run("worker", "--once").err) == ([], "")
    job = html.fromstring(admin_client.get(response.request["PATH_INFO"]).content)
    assert "1 rejected SUMS, line 2: rejected" in text(job)
    report = text(html.fromstring(admin_client.get(*job.xpath("//a[.='Continue']/@href")).content))
    assert "1 new, 0 changed, 0 unchanged, 1 rejected" in report
    assert "SUMS, line 2: rejected" in report
    assert names("") == ["a"]


def test_killed_import_can_be_run_again_with_the_same_result(process_env, tmp_path):
    rows = [json.dumps({"url": f"{PUB}{n % 4000}", **hashes(str(n))}) + "\n" for n in range(5000)]
    command = [sys.executable, ROOT / "manage.py", "ingest", "-"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, env=process_env, text=True)
    process.stdin.writelines(rows[:4500])
    process.stdin.flush()
    wait_until(lambda: Observation.objects.count() == 4000)
    process.kill()
    process.communicate()
    (tmp_path / "all").write_text("".join(rows))
    run("ingest", tmp_path / "all")
    assert sorted((row["md5"], row["status"]) for row in found()) == sorted(
        (hashes(str(n))["md5"], "replaced" if n < 1000 else "present") for n in range(5000)
    )


@pytest.mark.parametrize("tail", ["\t1234", ",1234", ",Alice,Bob"])
def test_url_list_with_more_columns_asks_for_a_header(ingest, tail):
    assert "needs a header" in ingest(f"{PUB}a.txt{tail}\n{PUB}b.c,v\n").err
    assert names("") == ["b.c,v"]


@pytest.mark.parametrize("stray", ["/www/secret: Permission denied\n", "12"])
def test_stray_line_of_hashdeep_leaves_the_row_above_alone(ingest, stray):
    head = "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n"
    ran = ingest(f"{head}1,{A['md5']},a\n{stray}", "--base-url", PUB)
    assert (ran.status, names("")) == (3, ["a"])


def test_saved_listing_names_the_flag_for_its_ambiguous_dates(ingest):
    page = '<title>Index of /pub/</title><pre><a href="a">a</a> 03/04/2025 14:07  1\n</pre>'
    assert "--date-order" in ingest(page, "--base-url", PUB).err
    ingest(page, "--base-url", PUB, "--date-order", "dmy")
    assert by_path("modified") == {"a": ["2025-04-03T14:07:00Z"]}
