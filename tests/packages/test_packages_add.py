import gzip
import io
import json
import os
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from search.models import Package, PackageFile, PackageMember
from search.values.compression import zstd
from search.values.versions import version_key
from tests.support.index import hashes, names, run, store
from tests.support.packages import SITE, conda, dist_info, serve, wheel
from tests.support.programs import sample
from tests.support.servers import Reply, ScriptedServer, file, redirect

pytestmark = pytest.mark.django_db

FILES = {"lib/a.txt": "a\n", "lib/b,c.txt": "b\n"}


def add(*arguments):
    return run("packages", "add", *arguments)


def catalogue():
    return sorted((str(row.package), row.name) for row in PackageFile.objects.all())


def shipped():
    return {m.path: m.sha256_hex for m in PackageMember.objects.filter(path__startswith="lib/")}


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda to: wheel(to, "My_Lib", "1.0", FILES)[0], "My_Lib-1.0-py3-none-any.whl"),
        (lambda to: conda(to, "my-lib-1.0-h1_0", FILES), "linux-64/my-lib-1.0-h1_0.conda"),
        (
            lambda to: conda(to, "my-lib-1.0-0", FILES, ".tar.bz2"),
            "linux-64/my-lib-1.0-0.tar.bz2",
        ),
        (
            lambda to: conda(to, "my-lib-1.0-0", FILES, ".tar.bz2", has_manifest=False),
            "linux-64/my-lib-1.0-0.tar.bz2",
        ),
    ],
    ids=["wheel", "conda", "bz2", "no manifest"],
)
def test_archive_is_read_once_whatever_its_file_is_called(tmp_path, make, name):
    path = make(tmp_path)
    assert add(path) == (0, "Package files: 1 new, 0 changed, 0 unchanged, 0 skipped\n", "")
    assert catalogue() == [("local/my-lib", name)]
    assert shipped() == {member: hashes(text)["sha256"] for member, text in FILES.items()}
    row = PackageFile.objects.get()
    assert (row.size, row.hashes) == (
        path.stat().st_size,
        hashes(path.read_bytes(), "sha256", "md5"),
    )
    assert row.package.summary in {"About My_Lib", "From conda"}

    members = PackageMember.objects.count()
    assert "0 new, 0 changed, 1 unchanged" in add(path.rename(tmp_path / "download")).out
    assert PackageMember.objects.count() == members


def test_broken_archives_are_named_and_the_others_kept(tmp_path):
    good, _ = wheel(tmp_path, "good", "1", FILES)
    (tmp_path / "deep").mkdir()
    conda(tmp_path / "deep", "also-1-0", FILES)
    (tmp_path / "cut.whl").write_bytes(good.read_bytes()[:100])
    (tmp_path / "cut.tar.bz2").write_bytes(b"BZh91AY&SYjunk")
    (tmp_path / "page.conda").write_text("<html>Not found</html>")
    (tmp_path / "repodata.json").write_text('{"info": {}, "packages": {"a": ')
    with zipfile.ZipFile(tmp_path / "bare.whl", "w") as archive:
        archive.writestr("a.py", "")
    with zipfile.ZipFile(tmp_path / "junk.conda", "w") as archive:
        archive.writestr("info-junk.tar.zst", "junk")
    wheel(tmp_path, "evil", "1\x1b[2J", FILES)[0].rename(tmp_path / "evil.whl")
    ran = add(tmp_path, tmp_path / "absent.whl")
    assert (ran.status, ran.out) == (3, "Package files: 2 new, 0 changed, 0 unchanged, 8 skipped\n")
    assert sorted(re.findall(r"/([\w.]+): skipped: \S", ran.err)) == [
        *("absent.whl", "bare.whl", "cut.tar.bz2", "cut.whl"),
        *("evil.whl", "junk.conda", "page.conda", "repodata.json"),
    ]
    assert add(tmp_path / "cut.whl").status == 1


def test_other_archive_under_a_known_name_is_refused(tmp_path):
    add(wheel(tmp_path, "lib", "1", FILES)[0])
    ran = add(wheel(tmp_path, "lib", "1", {"lib/a.txt": "tampered"})[0])
    assert (ran.status, "different hash or size" in ran.err) == (1, True)
    assert add(tmp_path, "--channel", "other").status == 0


