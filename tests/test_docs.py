"""The manual keeps up with the code."""

import re

import pytest
from django.core.management import get_commands, load_command_class
from django.core.management.base import BaseCommand

from filesearch.cli import USAGE
from search.values.record import RECORD_KEYS
from tests.support.programs import ROOT

pytestmark = pytest.mark.once

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
COMMANDS = sorted(name for name, app in get_commands().items() if app == "search")


def test_settings_page_has_every_variable_and_no_other():
    read = set(re.findall(r'env\.\w+\(\s*"(\w+)"', (ROOT / "filesearch/settings.py").read_text()))
    first_cells = re.findall(r"^\| ([^|]+)", (ROOT / "docs/settings.md").read_text(), re.M)
    assert read == set(re.findall(r"`([A-Z_]+)`", "".join(first_cells)))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_flag_is_documented(name):
    def flags(command):
        return set(command.create_parser("filesearch", name)._option_string_actions)

    own = flags(load_command_class("search", name)) - flags(BaseCommand()) - {"--skip-checks"}
    assert f"  {name} " in USAGE
    assert [word for word in [f"filesearch {name}", *own] if word not in MANUAL] == []


def test_every_record_key_is_documented():
    page = (ROOT / "docs/importing.md").read_text()
    assert [key for key in RECORD_KEYS if f"`{key}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
