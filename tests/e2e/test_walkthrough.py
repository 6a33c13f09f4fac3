"""The commands in docs/walkthrough.md print what that page shows."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.servers import free_port, running
from tests.support.programs import ROOT

pytestmark = pytest.mark.once


def undated(text):
    """Hide a finding's dates, which depend on the day. A file's date has a time, and stays."""
    text = re.sub("URL +WHY", "URL  WHY", text)  # The port's length sets that column's width.
    return re.sub(r"\d{4}-\d\d-\d\d(?! \d)", "DATE", text)


def test_every_command_prints_what_the_walkthrough_shows(tmp_path):
    port = free_port()
    page = (ROOT / "docs/walkthrough.md").read_text().replace("8001", str(port))
    transcript = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    (export, _), *steps = re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", transcript)
    assert transcript.count("$ filesearch ") == sum("filesearch " in s for s, _ in steps) > 0

    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Unbuffered, the two output streams arrive in the order that a terminal shows them.
    options = {"cwd": tmp_path, "env": {"PATH": path, "PYTHONUNBUFFERED": "1"}}
    with ExitStack() as servers:
        for command, expected in steps:
            if command.endswith("&"):
                server = ["bash", "-c", f"exec {command.removesuffix('&')}"]
                servers.enter_context(running(server, port, **options))
            else:
                shell = ["bash", "-c", f"{export}; exec 2>&1; {command}"]
                ran = subprocess.run(shell, stdout=subprocess.PIPE, text=True, **options)
                assert (command, undated(ran.stdout)) == (command, undated(expected))
