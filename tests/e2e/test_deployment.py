"""The files in deploy/, as they are but for their ports and paths."""

import http.client
import re
import ssl
import subprocess
from contextlib import closing
from urllib.parse import quote, urlencode

from axes.models import AccessAttempt

from benchmarks.servers import free_port, running
from tests.support.index import store
from tests.support.programs import MANAGE, ROOT, call, need

NAME = "search.example.org"


def deployed(name):
    return (ROOT / "deploy" / name).read_text()


def test_site_behind_its_tls_proxy(process_env, curator, tmp_path):
    settings = dict(re.findall(r"^(FILESEARCH_(?!HOME)\w+)=(.*)", deployed("filesearch.env"), re.M))
    env = process_env | settings
    checked = call(*MANAGE, "check", "--deploy", env=env)
    assert checked.stdout + checked.stderr == "System check identified no issues (0 silenced).\n"

    own, plain, secure = (free_port() for _ in range(3))
    making = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={NAME}"
    making += " -keyout key.pem -out certificate.pem"
    subprocess.run([need("openssl"), *making.split()], cwd=tmp_path, check=True)
    servers = re.sub("/etc/ssl/filesearch|/var/log/nginx", str(tmp_path), deployed("nginx.conf"))
    for old, new in {
        ":8000": f":{own}",
        " 80;": f" 127.0.0.1:{plain};",
        " 443 ": f" 127.0.0.1:{secure} ",
    }.items():
        servers = servers.replace(old, new)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log off; {temporary}\n{servers} }}"
    )
    nginx = [need("nginx"), "-e", tmp_path / "errors", "-c", tmp_path / "nginx.conf"]
    [start] = re.findall("^ExecStart=\\S+ (.*)", deployed("filesearch.service"), re.M)
    serve = [*MANAGE, *start.replace(":8000", f":{own}").split()]
    trust = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
    trust.check_hostname = False
    cookies = {}

    def ask(path, form=None):
        headers = {"Host": NAME, "Origin": f"https://{NAME}", "X-Forwarded-For": "192.0.2.9"}
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        body = form and urlencode(form | {"csrfmiddlewaretoken": cookies["csrftoken"]})
        origin = {"context": trust, "source_address": ("127.0.0.2", 0)}
        with closing(http.client.HTTPSConnection("127.0.0.1", secure, **origin)) as connection:
            connection.request("POST" if form else "GET", path, body, headers)
            response = connection.getresponse()
            for cookie in response.headers.get_all("Set-Cookie", []):
                assert "Secure" in cookie
                cookies.update([cookie.partition(";")[0].split("=")])
            assert "max-age" in response.headers["Strict-Transport-Security"]
            return response.status, response.read().decode()

    store("/db.sql")
    with running(serve, own, env=env, stderr=subprocess.DEVNULL), running(nginx, secure):
        assert [ask(path)[0] for path in ("/", "/json", "/metrics", "/healthz", "/login")] == [
            302,
            401,
            401,
            200,
            200,
        ]
        ask("/login", {"username": "admin", "password": "wrong"})
        assert AccessAttempt.objects.get().ip_address == "127.0.0.2"
        assert ask("/login", {"username": "admin", "password": "password"})[0] == 302
        assert ask("/export?q=db&format=urls") == (200, "https://files.example.org/db.sql\n")
        assert ask(f"/?q={quote('𠮷' * 2000)}")[0] == 200
    assert "q=" not in (tmp_path / "filesearch.log").read_text()
