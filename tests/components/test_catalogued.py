"""Copies of components that the catalogue identifies by the hashes of their files."""

import pytest

from search.components import inventory
from search.models import ComponentCopy, ComponentGap, Package
from search.packages.deletion import delete_packages
from search.store.outbox import SUBSCRIBERS
from search.values.components import Basis
from tests.support.components import copies
from tests.support.index import names, run
from tests.support.inspection import ingest_files
from tests.support.packages import conda, serve, tarball, wheel

pytestmark = pytest.mark.django_db

LIB = {"index.js": "index", "a/util.js": "util", "a/data.txt": "data"}
ROOT = "/node_modules/lib/"


def test_a_copy_follows_the_adding_and_deleting_of_its_package(tmp_path):
    path, files = tarball(tmp_path, "lib", "1.0.0", LIB)
    serve(files, ROOT)
    assert (copies(), ComponentGap.objects.count()) == ([], 1)

    run("packages", "add", path)
    assert (copies(), ComponentGap.objects.count()) == (["npm lib 1.0.0"], 0)
    assert ComponentCopy.objects.get().basis == Basis.CATALOGUE
    assert names('component:"lib<2"') == ["package.json"]

    delete_packages(Package.objects.all())
    assert (copies(), ComponentGap.objects.count()) == ([], 1)


@pytest.mark.once
def test_components_may_be_refreshed_before_packages(tmp_path, monkeypatch):
    path, files = tarball(tmp_path, "lib", "1.0.0", LIB)
    serve(files, ROOT)
    reordered = {inventory.SUBSCRIBER: inventory.refresh_components} | SUBSCRIBERS
    monkeypatch.setattr("search.store.outbox.SUBSCRIBERS", reordered)
    run("packages", "add", path)
    assert copies() == ["npm lib 1.0.0"]


@pytest.mark.once
def test_only_a_certain_version_becomes_a_copy(tmp_path):
    run("packages", "add", tarball(tmp_path, "lib", "1.0.0", LIB)[0])
    serve(LIB, "/whole/lib/")
    serve(LIB | {"index.js": "another version"}, "/near/lib/")
    serve({path: LIB[path] for path in LIB if path != "index.js"}, "/part/lib/")
    serve(LIB | {"package.json": "another version"}, ROOT)
    assert (copies(), names("component:lib")) == (["npm lib 1.0.0"], ["index.js"])

    run("packages", "add", tarball(tmp_path, "lib", "1.0.1", LIB)[0])
    assert copies() == []


@pytest.mark.once
def test_a_copy_that_a_manifest_or_path_gives_is_not_added_again(tmp_path):
    _, modules = tarball(tmp_path, "lib", "1.0.0", LIB)
    ingest_files(tmp_path / "www", {ROOT[1:] + path: text for path, text in modules.items()})
    serve(modules, "/b/node_modules/.pnpm/lib@1.0.0/node_modules/lib/")
    serve(modules, "/b/node_modules/lib/")
    python = {"py.py": "python", "a/more.py": "more"}
    serve(wheel(tmp_path, "py", "2.0", python)[1])
    serve(python, "/vendored/")
    conda(tmp_path, "tool-3-0", {"bin/tool": "tool"})
    serve({"bin/tool": "tool", "conda-meta/tool-3-0.json": "{}"}, "/conda/")
    run("packages", "add", tmp_path)

    assert copies() == ["conda tool 3", *["npm lib 1.0.0"] * 2, *["pypi py 2.0"] * 2]
    assert ComponentCopy.objects.get(basis=Basis.CATALOGUE).observation.name.text == "py.py"
