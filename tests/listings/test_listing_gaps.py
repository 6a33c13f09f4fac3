"""Every row of a listing is used, is navigation, or is reported."""

from urllib.parse import quote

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
        "this listing may not be complete",
        "This is not a complete list.",
        "Maximum of 1000 entries reached.",
        "Reached the limit of 500 items",
        "Some files are hidden because the folder is too large.",
        "This directory is too big to show in full",
        "Output limit exceeded, remaining entries skipped",
        "Listing stopped after 2,000 entries",
        "Some entries could not be displayed",
        "12 items omitted",
        "More results are available",
        "Sorry, this folder has too many files",
        "Results capped at 100",
        "Partial results",
        "Only 500 of 1200 entries are shown",
        "Not everything is shown",
        "Listing aborted: timeout",
        "We couldn't load all files",
        "Only part of this directory is shown",
        "There are more files than can be displayed",
        "Your search results were truncated for performance reasons",
        "Files with unusual names are not shown here",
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
        "This directory is a partial mirror of the Debian archive.",
        "This folder is not a complete backup.",
        "Please do not download too many files at once.",
        "Other files exist on the main site.",
        "More files are available at mirror.example",
        "If the rate limit is exceeded, wait a minute.",
        "Maximum 5 files per upload",
        "Show hidden files",
        "This folder holds truncated logs.",
        "Files in this folder may be incomplete.",
        "Old files are not listed in the changelog.",
        "Not all files are signed.",
        "Only the last 5 releases are kept.",
        "A partial list of mirrors is on the wiki",
        "If the output is too long, pipe it to less.",
        'Showing 1-50 of 1,200 <a href="?page=2">Next</a>',
    ],
)
def test_readme_sentence_is_not_a_notice(text):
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


HEADER = "<tr><th>Name<th>Last modified<th>Size"
NGINX = '<h1>Index of /pub/</h1><hr><pre><a href="../">../</a>\n{}</pre><hr>'
NGINX_ROW = '<a href="a.txt">a.txt</a>    05-Mar-2024 14:07    1\n'


def lost(page):
    return [message.split('"')[1] for message in page.unused_rows]


@pytest.mark.parametrize("name", ["id_rsa", "Makefile", "backup/", "My Documents", "db.sql"])
@pytest.mark.parametrize("columns", [f"<td>{WHEN}<td>1675", f"<td>{WHEN}<td>-", "<td>-<td>-"])
@pytest.mark.parametrize(
    "cell",
    [
        "{}",
        '<span onclick="get(7)">{}</span>',
        '<a href="#">{}</a>',
        '<form method="post"><button name="id" value="7">{}</button></form>',
        '<form method="post"><input type="submit" value="{}"></form>',
    ],
)
def test_table_row_with_no_working_link_is_reported(name, columns, cell):
    row = f"<tr><td>{cell.format(name)}{columns}"
    for rows in (row, row + GOOD, GOOD + row):
        assert lost(read(f"{TITLE}<table>{HEADER}{rows}</table>")) == [name]


@pytest.mark.parametrize(
    "body",
    [
        NGINX.format(f"{NGINX_ROW}id_rsa    05-Mar-2024 14:07    1675\n"),
        NGINX.format("id_rsa    05-Mar-2024 14:07    -\n"),
        '<ul><li>id_rsa<li><a href="a.txt">a.txt</a></ul>',
        '<ul><li><span onclick="get(7)">id_rsa</span></ul>',
        f"<table>{GOOD}</table><table><tr><td>id_rsa<td>{WHEN}<td>6</table>",
        "<table><tr><th>Name<th>Size<tr><td>id_rsa<td>2 KB</table>",
        f'<div><div><a href="a.txt">a.txt</a></div><div>{WHEN}</div><div>1</div></div>'
        f"<div><div>id_rsa</div><div>{WHEN}</div><div>6</div></div>",
        f"<div><span>id_rsa</span><span>{WHEN}</span><span>6</span></div>",
    ],
)
def test_name_with_no_link_is_reported_in_other_layouts(body):
    assert lost(read(TITLE + body)) == ["id_rsa"]


@pytest.mark.parametrize("name", ["home", "files", "total", "2024"])
def test_row_with_a_time_is_reported_though_its_name_looks_like_navigation(name):
    assert lost(read(f"{TITLE}<table>{HEADER}{GOOD}<tr><td>{name}<td>{WHEN}<td>-</table>")) == [
        name
    ]


@pytest.mark.parametrize(
    "row",
    [
        '<td colspan="3">2 files, 1 folder',
        "<td>Total<td><td>9 KB",
        '<th colspan="3"><hr>',
        "<td>Folders",
        HEADER,
    ],
)
def test_total_or_divider_in_the_table_is_no_gap(row):
    assert lost(read(f"{TITLE}<table>{HEADER}{GOOD}<tr>{row}</table>")) == []


@pytest.mark.parametrize("name", ["partial", "truncated", "too many files", "conf.d"])
@pytest.mark.parametrize(
    "top",
    [
        "<title>Index of /pub/{0}/</title><h1>Index of /pub/{0}</h1>",
        "<title>Directory listing of {0}</title>",
        '<title>{0}</title><h1><a href="../">pub</a>/<a href="">{0}</a>/</h1>',
        '<title>{0} - Files</title><ol><li><a href="/pub/">pub</a><li>{0}</ol>',
    ],
)
def test_folders_own_name_is_no_gap_and_hides_no_notice(name, top):
    html, url = f"{top.format(name)}<p>0 files<table>{HEADER}</table>", f"{PUB}{quote(name)}/"
    page = read(html, url)
    assert (page.is_listing, page.problem, page.unused_rows) == (True, None, [])
    assert "cut short" in read(f"{html}<p>This partial listing was truncated", url).problem


@pytest.mark.parametrize(
    "listing",
    [
        NGINX.format(""),
        NGINX.format(NGINX_ROW),
        f"<table>{HEADER}{GOOD}</table>",
        '<ul><li><a href="/">Parent Directory</a></ul>',
        '<ul><li><a href="a.txt">a.txt</a></ul>',
    ],
    ids=["empty", "nginx", "table", "empty list", "list"],
)
@pytest.mark.parametrize(
    "footer",
    [
        "<table><tr><td>debian.iso<td>650 MB</table>",
        "<table><tr><th>File<th>Size<tr><td>debian.iso<td>650 MB</table>",
        "<ul><li>Be kind<li>rsync</ul>",
        '<script src="/theme.js"></script>',
        '<p>See the <a href="/docs/">docs</a></p>',
        '<a href="/docs/">/docs/</a> <a href="/about.html">about.html</a>',
        f"<p>Generated {WHEN}, 5 MB in all</p>",
    ],
)
def test_readme_or_footer_is_no_gap(listing, footer):
    page = read(TITLE + listing + footer)
    assert (page.is_listing, page.problem, page.unused_rows) == (True, None, [])
