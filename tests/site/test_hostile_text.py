"""Names from strangers stay text in every output."""

import csv
import io
import json
import re
from urllib.parse import quote

import pytest
from django.contrib import admin
from django.urls import reverse
from lxml import html

from search.models import Finding, Observation, SavedSearch, Scan
from search.values.text import clean_label
from tests.support.index import found, hashes, run, store
from tests.support.monitoring import add_target
from tests.support.servers import file, listing

NAMES = {
    "markup": "\"'><img src=x onerror=alert(1)><!-- facets -->{{7}}",
    "formula": '=HYPERLINK("x"),+1,@a',
    "terminal": "\x1b[2J\x1b]0;title\x07\x9b[red]",
    "direction": "a\u202egpj\u2066\u200f",
    "nul": "a\0b",
    "lines": "a\r\nBcc: b@example.org\u2028\x85",
}
CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069]")


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_hostile_name_is_escaped_in_every_output(
    transactional_db, rules, admin_client, server, mailoutbox, name
):
    label, part = name.replace("\0", ""), quote(name, safe="")
    admin_client.post("/api/v1/saved-searches", {"name": label, "q": "", "email": "a@example.org"})
    server.routes = {"/": listing(f"{part}/"), f"/{part}/": listing(f"{part}.sql", f"x.{part}")}
    server.routes[f"/{part}/{part}.sql"] = file(b"a")
    crawled = run("crawl", server.url)
    store({"url": f"/{part}/{part}.sql", "organization": name, **hashes("a")})
    store({"url": f"/x.{quote(name[:11], safe='')}", **hashes("b")})
    digest = hashes("a")["md5"]
    admin_client.post("/notes/", {"subject": digest, "text": label})
    admin_client.post("/account", {"name": label, "scope": "read"})
    run("suppress", f"https://other.example/{part}", "--reason", name)
    run("worker", "--once")
    row = Observation.objects.filter(host__name="files.example.org").earliest("id")
    assert found("host:example.org ext:sql")[0]["filename"] == name.replace("\0", "\ufffd") + ".sql"

    host = "/host/files.example.org"
    pages = ["/", "/?group=content", host, f"{host}/related", f"{host}/report", f"/file/{digest}"]
    pages += [
        f"{host}/files?path=/{part}/",
        f"/suppress?observation={row.pk}",
        "/account",
        "/saved/",
    ]
    finding = Finding.objects.get(observation=row)
    given = {"reason": label, "state": "dismissed", "query": "a"}
    admin_client.post(finding.get_absolute_url(), given | {"action": "comment"})
    admin_client.post("/findings/patterns", given)
    admin_client.post(finding.get_absolute_url(), given | {"action": "dismiss"})
    target = add_target("https://files.example.org/", owner=clean_label(name))
    pages += [f"/targets/{target.pk}/report", f"/owners/{target.owned_by_id}/report"]
    pages += ["/findings/summary", f"/findings/summary?owner={quote(target.owner)}", "/coverage"]
    pages += ["/findings?state=any", finding.get_absolute_url(), "/findings/patterns"]
    pages += [f"/findings/file/{row.pk}", "/jobs/", "/components", f"{host}/components"]
    pages += [model.objects.get().get_absolute_url() for model in (Scan, SavedSearch)]
    pages += [
        reverse(f"admin:search_{model._meta.model_name}_changelist")
        for model in admin.site._registry
        if model._meta.app_label == "search"
    ]
    responses = [admin_client.get(path) for path in pages]
    responses.append(admin_client.post("/lookup", {"hashes": f"{digest}\n{label}"}))
    for response in responses:
        page, path = (
            html.fromstring(response.getvalue().decode()),
            response.wsgi_request.get_full_path(),
        )
        for typed in page.xpath("//textarea"):
            typed.drop_tree()
        assert (response.status_code, page.xpath("//*[@onerror]")) == (200, []), path
        assert CONTROL_CHARACTERS.findall(page.text_content()) == [], path

    def get(path):
        return admin_client.get(path).getvalue().decode()

    [mail] = mailoutbox
    answers = [get(f"/api/v1/{path}") for path in ("search", "facets", f"files/{digest}", "scans")]
    sheets = [get("/export"), run("search", "--format=csv").out]
    sheets += [run("report", "--format=csv").out, get("/api/v1/findings/summary?format=csv")]
    answers += [run("report", "--format=json").out, run("report").out]
    assert html.fromstring(answers[-1]).xpath("//*[@onerror]") == []
    sheets += [
        run("findings", "--state=any", "--format=csv").out,
        run("targets", "list", "--format=csv").out,
    ]
    answers += [
        get(f"/api/v1/findings/export?state=any&format={name}") for name in ("jsonl", "sarif")
    ]
    sheets.append(
        admin_client.post("/lookup", {"hashes": label, "format": "csv"}).getvalue().decode()
    )
    texts = [
        *crawled[1:],
        *run("search", label[:3].strip('"'))[1:],
        run("search").out,
        run("suppress", "--list").out,
        run("findings", "--state=any").out,
        run("targets", "list").out,
        run("tokens", "list").out,
    ]
    texts += [get("/export?format=urls"), get("/json"), mail.subject, mail.body]
    assert [text for text in [*texts, *answers, *sheets] if CONTROL_CHARACTERS.search(text)] == []
    assert (mail.message()["Bcc"], mail.recipients()) == (None, ["a@example.org"])
    assert len([json.loads(line) for line in get("/export?format=jsonl").splitlines()]) == len(
        found()
    )
    cells = [cell for sheet in sheets for line in csv.reader(io.StringIO(sheet)) for cell in line]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []
