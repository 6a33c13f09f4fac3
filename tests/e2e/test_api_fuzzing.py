"""Schemathesis, against the site as `serve` runs it."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.servers import free_port, running
from search.accounts.tokens import make_token
from tests.support.index import run
from tests.support.programs import MANAGE


@pytest.mark.strict
def test_no_request_that_the_schema_suggests_fails_the_server(
    process_env, rules, admin_user, tmp_path
):
    run("demo")
    token = make_token(admin_user, "fuzzing", "full")
    options = {
        "checks": "not_a_server_error",
        "phases": "examples,coverage,fuzzing",
        "max-examples": 8,
        "seed": 1,
        "generation-database": "none",
        "suppress-health-check": "all",
        "header": f"Authorization: Bearer {token}",
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run"]
    command += [f"--{name}={value}" for name, value in options.items()]
    port = free_port()
    # A worker would try to reach whatever host a made-up webhook named.
    serve = [*MANAGE, "serve", "--no-worker", "--bind", str(port)]
    with running(serve, port, env=process_env) as site:
        command.append(f"{site}/api/v1/schema")
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
