"""Copies of components follow the files that are served, and can be searched for."""

import gzip
import json
import shutil

import pytest

from search.models import Component, ComponentCopy, ComponentGap
from search.query.errors import QueryError
from tests.support.components import advisory, copies, jar, load, metadata, package_json
from tests.support.index import found, names, run, store
from tests.support.inspection import ingest_files, tarred, write_files
from tests.support.servers import file, listing

pytestmark = [pytest.mark.usefixtures("rules"), pytest.mark.searches]

SITE = "env/lib/python3.11/site-packages"
LOG4J = "org.apache.logging.log4j:log4j-core"
WAR = {
    "WEB-INF/lib/log4j-core-2.14.1.jar": jar(f"{LOG4J}:2.14.1"),
    "WEB-INF/lib/all-1.0.jar": jar("g:shaded:1", "g:other:2"),
    "WEB-INF/lib/spring-beans-5.3.17.jar": jar(),
}
FILES = {
    f"{SITE}/Foo_Bar-1.10.dist-info/METADATA": metadata("Foo.Bar", "1.10"),
    f"{SITE}/Foo_Bar-1.10.dist-info/RECORD": "a",
    "node_modules/alias/package.json": package_json("foo-bar", "1.9.0"),
    "app.war": jar(**WAR),
    "old.tgz": gzip.compress(tarred({"node_modules/a/package.json": package_json("a", "next")})),
    "requirements.txt": "foo-bar==1.2\n",
}


def gaps():
    return {gap.observation.name.text: gap.cause for gap in ComponentGap.objects.all()}


def test_copies_are_found_once_each_and_searched_by_their_own_order(tmp_path):
    write_files(tmp_path, FILES)
    (tmp_path / "env/lib64").symlink_to("lib")
    ingest_files(tmp_path, {})
    assert copies() == [
        *("maven g:other 2", "maven g:shaded 1", f"maven {LOG4J} 2.14.1"),
        *("maven spring-beans 5.3.17", "npm a next", "npm foo-bar 1.9.0"),
        *("pypi Foo.Bar 1.10", "pypi foo-bar 1.2"),
    ]
    assert set(ComponentCopy.objects.values_list("member", flat=True)) == {
        *("", *WAR, "node_modules/a/package.json")
    }
    load(
        advisory("TEST-1", "PyPI", "foo_bar", "1.11", aliases=["CVE-0-1"]),
        advisory("TEST-2", "PyPI", "foo_bar", "1.3", aliases=["CVE-0-1"]),
        advisory("TEST-3", "Maven", "org.springframework:spring-beans", "5.3.18"),
        advisory("TEST-4", "npm", "a", "1.0.0"),
    )
    expected = {
        "component:foo-bar": "METADATA package.json",
        "component:FOO_BAR": "METADATA",
        "component:npm:foo-bar": "package.json",
        'component:"foo-bar<1.10"': "package.json",
        'component:"foo-bar>=1.9.1, <2"': "METADATA",
        "component:foo-bar==1.10.0": "METADATA",
        'component:"log4j-core<2.15"': "app.war",
        f"component:{LOG4J}": "app.war",
        "component:other:log4j-core": "",
        "component:log4j*": "app.war",
        'component:"a<1"': "",
        "component:* -component:foo*": "app.war old.tgz",
        "declared:foo-bar": "requirements.txt",
        "vuln:*": "METADATA app.war",
        "vuln:cve-0-1": "METADATA",
        "vuln:TEST-2": "METADATA",
        "vuln:unknown": "old.tgz",
        "declared_vuln:TEST-2": "requirements.txt",
    }
    assert {query: " ".join(names(query)) for query in expected} == expected
    with pytest.raises(QueryError, match="not a range of versions"):
        found('component:"foo^1"')


def test_paths_alone_give_what_they_prove_and_name_the_rest(tmp_path):
    ingest_files(tmp_path, FILES, "--no-inspect")
    assert (copies(), names("component:*")) == (["pypi Foo_Bar 1.10"], ["METADATA"])
    unread = "it has not been read as a manifest"
    assert gaps() == {
        "app.war": "it was not inspected",
        "package.json": unread,
        "requirements.txt": unread,
    }


def test_upgrade_and_removal_replace_the_copy(tmp_path):
    ingest_files(tmp_path, {path: FILES[path] for path in list(FILES)[:3]})
    shutil.rmtree(tmp_path / "env")
    ingest_files(
        tmp_path, {"node_modules/alias/package.json": package_json("b", "2.0.0")}, "--sync"
    )
    assert (copies(), Component.objects.count()) == (["npm b 2.0.0"], 1)


def test_pnpm_s_links_are_not_copies(tmp_path):
    store_of = "node_modules/.pnpm/{}@1.0.0/node_modules/{}/package.json".format
    a, b = package_json("a", "1.0.0"), package_json("b", "1.0.0")
    links = {"node_modules/a/package.json": a, store_of("a", "b"): b}
    ingest_files(tmp_path, {store_of("a", "a"): a, store_of("b", "b"): b, **links})
    assert copies() == ["npm a 1.0.0", "npm b 1.0.0"]


def test_broken_manifest_is_reported_and_stops_nothing(tmp_path):
    files = {"composer.lock": "{\n[", "x-1.0.dist-info/METADATA": "?", "a.jar": jar("g:a:1")}
    ran = ingest_files(tmp_path, files)
    assert "composer.lock: components may be missing: it is not valid JSON, at line 2" in ran.err
    assert (ran.status, copies()) == (0, ["maven g:a 1", "pypi x 1.0"])
    assert sorted(gaps()) == ["METADATA", "composer.lock"]


def test_content_that_was_first_seen_under_another_name_is_still_read(tmp_path):
    ingest_files(tmp_path, {"a.txt": "a==1\n"})
    ingest_files(tmp_path, {"requirements.txt": "a==1\n", "z.txt": "a==1\n"})
    assert names("declared:a") == ["requirements.txt"]


@pytest.mark.django_db(transaction=True)
def test_crawl_reads_manifests(server):
    lock = json.dumps({"packages": [{"name": "v/a", "version": "1.0.0"}]})
    server.routes = {"/": listing("composer.lock"), "/composer.lock": file(lock.encode())}
    store(f"{server.url}/composer.lock")
    assert run("crawl", server.url, "--inspect").status == 0
    assert (copies(), gaps()) == (["composer v/a 1.0.0"], {})
