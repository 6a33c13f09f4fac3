"""Advisories are read from files as they are really saved, and bad ones stop nothing else."""

import gzip
import json
import zipfile

import pytest
import yaml

from search.components.osv import read_record
from search.components.sources.files import SourceReader
from search.ingest.context import Context
from search.inspection import limits
from tests.support.components import advisory
from tests.support.inspection import tarred, write_files, zipped

pytestmark = pytest.mark.once

A, B = (advisory(name, "PyPI", "a", "1.10", summary="Café") for name in ("A-1", "B-1"))
ONE, TWO = (json.dumps(each, ensure_ascii=False) for each in (A, B))
UNQUOTED = """\
# A comment
id: A-1
modified: 2025-01-01 00:00:00.000000000+00:00
withdrawn:
summary: Café
affected:
- package: {ecosystem: PyPI, name: a}
  ranges:
  - type: ECOSYSTEM
    events:
    - introduced: 0
    - fixed: 1.10
"""
YAML_B = yaml.safe_dump(B)
TREE = {
    "db/vulns/A-1.YML": UNQUOTED,
    "db/vulns/B-1.json.gz": gzip.compress(TWO.encode()),
    "db/README.md": "# Advisories",
    "db/package.json": '{"name": "tools"}',
    "db/.github/ci.yml": "id: [",
    "db/vulns/._A-1.json": b"\0\5\x16\7",
    "__MACOSX/db/B-1.json": b"\0\5\x16\7",
}
FORMS = {
    "lines.jsonl": f"{ONE}\r\n\r\n{TWO}",
    "array.json": json.dumps([A, B], indent=2),
    "answer.json": json.dumps({"vulns": [A, B]}),
    "joined.json": ONE + TWO,
    "indented-and-joined.json": json.dumps(A, indent=2) + "\n" + json.dumps(B, indent=2),
    "documents.yaml": f"---\n{UNQUOTED}...\n---\n{YAML_B}---\n",
    "list.yml": yaml.safe_dump([A, B | {"affected": A["affected"]}]),
    "no-extension": f"{UNQUOTED}---\n{YAML_B}",
}
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def read(path, content=None):
    if content is not None:
        write_files(path.parent, {path.name: content})
    lines = []
    documents = list(SourceReader(Context(lines.append)).read(str(path)))
    problems = [line.replace(f"{path.parent}/", "") for line in lines]
    return [read_record(each.value) for each in documents], problems


@pytest.mark.parametrize("name", FORMS)
def test_every_form_and_encoding_gives_the_same_records(tmp_path, name):
    for how, save in SAVED.items():
        records, problems = read(tmp_path / name, save(FORMS[name]))
        assert records == [read_record(A), read_record(B)], how
        assert not problems or how == "windows-1252"


@pytest.mark.parametrize("kind", ["folder", "zip", "large zip", "tar.gz"])
def test_litter_in_a_folder_or_an_archive_is_passed_over(tmp_path, monkeypatch, kind):
    if kind == "folder":
        write_files(tmp_path / "all", TREE)
    if kind == "large zip":
        monkeypatch.setattr(limits, "IN_MEMORY_BYTES", 100)
    content = {"folder": None, "tar.gz": gzip.compress(tarred(TREE))}.get(kind, zipped(TREE))

    records, [note] = read(tmp_path / "all", content)

    assert records == [read_record(A), read_record(B)]
    assert note.endswith("package.json: passed over, as it is not an OSV record")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BAD = {
    "cut.json": (ONE[:50], "line 1: rejected: not valid JSON at column"),
    "indented.json": (json.dumps(A, indent=1)[:90], "the JSON is broken or cut short"),
    "cut.json.gz": (gzip.compress(ONE.encode())[:-20], "cut short"),
    "empty.json": ("", "it is empty"),
    "deep.json": ("[" * 50_000, "nested"),
    "long.json": ('{"id": "' + "a" * 9 * 2**20 + '"}', "over the limit of 1 MB"),
    "tabs.yaml": ("id: A\n\tmodified: 1", "not valid YAML at line 2"),
    "code.yaml": ("id: !!python/name:os.getcwd", "not valid YAML"),
    "deep.yaml": ("[" * 500, "nested past the limit"),
    "laughs.yaml": (LAUGHS, "over the limit"),
    "loop.yaml": ("id: &a [*a]", "contains itself"),
    "long.yaml": (f"{UNQUOTED}details: {'a' * 2**20}\n", "over the limit of 1 MB"),
    "inner.zip": (zipped({"a.json": ONE}), "an archive inside another"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_file_is_named_with_its_cause_and_the_next_is_read(tmp_path, name):
    content, cause = BAD[name]

    records, [problem] = read(tmp_path / "all.zip", zipped({name: content, "b.json": TWO}))

    assert records == [read_record(B)]
    assert problem.startswith(f"all.zip, {name}")
    assert cause in problem


def test_bad_line_or_document_does_not_hide_the_rest(tmp_path):
    lines = f"{ONE[30:]}\n{ONE}\n{ONE[:30]}\n{TWO}\n"
    documents = f"{UNQUOTED}---\nid: [\n---\n{YAML_B}"
    for name, content, count in (("a.jsonl", lines, 2), ("a.yaml", documents, 1)):
        records, problems = read(tmp_path / name, content)
        assert (records, len(problems)) == ([read_record(A), read_record(B)], count)


def test_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", ONE)
        archive.writestr("b.json", b"a" * 2**26)

    records, problems = read(tmp_path / "bomb.zip")

    assert records == [read_record(A)]
    assert "over the limit of 200 times its size" in problems[-1]


def test_ecosystem_may_be_spelt_loosely():
    for given, name in (("pypi ", "pypi"), ("Composer", "composer"), ("Packagist", "composer")):
        [package] = read_record(advisory("A-1", given, " a ", "1")).packages
        assert (package.ecosystem, package.name) == (name, "a")
