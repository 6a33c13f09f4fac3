"""Every row of a listing is used, is navigation, or is reported."""

import pytest

from tests.listings.test_listings import PUB, TITLE, read, shown

pytestmark = pytest.mark.once

WHEN = "2024-03-05 14:07"
GOOD = f'<tr><td><a href="a.txt">a.txt</a><td>{WHEN}<td>1'


def paths(page):
    return [str(entry.url).removeprefix(PUB) for entry in page.entries]


@pytest.mark.parametrize(
    ("href", "text", "path"),
    [
        ("//pub/Makefile", "Makefile", "Makefile"),
        ("/pub//x.txt", "x.txt", "x.txt"),
        (".//sub//", "sub/", "sub/"),
        ("http://files.example.org//pub/x", "x", "x"),
        ("C#/", "C#/", "C%23/"),
        ("/pub/take#2", "take#2", "take%232"),
        ("#notes.txt#", "#notes.txt#", "%23notes.txt%23"),
        ("what?", "what?", "what%3F"),
        ("get.php?id=1", "get.php?id=1", "get.php%3Fid%3D1"),
        ("report#1-with-a-long-name.pdf", "report#1-with..&gt;", "report%231-with-a-long-name.pdf"),
        ("12:30", "12:30", "12%3A30"),
    ],
)
def test_carelessly_written_link_leads_to_the_name_that_it_shows(href, text, path):
    page = read(f'{TITLE}<pre><a href="{href}">{text}</a>\n</pre>')
    assert (paths(page), page.unused_rows) == ([path], [])


def test_links_on_a_page_with_no_slash_may_start_from_the_directory_above():
    assert paths(read(f'{TITLE}<a href="pub/a">a</a><a href="b">b</a>', PUB[:-1])) == ["a", "b"]


def test_files_of_one_name_in_other_directories_are_all_kept():
    rows = "".join(f'<tr><td><a href="{p}">{p}</a><td>{WHEN}<td>1' for p in ("x/a.txt", "y/a.txt"))
    assert paths(read(f"{TITLE}<table>{GOOD}{rows}</table>")) == ["a.txt", "x/a.txt", "y/a.txt"]


@pytest.mark.parametrize(
    "row",
    [
        f'<td><a href="javascript:get(7)">db.sql</a><td>{WHEN}<td>6',
        f'<td><a href="#" onclick="get(7)">db.sql</a><td>{WHEN}<td>6',
        f'<td><a href="ftp://files.example.org/db.sql">db.sql</a><td>{WHEN}<td>6',
        f'<td><a href="/download/7">db.sql</a><td>{WHEN}<td>6',
        f'<td><a href="/store/Makefile">Makefile</a><td>{WHEN}<td>6',
        f'<td><a href="/other/sub/">sub/</a><td>{WHEN}<td>-',
        f'<td><a href="/">db.sql</a><td>{WHEN}<td>6',
        f"<td>db.sql<td>{WHEN}<td>6",
    ],
)
def test_row_that_leads_to_no_entry_is_reported(row):
    page = read(f"{TITLE}<table>{GOOD}<tr>{row}</table>")
    assert (paths(page), len(page.unused_rows)) == (["a.txt"], 1)


@pytest.mark.parametrize(
    "body",
    [
        '<ul><li><a href="javascript:get(1)">db.sql</a></ul>',
        "<ul><li>db.sql<li>site.zip</ul>",
        '<nav><a href="db.sql">db.sql</a></nav>',
        '<div id="files"></div><script src="/list.js"></script>',
        '<a href="../">Parent Directory</a><script>fetch("?json").then(draw)</script>',
    ],
)
def test_listing_that_yields_nothing_usable_is_not_empty(body):
    page = read(TITLE + body)
    assert (page.entries, bool(page.unused_rows or page.problem)) == ([], True)