def test_real_repodata():
    assert add(sample("conda/repodata.json"), "--channel", "main").status == 0
    assert [name for _, name in catalogue()] == [
        "linux-64/libgcc-ng-8.2.0-hdf63c60_1.tar.bz2",
        "linux-64/zlib-1.2.11-h7b6447c_3.conda",
        "linux-64/zlib-1.2.11-h7b6447c_3.tar.bz2",
    ]
    row = PackageFile.objects.get(name__endswith=".conda")
    assert (row.size, row.updated, row.downloads, row.url) == (105917, 1542814864, None, "")
    assert "3 unchanged" in add(sample("conda/repodata.json"), "--channel", "main").out


def test_real_anaconda_response():
    assert add(sample("anaconda-api/pytest.json")).status == 0
    row = PackageFile.objects.get()
    assert (str(row.package), row.platform, row.labels) == ("anaconda/pytest", "linux-32", "main")
    assert (row.downloads, row.updated, row.hashes["sha256"][:8]) == (6, 1582890361, "b6d51c12")
    assert row.url.startswith("https://")


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: zstd.compress(text.encode()),
    ],
    ids=["plain", "bom", "utf-16", "gzip", "zstd"],
)
def test_repodata_as_it_is_saved_with_a_bad_entry(tmp_path, save):
    document = {
        "packages.conda": {"a-1-0.conda": {"name": "a", "version": "1", "timestamp": 1500000000}},
        "packages": {"bad.tar.bz2": {"name": "bad"}},
        "info": {"subdir": "noarch", "base_url": "https://conda.example/forge/noarch"},
    }
    (tmp_path / "data").write_bytes(save(json.dumps(document)))
    ran = add(tmp_path / "data")
    assert (ran.status, '"bad.tar.bz2": rejected' in ran.err) == (3, True)
    row = PackageFile.objects.get()
    assert (str(row.package), row.updated) == ("forge/a", 1500000000)
    assert row.url == "https://conda.example/forge/noarch/a-1-0.conda"


@pytest.mark.parametrize("step", [1, -1])
def test_metadata_and_archive_merge_in_either_order(tmp_path, step):
    archive = conda(tmp_path, "lib-1.0-0", FILES, timestamp=1_600_000_000_000)
    entry = {
        "basename": f"linux-64/{archive.name}",
        "version": "1.0",
        "sha256": "None",
        "labels": ["main", "dev"],
        "ndownloads": 0,
        "upload_time": "2021-01-01 00:00:00.5+00:00",
        "attrs": hashes(archive.read_bytes(), "sha256"),
    }
    response = tmp_path / "response.json"
    response.write_text(json.dumps({"name": "lib", "owner": {"login": "team"}, "files": [entry]}))
    sources = [archive, response][::step]
    assert "1 new, 1 changed" in add(*sources).out
    assert "2 unchanged" in add(*sources).out
    row = PackageFile.objects.get()
    assert (str(Package.objects.get()), row.labels, row.downloads) == ("team/lib", "main,dev", 0)
    assert (row.updated, row.members.count(), row.package.summary) == (1609459200, 2, "From conda")


def ranged(data, sent):
    def reply(request):
        start, end = map(int, re.findall("[0-9]+", request.headers["Range"]))
        sent.append(len(part := data[start : end + 1]))
        span = f"bytes {start}-{start + len(part) - 1}/{len(data)}"
        return Reply(part, 206, {"Content-Range": span})

    return reply


@pytest.mark.parametrize("kind", ["wheel", "conda"])
def test_url_is_read_by_ranges(tmp_path, server, kind):
    big = FILES | {"big.bin": os.urandom(2_000_000).hex()}
    path = (
        wheel(tmp_path, "lib", "1", big)[0] if kind == "wheel" else conda(tmp_path, "lib-1-0", big)
    )
    sent = []
    server.routes[f"/forge/linux-64/{path.name}"] = ranged(path.read_bytes(), sent)
    assert add(f"{server.url}/forge/linux-64/{path.name}").status == 0
    row = PackageFile.objects.get()
    assert (len(shipped()), row.size, row.sha256) == (2, path.stat().st_size, None)
    assert row.package.channel == ("local" if kind == "wheel" else "forge")
    assert sum(sent) < 200_000


