"""npm tarballs in the catalogue: adding them, and judging node_modules by them."""

import json
import subprocess

import pytest

from search.models import Installation, Package, PackageMember
from search.packages.deletion import delete_packages
from tests.support.components import jar, package_json
from tests.support.index import found, names, run
from tests.support.inspection import ingest_files
from tests.support.packages import serve, tarball, wheel
from tests.support.pages import get, text
from tests.support.servers import file

pytestmark = pytest.mark.django_db

LIB = {"index.js": "index", "lib/util.js": "util", "LICENSE": "MIT"}
MODULES = "/app/node_modules/"


@pytest.fixture
def release(tmp_path):
    def release(name="lib", version="1.0.0", files=LIB, **options):
        path, shipped = tarball(tmp_path, name, version, files, **options)
        assert run("packages", "add", path).status == 0
        return shipped

    return release


def installed():
    return sorted(
        (i.package_file.package.name, i.versions, i.is_identified)
        for i in Installation.objects.all()
    )


def altered_paths():
    return [row["directory"] + row["filename"] for row in found("altered:true")]


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


@pytest.mark.searches
def test_stock_altered_and_private_files_are_told_apart_in_every_layout(tmp_path, client):
    _, files = tarball(tmp_path, "@my/lib.js", "1.0.0", LIB, top="other")
    folders = ["@my/lib.js", "a/node_modules/@my/lib.js", "alias"]
    folders += [".pnpm/@my+lib.js@1.0.0/node_modules/@my/lib.js"]
    for folder in folders:
        serve(under(folder, files | {"index.js": "backdoor", "mine.js": "mine"}), MODULES)
    assert run("packages", "add", tmp_path).status == 0

    assert installed() == [("@my/lib.js", ["1.0.0"], True)] * 4
    assert names("altered:true") == ["index.js"] * 4
    assert names("known:false") == ["index.js"] * 4 + ["mine.js"] * 4
    assert names("package:@my/lib.js==1.0.0") == names("package:@my/*") == names("known:true")
    assert names("package:@my/lib-js") == []
    assert "1 differs, in a/node_modules/@my/lib.js" in text(
        get(client, f"/host/{found()[0]['host']}")
    )
    assert "0 new" in run("packages", "add", tmp_path).out


@pytest.mark.once
def test_what_installers_change_is_not_altered(release):
    script = "#!/usr/bin/env node\r\nrun()\r\n"
    ignored = {".gitignore": "git", ".npmignore": "npm"}
    files = release(files=LIB | ignored | {"a.js": script, "b.js": script, "c.js": script})
    del files[".gitignore"]
    changed = {".npmignore": "git", "a.js": script.replace("\r", "", 1), "c.js": script + "evil"}
    serve(under("lib", files | changed), MODULES)
    assert names("known:false") == names("altered:true") == ["c.js"]


@pytest.mark.once
def test_a_package_json_that_old_npm_rewrote_identifies_by_what_it_names(release, tmp_path):
    files = release() | {"index.js": "backdoor"}
    files["package.json"] = json.dumps({"_id": "x", "name": "lib", "version": "1.0.0"})
    newer = files | {"package.json": package_json("lib", "1.0.1")}
    ingest_files(
        tmp_path / "www", under("node_modules", under("alias", files) | under("lib", newer))
    )
    assert altered_paths() == ["/node_modules/alias/index.js"]
    assert run("packages", "missing", "--npm").out == "lib@1.0.1\n"


@pytest.mark.once
def test_a_bundled_package_is_judged_by_the_tarball_that_bundles_it(release):
    inner = release("inner")
    bundled = inner | {"index.js": "patched", "lib/util.js": "also patched"}
    outer = release("outer", files=under("node_modules/inner", bundled))
    serve(under("outer", outer | {"node_modules/inner/LICENSE": "backdoor"}), MODULES)
    replaced = {"package.json": package_json("inner", "2.0.0"), "index.js": "newer"}
    serve(under("outer", outer | under("node_modules/inner", replaced)), "/other/node_modules/")
    assert altered_paths() == ["/app/node_modules/outer/node_modules/inner/LICENSE"]


@pytest.mark.once
def test_neither_shared_files_nor_a_checkout_identify_a_package(release):
    files = release()
    serve(under("other", LIB | {"package.json": package_json("other", "1.0.0")}), MODULES)
    serve(files | {"index.js": "being written"}, "/src/lib/")
    assert (installed(), names("altered:true")) == ([("lib", ["1.0.0"], False)], [])


