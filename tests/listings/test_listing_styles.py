"""Pages in the styles of servers and scripts that the samples lack, each written for this test.

Every one lists a directory `sub` and a file `a b.txt` of 2,048 bytes, where it shows sizes at all.
"""

import pytest

from tests.listings.test_listings import PUB, read, shown

pytestmark = pytest.mark.once

A = "a%20b.txt"
WHEN = "2024-03-05 14:07"
SIZED = {
    "rows inside links": (
        "index.php?dir=top",
        f"""<title>Directory listing of /top</title><div class="navbar"><a href="index.php">Home</a>
        <a href="?dir=top">top</a></div><ul>
        <li><a href="index.php"><div><span><i class="fa-level-up"></i>..</span><span>-</span></div></a>
        <li><a href="?dir=top/sub"><div><span><i class="fa-folder"></i> sub</span><span>-</span>
          <span>{WHEN}</span></div></a>
        <li><a href="top/{A}"><div><span><i></i> a b.txt</span><span>2.00KB</span>
          <span>{WHEN}</span></div></a><a href="javascript:void(0)">info</a></ul>""",
    ),
    "blocks inside links": (
        "",
        f"""<title>Home • Lister</title><header><a href=".">Home</a></header>
        <a href="?dir=sub"><div><div>sub</div><div>—</div><div>{WHEN}</div></div></a>
        <a href="{A}"><div><div>a b.txt</div><div><button>i</button></div><div>2.00KB</div>
        <div>{WHEN}</div></div></a><footer><a href="https://other.example/">Lister</a></footer>""",
    ),
    "details under the name": (
        "",
        f"""<title>Index of /pub/</title><ol><li><strong><a href="/pub/sub/">sub</a>/</strong><br>
        <small>modified: Tue, 05 Mar 2024 14:07:00 GMT<br>directory - 0.00 kbyte<br></small>
        <li><strong><a href="/pub/{A}">a b.txt</a></strong><br>
        <small>modified: Tue, 05 Mar 2024 14:07:00 GMT<br>text/plain - 2.00 kbyte<br></small></ol>""",
    ),
    "tiles with no slash": (
        "",
        f"""<title>listing directory /pub/</title><h1><a href="/">~</a> / <a href="/pub">pub</a></h1>
        <ul><li><a href="/" class="icon icon-directory"><span>..</span></a>
        <li><a href="/pub/sub" class="icon icon-directory"><span>sub</span><span></span>
        <span>3/5/2024 2:07:00 PM</span></a><li><a href="/pub/{A}" class="icon icon-text">
        <span>a b.txt</span><span>2048</span><span>3/5/2024 2:07:00 PM</span></a></ul>""",
    ),
    "name last": (
        "",
        f"""<title>Index of /pub/</title><table>
        <tr><td><code>(drwxr-xr-x)</code><td>05-Mar-2024 14:07<td><td><a href="./sub/">sub/</a>
        <tr><td><code>(-rw-r--r--)</code><td>05-Mar-2024 14:07<td>2.0k<td><a href="./{A}">a b.txt</a>""",
    ),
    "dotted leaders": (
        "",
        f"""<title>FTP Directory: /pub/</title><pre><a href="../">Parent Directory</a>
        <a href="sub/"><img alt="[DIR]"></a> <a href="sub/">sub</a>. . . . . . . . Mar  5  2024
        <a href="{A}"><img></a> <a href="{A}">a b.txt</a>. . . . . . Mar  5  2024   2K <a href="{A};type=a"><img alt="[VIEW]"></a>
        </pre>""",
    ),
    "lines in one cell": (
        "",
        f"""<title>Index of /pub</title><table><tr><td><a href="/">Home</a><td>
        {WHEN} &lt;DIR&gt; <a href="sub">sub</a><br>{WHEN} 2048 <a href="{A}">a b.txt</a><br></table>""",
    ),
    "icon and name in paragraphs": (
        "",
        f"""<h2>Files</h2><p><a href="sub/"><img></a> <a href="sub/">sub</a></p>
        <p><a href="{A}"><img></a> <a href="{A}">a b.txt</a> [2 KB]</p><p>Total: 9 KB</p>""",
    ),
    "counter before size": (
        "",
        f"""<title>Index of /pub/</title><table><tr><th>Name<th>Hits<th>Size (bytes)<th>Date
        <tr><td><a href="sub/">sub/</a><td>3<td><td>{WHEN}
        <tr><td><a href="{A}">a b.txt</a><td>17<td>2,048<td>{WHEN}</table>""",
    ),
    "unit in its own cell": (
        "",
        f"""<title>Index of /pub/</title><table><tr><td><a href="sub/">sub/</a><td>{WHEN}<td>-
        <tr><td><a href="{A}">a b.txt</a><td>{WHEN}<td>2<span class="unit">KiB</span></table>""",
    ),
    "unit in the header": (
        "",
        f"""<title>Index of /pub/</title><table><tr><th>Name<th>Size (KB)<tr><td><a href="sub/">sub</a><td>
        <tr><td><a href="{A}">a b.txt</a><td>2</table>""",
    ),
    "path in a parameter": (
        "index.php?path=top%2F",
        """<title>Index of top/</title><table><tr><td><a href="index.php?path=">[ back ]</a>
        <tr><td><a href="index.php?path=top%2Fsub%2F">sub</a><td>4 items<td>03-05-24
        <tr><td><a href="index.php?path=top%2F&download=a+b.txt">a b.txt</a>
        <td><span title="2,048 bytes">2<span>KB</span></span><td>03-05-24</table>""",
    ),
    "separate download script": (
        "?dir=top",
        f"""<title>Downloads</title><table><tr><td><a href="?dir=top/sub">sub</a><td>{WHEN}
        <tr><td><a href="/pub/get.php?file=top/a+b.txt">a b.txt</a><td>2 KB<td>{WHEN}</table>""",
    ),
    "actions beside the name": (
        "",
        f"""<title>/pub/</title><table><tr><td><a href="sub/">sub/</a><td><td><a href="sub/?zip">zip</a>
        <tr><td><a href="{A}">a b.txt</a><td>2 KiB<td><a href="{A}?download">get</a>
        <a href="{A}.md5">md5</a> <a href="{A}.mirrorlist">Details</a></table>""",
    ),
    "definition list": (
        "",
        f"""<title>Index of /pub/</title><dl><dt><a href="sub/">sub/</a><dd>{WHEN}
        <dt><a href="{A}">a b.txt</a><dd>{WHEN}, 2 KB</dl>""",
    ),
    "session in the links": (
        "",
        f"""<title>Directory: /pub/</title><table><tr><td><a href="/pub/sub/;jsessionid=1A">sub/</a>
        <tr><td><a href="/pub/{A};jsessionid=1A">a b.txt&nbsp;</a><td>2,048 bytes&nbsp;
        <td>Mar 5, 2024 2:07:00 PM</table>""",
    ),
    "numbered downloads": (
        "",
        f"""<title>Index of /pub/</title><table><tr><td><a href="sub/">sub/</a><td>-<td>{WHEN}
        <tr><td><a href="get.php?id=1">a b.txt</a><td>2048<td>{WHEN}</table>""",
    ),
    "name beside a download link": (
        "index.php?p=",
        f"""<table><tr><td><a href="?p=sub">sub</a><td>Folder<td>{WHEN}
        <tr><td>a b.txt<td>2 KB<td>{WHEN}<td><a href="?p=&dl=a+b.txt">Download</a></table>""",
    ),
    "backslashes": (
        "",
        f"""<title>Index of /pub/</title><pre><a href="\\pub\\sub\\">sub</a>  {WHEN}  -
        <a href="\\pub\\{A}">a b.txt</a>  {WHEN}  2048</pre>""",
    ),
    "mounted under another path": (
        "",
        f"""<title>Index of /data/</title><table><tr><td><a href="/data/sub/">sub/</a><td>{WHEN}<td>-
        <tr><td><a href="/data/{A}">a b.txt</a><td>{WHEN}<td>2K</table>""",
    ),
}
BARE = {
    "nothing but links": f'<pre>\n<a href="sub/">sub/</a>\n<a href="{A}">a b.txt</a>\n</pre>',
    "titled in another language": f"""<title>Inhalt von /pub/</title><ul><li><a href="../">zurück</a>
        <li><a href="sub/">sub/</a><li><a href="{A}">a b.txt</a></ul>""",
    "marks after names": f"""<title>Index of /pub/</title><a href="sub/">[sub]</a><br>
        <a href="{A}">📄 a b.txt</a><br><hr><a href="/">Home</a>""",
}


@pytest.mark.parametrize("style", SIZED)
def test_style_with_sizes(style):
    address, html = SIZED[style]
    assert shown(read(html, PUB + address)) == ["sub/", "a b.txt 2048"]


@pytest.mark.parametrize("style", BARE)
def test_style_with_names_alone(style):
    assert shown(read(BARE[style])) == ["sub/", "a b.txt"]
