import gzip
import ipaddress
import os
from urllib.parse import quote

import pytest

from benchmarks.servers import free_port
from search.models import Target
from search.monitoring.targets import request_scans
from tests.support.index import found, hashes, names, run
from tests.support.monitoring import add_target, standing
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
    "v1.2/C#/lib.py/take#2": b"folders that are named like files",
}


@pytest.fixture
def tree(public_folder):
    for path, content in TREE.items():
        (public_folder / "pub" / path).parent.mkdir(parents=True, exist_ok=True)
        (public_folder / "pub" / path).write_bytes(content)
        os.utime(public_folder / "pub" / path, (0, 1754577553))
    for empty in ("nothing here", "conf.d", "partial", "index/truncated", "incomplete list"):
        (public_folder / "pub" / empty).mkdir(parents=True)
    (public_folder / "pub" / "loop").symlink_to(".")
    (public_folder / "outside.txt").write_text("not under the start")
    return public_folder


@pytest.mark.parametrize("name", REAL_SERVERS)
def test_awkward_tree_is_indexed_exactly(name, tree, tmp_path):
    with real_server(name, tree, tmp_path) as url:
        first, second = run("crawl", f"{url}/pub"), run("crawl", f"{url}/pub/")
    assert (first.status, second.status) == (0, 0), first.err
    assert f"0.00B hashed: 0 new, 0 changed, {len(TREE)} unchanged" in second.out
    assert {r["url"]: (r["size"], r["sha256"], r["modified"]) for r in found()} == {
        f"{url}/pub/{quote(path)}": (len(data), hashes(data)["sha256"], "2025-08-07T14:39:13Z")
        for path, data in TREE.items()
    }


@pytest.mark.parametrize("name", ["nginx", "apache-table", "caddy", "python"])
def test_index_page_at_the_top_is_no_all_clear(name, public_folder, tmp_path, settings, client):
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    (backup := public_folder / "srv" / "backup").mkdir(parents=True)
    (backup / "db-25.sql").write_text("25")
    with real_server(name, public_folder, tmp_path) as url:
        target = add_target(f"{url}/srv/")
        run("worker", "--once")
        (backup / "db-25.sql").rename(backup / "db-26.sql")
        (public_folder / "srv" / "index.html").write_text("<h1>Welcome</h1>")
        request_scans(Target.objects.all())
        run("worker", "--once")
    assert standing(client, target) == ("exposing", ["added db-26.sql", "gone db-25.sql"])


@pytest.mark.parametrize("form", ["nginx", "nginx-json"])
@pytest.mark.parametrize("options", [[], ["--no-hash"]])
def test_denial_is_seen_though_the_listing_stays_the_same(form, options, tree, tmp_path, rules):
    (tree / "pub" / "db.sql").write_text("rows")
    port = free_port()
    for extra, raised in (
        ("", ["db.sql"]),
        ("location ~ sql$ { deny all; }", []),
        ("", ["db.sql"]),
    ):
        with real_server(form, tree, tmp_path, port, extra=extra) as url:
            run("crawl", f"{url}/pub/", *options)
        assert names("exposure:database-dump") == raised
        assert names("refused:true") == ["db.sql"] * (not raised)


def test_server_that_compresses_everything_gives_the_files_own_hashes(tree, tmp_path):
    (tree / "pub" / "db.sql").write_text(rows := "INSERT INTO t VALUES (1);\n" * 100)
    (tree / "pub" / "db.sql.gz").write_bytes(packed := gzip.compress(rows.encode()))
    with real_server("nginx", tree, tmp_path, extra="gzip_static always;") as url:
        assert run("crawl", f"{url}/pub/").status == 0
    assert {row["filename"]: (row["size"], row["md5"]) for row in found("db.sql")} == {
        "db.sql": (len(rows), hashes(rows)["md5"]),
        "db.sql.gz": (len(packed), hashes(packed)["md5"]),
    }
