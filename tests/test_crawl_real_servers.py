import os
from urllib.parse import quote

import pytest

from tests.support.index import found, hashes, run
from tests.support.servers import REAL_SERVERS, real_server

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.once]

TREE = {
    "plain.txt": b"plain\n",
    "empty": b"",
    "100% a+b #1?.txt": b"odd",
    'a,b "c" & <d>.txt': b"markup",
    "semicolon;": b"last",
    "page.html.en": b"<html>English</html>",
    "12:30.log": b"colon",
    "a%20b.txt": b"percent",
    "back\\slash 2024-01-01 10:00 5K": b"columns",
    "new\nline.txt": b"newline",
    "résumé 日本.txt": b"unicode",
    f"a-{'very-' * 20}long-name.bin": bytes(range(256)) * 2000,
    "page.html": b"<title>404 Not Found</title>",
    "sub dir/deeper/one.tar.gz": b"\x1f\x8b not really",
}


@pytest.fixture
def tree(public_folder):
    for path, content in TREE.items():
        (public_folder / "pub" / path).parent.mkdir(parents=True, exist_ok=True)
        (public_folder / "pub" / path).write_bytes(content)
        os.utime(public_folder / "pub" / path, (0, 1754577553))
    (public_folder / "pub" / "nothing here").mkdir()
    (public_folder / "pub" / "loop").symlink_to(".")
    (public_folder / "outside.txt").write_text("not under the start")
    return public_folder


@pytest.mark.parametrize("name", REAL_SERVERS)
def test_awkward_tree_is_indexed_exactly(name, tree, tmp_path):
    with real_server(name, tree, tmp_path) as url:
        first, second = run("crawl", f"{url}/pub"), run("crawl", f"{url}/pub/")
    assert (first.status, second.status) == (0, 0)
    assert f"0.00B hashed: 0 new, 0 changed, {len(TREE)} unchanged" in second.out
    assert {r["url"]: (r["size"], r["sha256"], r["modified"]) for r in found()} == {
        f"{url}/pub/{quote(path)}": (len(data), hashes(data)["sha256"], "2025-08-07T14:39:13Z")
        for path, data in TREE.items()
    }