def test_url_without_ranges_is_read_whole_and_keeps_its_secrets(tmp_path, server):
    path, _ = wheel(tmp_path, "lib", "1", FILES)
    with ScriptedServer() as mirror:
        mirror.routes["/blob"] = file(path.read_bytes())
        server.routes[f"/t/token/{path.name}?key=hunter2"] = redirect(f"{mirror.url}/blob")
        url = server.url.replace("//", "//me:hunter2@")
        ran = add(f"{url}/t/token/{path.name}?key=hunter2", f"{url}/absent.whl")
    assert ran.err == f"{server.url}/absent.whl: skipped: the server answered 404\n"
    assert server.requests[0].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert "Authorization" not in mirror.requests[0].headers
    row = PackageFile.objects.get()
    assert (row.url, row.sha256.hex()) == (
        f"{server.url}/{path.name}",
        hashes(path.read_bytes())["sha256"],
    )


@pytest.fixture
def pip_folder(tmp_path, monkeypatch):
    """The user's pip is set to look in this folder, and nowhere else."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return tmp_path


def test_what_is_missing_can_be_added_as_it_is_printed(pip_folder, monkeypatch):
    serve(wheel(pip_folder, "my-lib", "1.0", FILES)[1] | dist_info("other", "2.0+cpu"))
    serve({"$(evil)-1.dist-info/METADATA": "x", "--index-1.dist-info/METADATA": "y"})
    store({"url": f"{SITE}old-1.dist-info/METADATA", "status": "gone"})
    missing = run("packages", "missing").out
    assert missing == "my-lib==1.0\nother==2.0+cpu\n"

    monkeypatch.setattr("sys.stdin", io.StringIO(missing))
    ran = add("-")
    assert (ran.status, "other==2.0+cpu: skipped: pip fetched no wheel" in ran.err) == (3, True)
    assert run("packages", "missing").out == "other==2.0+cpu\n"
    assert "a.txt" in names("package:my_lib")


@pytest.mark.once
def test_pip_runs_nothing(pip_folder, monkeypatch):
    monkeypatch.chdir(pip_folder)
    trap = f"open({str(pip_folder / 'ran')!r}, 'w')"
    (pip_folder / "setup.py").write_text(trap)
    (pip_folder / "pip.py").write_text(trap)
    with zipfile.ZipFile(pip_folder / "src-1.0.zip", "w") as archive:
        archive.writestr("src-1.0/setup.py", trap)
    requirements = ["src==1.0", ".", "src-1.0.zip", f"src @ {pip_folder.as_uri()}", "-e ."]
    ran = add(*(f"--pip={requirement}" for requirement in requirements))
    assert (ran.status, ran.err.count("skipped")) == (1, 5)
    assert not (pip_folder / "ran").exists()


versions = st.from_regex(
    r"([01]!)?[0-9]{1,2}(\.[0-9]{1,2}){0,2}((a|b|rc)[0-2])?(\.post[01])?(\.dev[01])?",
    fullmatch=True,
)


@pytest.mark.once
@given(versions, versions)
def test_versions_sort_as_python_sorts_them(a, b):
    assert (version_key(a) < version_key(b)) == (Version(a) < Version(b))


def test_lettered_versions_sort_by_their_letters():
    ordered = ["1.0b1", "1.0c1", "1.0rc2", "2024b", "2024c", "2024d"]
    assert sorted(set(ordered), key=version_key) == ordered


@pytest.mark.parametrize(
    "folder", ["forge", "forge/label/dev", "download/forge/lib/1.0", "forge/lib/1.0/download"]
)
def test_channel_is_read_from_each_form_of_url(tmp_path, server, folder):
    server.default = file(conda(tmp_path, "lib-1.0-0", FILES).read_bytes())
    add(f"{server.url}/{folder}/linux-64/lib-1.0-0.conda")
    assert str(Package.objects.get()) == "forge/lib"


@pytest.mark.parametrize("ending", [".tar.bz2", ".conda"])
def test_archive_that_is_damaged_past_its_manifest_is_skipped(tmp_path, ending):
    path = conda(tmp_path, "lib-1-0", FILES | {"z": os.urandom(10**6).hex()}, ending)
    data = path.read_bytes()
    (tmp_path / "bad").write_bytes(data[:-9000] + bytes(10) + data[-8990:])
    assert (add(tmp_path / "bad").status, add(path).status) == (1, 0)


def test_archive_gets_one_row_whichever_source_adds_it(tmp_path):
    path, _ = wheel(tmp_path, "lib", "1", FILES)
    copy = tmp_path / "lib-1-py3-none-any (1).whl"
    copy.write_bytes(path.read_bytes())
    add(path), add(path, "--channel", "team")
    assert "2 unchanged" in add(path, copy).out
    assert catalogue() == [("team/lib", path.name)]


def test_metadata_that_contradicts_earlier_metadata_is_named(tmp_path):
    for size in (1, 2):
        entry = {"a-1-0.conda": {"name": "a", "version": "1", "size": size}}
        (tmp_path / str(size)).write_text(json.dumps({"packages.conda": entry}))
    assert "different hash or size" in add(tmp_path / "1", tmp_path / "2").err
    assert PackageFile.objects.get().size == 1


@pytest.mark.parametrize(
    ("record", "status"),
    [("a.py,sha512=AAAA,1", 0), ('"' + "a\n" * 10**6, 1)],
    ids=["sha512", "stray quote"],
)
def test_unusual_wheel_record_file(tmp_path, record, status):
    with zipfile.ZipFile(tmp_path / "odd", "w") as archive:
        for name, text in (
            dist_info("a", "1") | {"a-1.dist-info/RECORD": record, "a.py": "a"}
        ).items():
            archive.writestr(name, text)
    assert add(tmp_path / "odd").status == status
    members = PackageMember.objects.filter(path="a.py")
    assert [m.sha256_hex for m in members] == [hashes("a")["sha256"]] * (not status)


PATCHED = {"lib/a.txt": "A\n"}


@pytest.mark.parametrize("ending", [".whl", ".conda", ".tar.bz2"])
def test_hashed_members_override_a_stale_manifest(tmp_path, ending):
    if ending == ".whl":
        path, _ = wheel(tmp_path, "lib", "1", FILES, patched=PATCHED)
    else:
        path = conda(tmp_path, "lib-1-0", FILES, ending, patched=PATCHED)
    add(path)
    assert shipped() == {p: hashes(text)["sha256"] for p, text in (FILES | PATCHED).items()}


def test_sample_with_a_stale_manifest_has_nothing_altered():
    add(path := sample("faults/stale-1.0-py3-none-any.whl"))
    with zipfile.ZipFile(path) as archive:
        serve({name: archive.read(name) for name in archive.namelist()})
    assert (names("altered:true"), names("known:false")) == ([], ["RECORD"])


@pytest.mark.parametrize(("patch", "altered"), [("longer\n", []), ("A\n", ["a.txt"])])
def test_stale_remote_manifest_is_detected_by_size_or_corrected_by_a_full_download(
    tmp_path, server, patch, altered
):
    big = FILES | {"big.bin": os.urandom(2_000_000)}
    path, files = wheel(tmp_path, "lib", "1", big, patched={"lib/a.txt": patch})
    server.routes[f"/{path.name}"] = ranged(path.read_bytes(), [])
    add(f"{server.url}/{path.name}")
    serve(files)
    assert names("altered:true") == altered
    add(path)
    assert (names("altered:true"), "1 unchanged" in add(path).out) == ([], True)


def test_url_is_sent_as_given_and_a_range_need_not_give_the_total(tmp_path, server):
    path, _ = wheel(tmp_path, "lib", "1", FILES | {"big.bin": os.urandom(100_000)})
    data, place = path.read_bytes(), f"/grp%2Fproj/a@b/{path.name}"
    part = Reply(data[:65536], 206, {"Content-Range": "bytes 0-65535/*"})
    server.routes[place] = lambda request: part if "Range" in request.headers else file(data)
    assert (add(server.url + place).status, len(shipped())) == (0, 2)
    assert PackageFile.objects.get().url == server.url + place


def test_repodata_v3_is_read_and_an_unknown_part_is_named(tmp_path):
    record = {"name": "a_b", "version": "1", "build": "0"}
    wheels = {"a_b-1-py3_0": record | {"url": "https://x.example/a_b-1-py3-none-any.whl"}}
    v3 = {"conda": {"a_b-1-0": record}, "tar.bz2": {"a_b-1-0": record}, "whl": wheels}
    document = {"info": {"subdir": "noarch"}, "packages": {}, "v3": v3, "v4": {"x": {}}}
    (tmp_path / "repodata.json").write_text(json.dumps(document))
    ran = add(tmp_path / "repodata.json")
    assert (ran.status, '"v4"' in ran.err) == (3, True)
    expected = ["a_b-1-py3-none-any.whl", "noarch/a_b-1-0.conda", "noarch/a_b-1-0.tar.bz2"]
    assert [name for _, name in catalogue()] == expected


@pytest.mark.parametrize(
    "document",
    [
        {"name": "app", "packages": {"": {"name": "app", "version": "1"}, "node_modules/a": {}}},
        {"name": "app", "version": "1", "files": ["lib"]},
        {"name": "app", "version": "1", "files": []},
        {"packages": [{"name": "a/b", "version": "1"}]},
        {"info": {"name": "app", "version": "1"}, "urls": []},
        {"channeldata_version": 1, "packages": {"a": {"name": "a", "version": "1"}}},
    ],
)
def test_json_that_is_no_package_source_is_refused_in_one_message(tmp_path, document):
    (tmp_path / "a.json").write_text(json.dumps(document))
    ran = add(tmp_path / "a.json")
    assert (ran.status, ran.err.count("\n"), "neither" in ran.err, catalogue()) == (1, 1, True, [])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("lines", "status"), [(5, 0), (6, 1)])
def test_manifest_over_the_line_limit_is_refused(tmp_path, monkeypatch, ending, lines, status):
    monkeypatch.setattr("search.packages.builds.MAX_MANIFEST_LINES", 5)
    record = ending.join(f"{number},," for number in range(lines))
    with zipfile.ZipFile(tmp_path / "a.whl", "w") as archive:
        for name, text in (dist_info("a", "1") | {"a-1.dist-info/RECORD": record}).items():
            archive.writestr(name, text)
    files = dict.fromkeys(map(str, range(lines)), "x")
    assert [add(path).status for path in (tmp_path / "a.whl", conda(tmp_path, "b-1-0", files))] == [
        status
    ] * 2


@pytest.mark.parametrize("written", ["1.0-1", "1.0-r1", "1.0.rev1", "v1.0_post1"])
def test_every_spelling_of_a_post_release_sorts_the_same(written):
    assert version_key(written) == version_key("1.0.post1") < version_key("1.0.1")


GOOD_SECTION = {"packages.conda": {"a-1-0.conda": {"name": "a", "version": "1"}}}


@pytest.mark.parametrize(
    "document",
    [
        {"info": {"title": "x"}, "packages": []},
        {"info": {"title": "x"}, "packages": {}},
        {"info": {}, "packages": [{"name": "a"}]},
        {"info": {"subdir": "noarch"}, "packages": [{"name": "a"}]},
        {**GOOD_SECTION, "packages": "a"},
        {**GOOD_SECTION, "v3": [{"name": "a"}]},
        {**GOOD_SECTION, "v3": {"conda": [["a"]]}},
    ],
)
def test_json_that_is_not_shaped_like_repodata_is_refused(tmp_path, document):
    (tmp_path / "data").write_text(json.dumps(document))
    ran = add(tmp_path / "data")
    assert (ran.status, "repodata.json" in ran.err, PackageFile.objects.count()) == (1, True, 0)


@pytest.mark.parametrize("info", [{}, {"subdir": "noarch"}])
def test_repodata_of_an_empty_channel_is_accepted(tmp_path, info):
    (tmp_path / "data").write_text(json.dumps({"info": info, "packages": {}}))
    assert add(tmp_path / "data").status == 0
