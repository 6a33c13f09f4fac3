"""What each kind of manifest names, and what a path proves."""

import json

import pytest

from search.ecosystems import manifest_at, proved_by
from tests.support.components import metadata, package_json

pytestmark = pytest.mark.once

TOML = """version = 1
[[package]]
name = "site"
version = "0.1"
source = { editable = "." }
[[package]]
name = "a"
version = "1.0"
"""
REQUIREMENTS = """# b==1
-r base.txt
a[x] == 1.0 ; python_version > "3" \\
    --hash=sha256:00
c>=1
d==1.*
"""
PACKAGES = {
    "": {"name": "site", "version": "0.1.0"},
    "node_modules/x": {"name": "a", "version": "1.0.0"},
    "node_modules/x/node_modules/@s/b": {"version": "2.0.0"},
    "node_modules/own": {"link": True},
}
DEPENDENCIES = {"x": {"version": "npm:a@1.0.0", "dependencies": {"@s/b": {"version": "2.0.0"}}}}
YARN = """# yarn lockfile v1

"x@npm:a@^1", "x@npm:a@^1.0":
  version "1.0.0"

"@s/b@^2":
  version "2.0.0"
  dependencies:
    version "^9"
"""
BERRY = """__metadata:
  version: 8

"a@npm:^1.0.0":
  version: 1.0.0

"@s/b@npm:^2":
  version: 2.0.0

"site@workspace:.":
  version: 0.0.0-use.local
"""
PNPM = "lockfileVersion: {}\n\npackages:\n\n  {}:\n    dev: false\n\n  {}:\n    dev: true\n"
BOTH = "a 1.0.0, @s/b 2.0.0"
COMPOSER = [{"name": "v/a", "version": "v1.0.0"}]
MANIFESTS = [
    ("a-1.0.dist-info/METADATA", metadata("a", "1.0"), "a 1.0"),
    ("a.egg-info/PKG-INFO", metadata("a", "1.0"), "a 1.0"),
    ("a-1.0.egg-info", metadata("a", "1.0"), "a 1.0"),
    ("requirements-dev.txt", REQUIREMENTS, "a 1.0"),
    ("uv.lock", TOML, "a 1.0"),
    ("Pipfile.lock", '{"_meta": {}, "develop": {"a": {"version": "==1.0"}}}', "a 1.0"),
    ("conda-meta/a-1.0-h1_0.json", package_json("a", "1.0"), "a 1.0"),
    ("node_modules/x/package.json", package_json("a", "1.0.0"), "a 1.0.0"),
    ("node_modules/test/node_modules/@s/x/package.json", package_json("a", "1"), "a 1"),
    ("node_modules/x/package.json", '{"type": "module"}', ""),
    ("package-lock.json", json.dumps({"packages": PACKAGES}), BOTH),
    ("package-lock.json", json.dumps({"dependencies": DEPENDENCIES}), BOTH),
    ("yarn.lock", YARN, BOTH),
    ("yarn.lock", BERRY, BOTH),
    ("pnpm-lock.yaml", PNPM.format("5.4", "/a/1.0.0_c@3.0.0", "/@s/b/2.0.0"), BOTH),
    ("pnpm-lock.yaml", PNPM.format("'6.0'", "/a@1.0.0(c@3.0.0)", "/@s/b@2.0.0"), BOTH),
    ("pnpm-lock.yaml", PNPM.format("'9.0'", "a@1.0.0", "'@s/b@2.0.0'"), BOTH),
    ("META-INF/maven/g/a/pom.properties", "groupId=g\nartifactId=a\nversion=1\n", "g:a 1"),
    ("vendor/composer/installed.json", json.dumps(COMPOSER), "v/a v1.0.0"),
    ("vendor/composer/installed.json", json.dumps({"packages": COMPOSER}), "v/a v1.0.0"),
    ("composer.lock", json.dumps({"packages": [], "packages-dev": COMPOSER}), "v/a v1.0.0"),
]


def named(entries):
    return ", ".join(f"{entry.name} {entry.version}" for entry in entries)


@pytest.mark.parametrize(("path", "text", "expected"), MANIFESTS, ids=[m[0] for m in MANIFESTS])
def test_manifest_is_read_however_it_was_saved(path, text, expected):
    on_windows = text.replace("\n", "\r\n")
    for data in (text.encode(), on_windows.encode("utf-8-sig"), on_windows.encode("utf-16")):
        reading = manifest_at(f"/{path}").read(data)
        assert (named(reading.entries), reading.problem) == (expected, "")


@pytest.mark.parametrize("path", {m[0]: 0 for m in MANIFESTS if "requirements" not in m[0]})
def test_broken_manifest_has_a_problem(path):
    for data in (
        b"",
        b"<html>Not found</html>",
        b"[1]",
        b"[" * 9999,
        b'{"packages": {"node_modules/a": 1}, "name": 1}',
    ):
        reading = manifest_at(f"/{path}").read(data)
        assert (reading.entries, bool(reading.problem)) == ((), True), data[:40]


def test_bad_name_or_a_url_in_place_of_a_version_is_counted_and_not_kept():
    lock = {"dependencies": {"a": {"version": "git+https://user:word@git.example/a"}}}
    lock["dependencies"]["b/"] = {"version": "1.0.0"}
    reading = manifest_at("/package-lock.json").read(json.dumps(lock).encode())
    assert reading[1:] == ((), "2 entries with no plain name and version")


@pytest.mark.parametrize(
    "path",
    [
        "/package.json",
        "/node_modules/a/dist/esm/package.json",
        "/node_modules/a/test/resolver/node_modules/b/package.json",
        "/node_modules/a/yarn.lock",
        "/docs/METADATA",
    ],
)
def test_look_alike_is_no_manifest(path):
    assert manifest_at(path) is None


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/urllib3-1.26.4.dist-info/RECORD", "urllib3 1.26.4"),
        ("/python_dateutil-2.8.2-py3.11.egg-info/PKG-INFO", "python_dateutil 2.8.2"),
        ("/site.egg-info/PKG-INFO", ""),
        ("/conda-meta/ca-certificates-2024.2.2-h1_0.json", "ca-certificates 2024.2.2"),
        ("/node_modules/lodash/package.json", ""),
        ("/node_modules/.pnpm/@s+b@2.0.0_c@1/node_modules/@s/b/package.json", "@s/b 2.0.0"),
        ("/node_modules/.pnpm/a@1.0.0/node_modules/b/package.json", ""),
        ("/lib/log4j-1.2-api-2.14.1.jar", "log4j-1.2-api 2.14.1"),
        ("/lib/guava-31.1-jre.jar", "guava 31.1-jre"),
        ("/lib/guava-31.1-sources.jar", ""),
        ("/lib/app.jar", ""),
    ],
)
def test_path_proves_only_what_it_spells_out(path, expected):
    assert named(proved_by(path)) == expected
