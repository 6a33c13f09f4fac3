import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.listings import ListingReader
from search.values.times import format_iso
from search.values.urls import parse_url
from tests.support.programs import sample

pytestmark = pytest.mark.once

PUB = "http://files.example.org/pub/"
TITLE = "<title>Index of /pub/</title>"


def read(content, url=PUB, piece=10**9):
    content = content.encode() if isinstance(content, str) else content
    reader = ListingReader(parse_url(url))
    for start in range(0, len(content), piece):
        reader.feed(content[start : start + piece])
    return reader.finish()


def shown(page):
    sizes = ("" if entry.size is None else f" {entry.size}" for entry in page.entries)
    return [entry.name.decode() + "/" * entry.is_directory + next(sizes) for entry in page.entries]


@pytest.mark.parametrize("piece", [10**9, 97])
def test_real_pages_give_the_expected_files(piece):
    folder, wrong = sample("listings"), {}
    cases = json.loads((folder / "expected.json").read_text())
    for case in cases:
        page = read((folder / case["file"]).read_bytes(), case["page_url"], piece)
        files = [entry for entry in page.entries if not entry.is_directory]
        got = {
            "files": len(files),
            "directories": len(page.entries) - len(files),
            "first_file_name": files[0].name.decode() if files else None,
            "first_file_size": files[0].size if files and case["first_file_size"] else None,
        }
        has_gaps = page.problem or page.unused_rows
        if has_gaps or not page.is_listing or not got.items() <= case.items():
            wrong[case["file"]] = got
    assert (len(cases), wrong) == (70, {})


@pytest.mark.parametrize(
    ("column", "size"),
    [
        ("1.5M", 1572864),
        ("1,5M", 1572864),
        ("1,024 KB", 1048576),
        ("1,067.6 KB", 1093222),
        ("-", None),
        ("0", 0),
        ("1\xa0234\xa0567", 1234567),
        ("2 Mo", 2097152),
        ("3 КБ", 3072),
        ("1 KBytes", 1024),
        ("18 elements", None),
    ],
)
def test_sizes(column, size):
    row = f'<tr><td><a href="a">a</a><td>2024-03-05 14:07<td>{column}'
    assert read(f"{TITLE}<table>{row}</table>").entries[0].size == size


@pytest.mark.parametrize(
    ("column", "time"),
    [
        ("2024-03-05 14:07", "2024-03-05T14:07:00Z"),
        ("05-Mar-2024 14:07", "2024-03-05T14:07:00Z"),
        (" 3/5/2024  2:07 PM", "2024-03-05T14:07:00Z"),
        ("2024-03-05  오후 2:07", "2024-03-05T14:07:00Z"),
        ("Tue Mar 05 14:07 2024", None),
        ("05/03/2024 14:07", None),
        ("Mar  5 14:07", None),
        ("2 years ago", None),
    ],
)
def test_dates_are_read_in_any_zone_or_left_unknown(column, time, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    [entry] = read(f'{TITLE}<pre>{column}     12 <a href="a">a</a><br></pre>').entries
    assert (entry.modified and format_iso(entry.modified), entry.size) == (time, 12)
    assert not entry.modified_is_exact


@pytest.mark.parametrize(
    "cells",
    [
        "<td>2020-01-01 00:00<td>2024-03-05 14:07",
        "<td><td>2024-03-05<td>14:07",
        "<td><td>Tue Mar 05 14:07:00 UTC 2024",
    ],
)
def test_time_is_taken_whole_and_from_the_right_column(cells):
    table = f'<table><tr><th>Name<th>Created<th>Modified<tr><td><a href="a">a</a>{cells}</table>'
    assert format_iso(read(TITLE + table).entries[0].modified) == "2024-03-05T14:07:00Z"


def test_next_link_that_also_names_the_sort_order_is_a_further_page():
    links = '<a href="?page=2&sort=name">Next</a><a href="?page=1&sort=size">Size</a>'
    assert [url.query for url in read(TITLE + links).further_pages] == ["page=2&sort=name"]


def test_one_unambiguous_date_decides_the_order_for_the_page():
    rows = '05/03/2024 14:07  1 <a href="a">a</a><br>25/03/2024 14:07  1 <a href="b">b</a>'
    assert format_iso(read(f"{TITLE}<pre>{rows}</pre>").entries[0].modified)[:10] == "2024-03-05"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<a href="report-final.pdf">report-fi..&gt;</a>', ["report-final.pdf"]),
        ('<a href="a&amp;b">a&amp;b</a><a href=" c\n.txt ">c.txt</a>', ["a&b", "c.txt"]),
        (
            '<a href="//files.example.org:80/pub/a">a</a><a href="//other.example/pub/b">b</a>',
            ["a"],
        ),
        ('<a href="a:b.txt">a:b.txt</a><a href="?dir=a;b">a;b</a>', ["a:b.txt", "a;b/"]),
        ('<a href="/pub/no#1?.txt">no#1?.txt</a><a href="a#top">a</a>', ["no#1?.txt", "a"]),
        ('<base href="/"><a href="pub/a">a</a><a href="b">b</a>', ["a"]),
        ('<a href="sub/?C=N&O=A">sub/</a><a href="?C=N&O=D">Name</a><a href="x/y">y</a>', ["sub/"]),
        ('<a href="sub/index.html">sub</a><a href="../index.html">..</a>', ["sub/"]),
        ('<!-- <a href="a">a</a> --><script>x="<a href=b>b</a>"</script><a href=c>c</a>', ["c"]),
        ('<nav><a href="about">about</a></nav><ul><li><a href="a">a</a></ul>', ["a"]),
        ('<pre><a href="2024-01-01 5K">2024-01-01 5K</a>   7\n</pre>', ["2024-01-01 5K 7"]),
        ('<pre>-rw-r--r-- 1 0 0 4096 Jan 27 21:53 <a href="a">a</a>\n</pre>', ["a 4096"]),
        ('<table><tr><td>1<td><a href="a">a</a><td>99<td>2 KB</table>', ["a 2048"]),
        (
            '<ul><li><a href="a.zip">a.zip</a> (2 KB)<li><a href="b">b</a> - 5 bytes</ul>',
            ["a.zip 2048", "b 5"],
        ),
        (
            '<div><a href="a">a</a></div><div>1K</div><div><a href="b">b</a></div><div>2K</div>',
            ["a 1024", "b 2048"],
        ),
        (
            '<a href="a"><span>a</span><span>5</span><span>1/1/2024</span></a><a href="b">b</a>',
            ["a 5", "b"],
        ),
        ('<a href="a">a</a><address>Apache Server at files.example.org Port 80</address>', ["a"]),
        ('<a href="a">a</a></body></html><a href="b">b</a>', ["a", "b"]),
    ],
)
def test_links_rows_and_columns(html, expected):
    assert shown(read(TITLE + html)) == expected


