"""The files in deploy/, with only their ports and paths changed."""

import http.client
import os
import re
import ssl
import subprocess
from contextlib import closing
from urllib.parse import quote, urlencode

import pytest
from axes.models import AccessAttempt

from benchmarks.servers import free_port, running
from tests.support.index import store
from tests.support.programs import MANAGE, MANAGE_WITH_FAULTY_EXPORTS, ROOT, call, need

pytestmark = pytest.mark.once

NAME = "search.example.org"


def deployed(name):
    return (ROOT / "deploy" / name).read_text()


def nginx_command(folder, site_port, tls_port):
    """Return the command that runs the shipped configuration, with its files in `folder`."""
    making = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={NAME}"
    making += " -keyout key.pem -out certificate.pem"
    subprocess.run([need("openssl"), *making.split()], cwd=folder, check=True)
    servers = re.sub("/etc/ssl/filesearch|/var/log/nginx", str(folder), deployed("nginx.conf"))
    for old, new in {
        ":8000": f":{site_port}",
        " 80;": f" 127.0.0.1:{free_port()};",
        " 443 ": f" 127.0.0.1:{tls_port} ",
    }.items():
        servers = servers.replace(old, new)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log {folder}/error.log; "
        f"events {{}} http {{ access_log {folder}/access.log; {temporary}\n{servers} }}"
    )
    return [need("nginx"), "-e", folder / "error.log", "-c", folder / "nginx.conf"]


def test_site_behind_its_tls_proxy(process_env, curator, tmp_path):
    settings = dict(re.findall(r"^(FILESEARCH_(?!HOME)\w+)=(.*)", deployed("filesearch.env"), re.M))
    env = process_env | settings
    checked = call(*MANAGE, "check", "--deploy", env=env)
    assert checked.stdout + checked.stderr == "System check identified no issues (0 silenced).\n"

    site_port, tls_port = free_port(), free_port()
    nginx = nginx_command(tmp_path, site_port, tls_port)
    [start] = re.findall("^ExecStart=\\S+ (.*)", deployed("filesearch.service"), re.M)
    serve = [*MANAGE_WITH_FAULTY_EXPORTS, *start.replace(":8000", f":{site_port}").split()]
    trust = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
    trust.check_hostname = False
    cookies = {}

    def ask(path, form=None):
        headers = {"Host": NAME, "Origin": f"https://{NAME}", "X-Forwarded-For": "192.0.2.9"}
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        body = form and urlencode(form | {"csrfmiddlewaretoken": cookies["csrftoken"]})
        origin = {"context": trust, "source_address": ("127.0.0.2", 0)}
        with closing(http.client.HTTPSConnection("127.0.0.1", tls_port, **origin)) as connection:
            connection.request("POST" if form else "GET", path, body, headers)
            response = connection.getresponse()
            for cookie in response.headers.get_all("Set-Cookie", []):
                assert "Secure" in cookie
                cookies.update([cookie.partition(";")[0].split("=")])
            assert (
                response.status == 502 or "max-age" in response.headers["Strict-Transport-Security"]
            )
            return response.status, response.read().decode()

    store("/db.sql")
    longest = f"/?q={quote('𠮷' * 2000)}"
    with (tmp_path / "stderr.log").open("w") as log, running(nginx, tls_port, stderr=log):
        assert ask("/?q=db")[0] == 502
        with running(serve, site_port, env=env, stderr=log):
            closed = {"/": 302, longest: 302, "/json": 401, "/metrics": 401}
            expected = closed | {"/healthz": 200, "/login": 200}
            assert {path: ask(path)[0] for path in expected} == expected
            ask("/login", {"username": "admin", "password": "wrong"})
            assert AccessAttempt.objects.get().ip_address == "127.0.0.2"
            assert ask("/login", {"username": "admin", "password": "password"})[0] == 302
            assert ask("/export?q=db&format=urls") == (200, "https://files.example.org/db.sql\n")
            assert ask(longest)[0] == 200
            with pytest.raises(http.client.IncompleteRead) as cut_short:
                ask("/export?q=db&format=failing")
    assert cut_short.value.partial.splitlines()[-1].startswith(b"INCOMPLETE")
    assert 'GET "/" 502 site=502\n' in (tmp_path / "filesearch.log").read_text()
    assert [log.name for log in tmp_path.glob("*.log") if "q=" in log.read_text()] == []


def test_commands_get_their_settings_from_systemd_as_the_services_do(tmp_path):
    """There is no systemd to ask, so a stand-in for `systemd-run` prints its arguments."""
    (tmp_path / "systemd-run").write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    (tmp_path / "systemd-run").chmod(0o700)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    given = call(ROOT / "deploy" / "filesearch", "search", "a & ${b}", env=env).stdout.splitlines()
    for unit in map(deployed, ("filesearch.service", "filesearch-worker@.service")):
        wanted = re.findall("^(?:User|EnvironmentFile|UMask)=.*", unit, re.M)
        assert [f"--property={line}" for line in wanted] == given[-7:-4]
        assert given[-3:] == [re.search(r"^ExecStart=(\S+)", unit, re.M)[1], "search", "a & $${b}"]
