"""Downloads cannot take all of the site's threads."""

import gc
import http.client
import urllib.request
from contextlib import ExitStack

import pytest

from benchmarks.servers import free_port, running
from search.site.middleware.slow_readers import SlowReaderMiddleware
from search.web.downloads import download
from tests.support.outside import ask
from tests.support.programs import MANAGE_WITH_FAULTY_EXPORTS, wait_until

MD5 = "0" * 32


@pytest.mark.parametrize(
    ("method", "path", "data"),
    [
        ("get", "/export", {}),
        ("post", "/lookup", {"hashes": MD5, "format": "csv"}),
        ("post", "/api/v1/lookup", {"hashes": [f"{n:032x}" for n in range(8000)]}),
    ],
    ids=["export", "lookup", "large answer"],
)
def test_downloads_take_half_of_the_threads_at_most(db, client, settings, method, path, data):
    def request():
        options = {"content_type": "application/json"} if "api" in path else {}
        return getattr(client, method)(path, data, **options)

    settings.WEB_THREADS = 5
    unread = [client.get("/export") for _ in range(2)]
    refused = request()
    assert (refused.status_code, refused["Retry-After"]) == (503, "10")
    assert "Too many downloads" in refused.text
    assert client.get("/api/v1/search").status_code == 200
    unread[0].getvalue()
    for _ in range(3):
        response = request()
        assert (response.status_code, bool(response.getvalue())) == (200, True)


def test_slot_is_freed_when_a_download_is_dropped_unsent(rf, settings):
    settings.WEB_THREADS = 2
    middleware = SlowReaderMiddleware(lambda request: download("files", "urls", iter(["a"])))
    for _ in range(2):
        assert middleware(rf.get("/export")).status_code == 200
        gc.collect()


def test_slot_is_freed_when_the_reader_leaves_or_stalls_or_the_export_fails(process_env):
    port = free_port()
    serve = [*MANAGE_WITH_FAULTY_EXPORTS, "serve", "--no-worker", "--bind", str(port)]
    sizes = {"FILESEARCH_WEB_WORKERS": "1", "FILESEARCH_WEB_THREADS": "2"}
    with running(serve, port, env=process_env | sizes) as site, ExitStack() as stack:

        def start(export):
            wait_until(lambda: ask(f"{site}/export")[0] == 200)
            return stack.enter_context(urllib.request.urlopen(f"{site}/export?format={export}"))

        leaving = start("endless")
        for _ in range(3):
            leaving.read(2**22)
            assert [ask(site + path)[0] for path in ("/export", "/healthz")] == [503, 200]
        leaving.close()
        stalled, failed = start("endless"), start("failing")
        start("urls")
        for response in (stalled, failed):
            with pytest.raises(http.client.IncompleteRead):
                response.read()
