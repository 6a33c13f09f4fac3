"""The recipe in docs/automation.md stops a deployment that would expose a file."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.inspection import DUMP
from tests.support.programs import ROOT

pytestmark = pytest.mark.once


def test_recipe_fails_on_a_dump_and_passes_without_it(tmp_path):
    [recipe, *_] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/automation.md").read_text(), re.S)
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(Path.home()),  # for the cache of compiled rules
        "TMPDIR": str(tmp_path),
        "DATABASE_URL": f"sqlite:///{tmp_path}/the-sites-own.sqlite3",
    }

    def deploy():
        ran = subprocess.run(
            ["sh", "-c", recipe], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        [log] = json.loads((tmp_path / "findings.sarif").read_text())["runs"]
        return ran.returncode, [r["ruleId"] for r in log["results"]], "shop.sql" in ran.stdout

    (public := tmp_path / "public").mkdir()
    (public / "index.html").write_text("Welcome")
    (public / "build.log").write_text("Built")
    (public / "shop.sql").write_text(DUMP)
    assert deploy() == (4, ["database-dump", "log"], True)
    (public / "shop.sql").unlink()
    assert deploy() == (0, ["log"], False)
    assert not (tmp_path / "the-sites-own.sqlite3").exists()