def test_script_lists_by_parameters_and_its_breadcrumbs_are_not_entries():
    links = {
        "?dir=": "home",
        "?dir=a": "a",
        "?dir=a/b&sort=size": "size",
        "?dir=a/b/c": "c",
        "?dir=other": "other",
        "?dir=a/b&file=db.sql": "db.sql",
        "?dir=a/b&delete=db.sql": "delete",
        "a/b/direct.zip": "direct.zip",
        "?dir=a/b&page=2": "2",
    }
    html = "".join(f'<p><a href="{href}">{text}</a>' for href, text in links.items())
    page = read(html, f"{PUB}index.php?dir=a/b")
    assert shown(page) == ["c/", "db.sql", "direct.zip"]
    assert [url.query for url in page.further_pages] == ["dir=a/b&page=2"]


@pytest.mark.parametrize(
    "html",
    [
        '<h1>Not found</h1><a href="help/">help</a>',
        '<h1>Blog</h1><ul><li>2024-01-01 <a href="one/">My first post</a></ul>',
        '[{"id": 1}]',
        "",
    ],
)
def test_other_pages_are_no_listing(html):
    assert not read(html).is_listing


def test_bucket_keys_are_literal_unless_it_says_that_they_are_encoded():
    def bucket(tail):
        keys = "".join(
            f"<Contents><Key>{k}</Key><Size>1</Size></Contents>" for k in ("a+%2B", "d/")
        )
        return read(f"<ListBucketResult xmlns='urn:other'>{keys}{tail}</ListBucketResult>")

    assert shown(bucket("")) == ["a+%2B 1"]
    assert shown(bucket("<EncodingType>url</EncodingType>")) == ["a + 1"]


fragments = st.sampled_from(
    b"""<tr>|<td>|<pre>|\n|<a href='|'>|</a>|../|%2e|?dir=|a|<h1>|</h1>|1K|\xff|\0|//[|[{\
|"name":"..",|"mtime":1}]|<ListBucketResult>|<Contents><Key>|</Key></Contents>|Index of""".split(
        b"|"
    )
)


@given(st.lists(fragments | st.binary(max_size=3), max_size=25).map(b"".join))
def test_any_bytes_give_entries_with_valid_urls(content):
    for entry in read(content).entries:
        assert parse_url(str(entry.url)) == entry.url