@pytest.mark.searches
def test_python_and_npm_packages_of_one_name_stay_apart(release, tmp_path, client):
    path, python_files = wheel(tmp_path, "lib", "1.0.0", {"lib.py": "python"})
    serve(python_files)
    serve(under("lib", release()), MODULES)
    assert run("packages", "missing").out == "lib==1.0.0\n"
    run("packages", "add", path)

    assert names("package:pypi:lib") == ["METADATA", "WHEEL", "lib.py"]
    assert names("package:npm:lib") == ["LICENSE", "index.js", "package.json", "util.js"]
    assert len(names("package:lib")) == 7
    assert found("filename:index.js")[0]["packages"][0]["ecosystem"] == "npm"
    for row in client.get("/api/v1/packages").json()["results"]:
        (archive,) = client.get(row["files_url"]).json()["results"]
        assert archive["type"] == ("npm" if row["is_npm"] else "wheel")
    assert "package:pypi:lib" in client.get("/packages/local/lib/files").text.replace("%3A", ":")

    delete_packages(Package.objects.filter(ecosystem="npm"))
    assert names("known:true") == ["METADATA", "WHEEL", "lib.py"]


def test_missing_lists_only_safe_npm_names_and_only_when_asked(release, tmp_path, client):
    release()
    releases = [
        ("lib", "1.0.0"),
        ("@my/lib", "2.0.0-rc.1"),
        ("a", "user/repo"),
        ("b", "1.0.0-x.tgz"),
    ]
    manifests = {f"node_modules/{n}/package.json": package_json(n, v) for n, v in releases}
    ingest_files(tmp_path / "www", manifests)
    unread = ["unread", ".pnpm/c@3.0.0/node_modules/c"]
    serve({f"{folder}/package.json": folder for folder in unread}, MODULES)

    plain, npm = run("packages", "missing"), run("packages", "missing", "--npm")
    assert (plain.out, npm.out) == ("", "@my/lib@2.0.0-rc.1\nc@3.0.0\n")
    assert "Add --npm to list 2 missing npm packages" in plain.err
    assert "Left out 1 npm package of unknown version" in npm.err
    assert "packages missing --npm" in text(get(client, f"/host/{found()[0]['host']}"))


def test_a_bundled_release_is_missing_only_where_it_is_installed_by_itself(release, tmp_path):
    inner = {"node_modules/inner/package.json": package_json("inner", "1.0.0")}
    ingest_files(tmp_path / "www", under("node_modules/outer", release("outer", files=inner)))
    assert run("packages", "missing", "--npm").out == ""
    ingest_files(tmp_path / "www", inner)
    assert run("packages", "missing", "--npm").out == "inner@1.0.0\n"


@pytest.mark.once
def test_npm_fetches_only_from_a_registry_and_runs_no_script(monkeypatch, tmp_path):
    commands = []

    def npm(command, cwd, **options):
        commands.append(command[1:])
        if command[-1] == "absent":
            return subprocess.CompletedProcess(command, 1, "", "npm error code E404\n")
        tarball(type(tmp_path)(cwd), "lib", "1.0.0", LIB)
        return subprocess.CompletedProcess(command, 0, "", "")

    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("subprocess.run", npm)
    assert run("packages", "add", "lib@1.0.0", "--npm", "lib@^1").status == 0
    assert commands == [["pack", "--ignore-scripts", "--", s] for s in ("lib@1.0.0", "lib@^1")]
    for spec in (".", "user/repo", "a@user/repo", "a@.", "a@file:b", "a.tgz", "-g", "git+ssh://a"):
        assert "takes a name and version" in run("packages", "add", f"--npm={spec}").err
    assert "npm fetched no tarball: E404" in run("packages", "add", "--npm", "absent").err


@pytest.mark.once
def test_a_tarball_is_added_by_url(server, tmp_path):
    path, files = tarball(tmp_path, "lib", "1.0.0", LIB | {"../outside": "x"})
    server.routes["/lib.tgz"] = file(path.read_bytes())
    assert run("packages", "add", f"{server.url}/lib.tgz").status == 0
    assert {member.path for member in PackageMember.objects.all()} == files.keys() - {"../outside"}


@pytest.mark.once
def test_other_archives_are_refused_with_a_reason(tmp_path):
    whole = tarball(tmp_path, "lib", "1.0.0", LIB, top="lib-1.0.0")[0].read_bytes()
    nested = tarball(tmp_path, "lib", "1.0.0", LIB, top="backup/app")[0]
    assert run("packages", "add", tmp_path).status == 0
    refused = {
        "a.jar": (jar("g:a:1"), "component: needs none"),
        "lib-1.0.0.tar.gz": (whole, "it is not a wheel"),
        "cut.tgz": (whole[:-4], "the archive is broken"),
        "backup.tgz": (nested.read_bytes(), "not an npm tarball"),
        "name.tgz": (tarball(tmp_path, "a b", "1.0.0", {})[0].read_bytes(), "not an npm name"),
    }
    for name, (content, reason) in refused.items():
        (tmp_path / name).write_bytes(content)
        assert reason in run("packages", "add", tmp_path / name).err
    assert not Package.objects.exists()
