"""Imports point one way, down the table in the architecture page."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

from tests.support.programs import ROOT

pytestmark = pytest.mark.once

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "search").rglob("*.py")
}


def imported_by(module):
    return {
        whole if (whole := f"{node.module}.{name.name}") in FILES else node.module
        for node in ast.walk(ast.parse(FILES[module].read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("search")
        for name in node.names
    }


def test_no_module_is_in_a_cycle():
    order = TopologicalSorter({module: imported_by(module) for module in FILES}).static_order()
    assert set(order) == set(FILES)


def test_each_package_imports_only_those_after_it():
    table = (ROOT / "docs/architecture.md").read_text().partition("| Package |")[2].split("\n\n")[0]
    packages = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE)))
    place = {module: packages.index(module.split(".")[1]) for module in FILES if "." in module}
    assert [(a, b) for a in place for b in imported_by(a) if place[b] < place[a]] == []