@pytest.mark.parametrize(
    "body",
    [
        '<pre><a href="../">../</a>\n</pre>',
        f'<table><tr><th><a href="?C=N;O=D">Name</a><th>Size'
        f'<tr><td><a href="/">..</a><td>{WHEN}<td>4K',
        f'<p>Made by <a href="https://lister.example/lister">lister</a> at {WHEN}</p>',
        '<address>Apache Server at <a href="mailto:a@example.org">files.example.org</a> Port 80',
        '<a href="/">Parent Directory</a><script src="/theme.js"></script>',
        "<p>0 files, 0 bytes</p><script src='/theme.js'></script>",
    ],
)
def test_navigation_and_footers_are_no_gap(body):
    page = read(TITLE + body)
    assert (page.is_listing, page.entries, page.unused_rows, page.problem) == (True, [], [], None)


@pytest.mark.parametrize(
    "notice",
    [
        "There may be additional items to display.",
        "Listing truncated",
        "This list is incomplete.",
        "Only the first 1,000 entries are shown",
        "Too many files to display",
        "… and 250 more",
        "Showing 1-50 of 1,200",
        "100 of 5000 files",
        "Page 1 of 7",
        '<a href="/pub/page/2">Next</a>',
    ],
)
@pytest.mark.parametrize("place", ["<table>{}</table><p>{}</p>", "<table>{}<tr><td>{}</table>"])
def test_notice_that_there_is_more_is_reported(notice, place):
    assert "cut short" in read(TITLE + place.format(GOOD, notice)).problem


@pytest.mark.parametrize(
    "text",
    [
        "Showing 1-50 of 50",
        "77 GiB free of 251 GiB",
        "Logs are truncated every night.",
        'Showing 1-50 of 1,200 <a href="?page=2">Next</a>',
    ],
)
def test_other_words_are_no_notice(text):
    assert read(f"{TITLE}<table>{GOOD}</table><p>{text}</p>").problem is None


@pytest.mark.parametrize("size", ["2048", "2 KB"])
def test_columns_are_read_where_each_cell_is_a_link(size):
    cells = "".join(f'<td><a href="a.txt">{text}</a>' for text in ("a.txt", WHEN, size))
    [entry] = read(f"{TITLE}<table><tr><th>Name<th>Modified<th>Size<tr>{cells}</table>").entries
    assert (entry.size, entry.modified) == (2048, 1709647620)


@pytest.mark.parametrize(
    "row",
    [
        '<td><img src="/icons/folder.gif"><td><a href="v1.x">v1.x</a><td>-',
        '<td><img alt="[DIR]"><td><a href="v1.x">v1.x</a><td>4096',
        '<td><svg><use href="#folder"/></svg><a href="v1.x">v1.x</a>',
        '<td><a href="v1.x">v1.x</a><td>inode/directory<td>120',
        '<td>📁<td><a href="v1.x">v1.x</a>',
    ],
)
def test_icon_or_type_shows_a_folder_that_is_linked_with_no_slash(row):
    assert shown(read(f"{TITLE}<table>{GOOD}<tr>{row}</table>")) == ["a.txt 1", "v1.x/"]


@pytest.mark.parametrize("piece", [10**9, 7])
def test_xml_keeps_names_that_xml_cannot_hold(piece):
    names = b"<file>a&#x1;b</file><file>\x02</file><file>caf\xe9</file><file>..</file>"
    page = read(b"<list>" + b" " * 2000 + names + b"</list>", piece=piece)
    assert (paths(page), len(page.unused_rows)) == (["a%01b", "%02", "caf%E9"], 1)


def test_azure_listing_has_folders_encoded_names_and_a_further_page():
    page = read(
        """<EnumerationResults><Prefix>d/</Prefix><Blobs>
        <Blob><Name Encoded="true">d/a%EF%BF%BE</Name></Blob>
        <Blob><Name>d/e</Name><Properties><ResourceType>directory</ResourceType></Properties></Blob>
        <BlobPrefix><Name>d/f/</Name></BlobPrefix></Blobs><NextMarker>2!a=</NextMarker>
        </EnumerationResults>""",
        f"{PUB}?comp=list&prefix=d/&marker=1",
    )
    assert paths(page) == ["d/a%EF%BF%BE", "?comp=list&prefix=d%2Ff%2F"]
    assert [url.query for url in page.further_pages] == ["comp=list&prefix=d%2F&marker=2%21a%3D"]
