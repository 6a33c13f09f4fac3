"""What a package's page, and a `package:` search, say about where it is installed."""

import pytest

from search.query.errors import QueryError
from tests.support.index import names, run
from tests.support.inspected import suppress
from tests.support.packages import serve, tarball
from tests.support.pages import get, text

pytestmark = pytest.mark.django_db


def test_the_page_names_hosts_and_altered_files_unless_suppressed(tmp_path, client):
    path, files = tarball(tmp_path, "@my/lib", "1.0.0", {"index.js": "index"})
    for host in ("shown", "hidden"):
        serve(files | {"index.js": host}, f"https://{host}.example/node_modules/@my/lib/")
    run("packages", "add", path)
    address = "/packages/local/npm:@my+lib/files"
    assert "Installed on 2 hosts 2 altered files" in text(get(client, address))

    suppress("hidden.example")
    page = text(get(client, address))
    assert "https://shown.example/node_modules/%40my/lib/index.js" in page
    assert ("component:@my/lib" in page, "hidden.example" in page) == (True, False)


@pytest.mark.once
@pytest.mark.parametrize("written", ["urllib3<1.26.5", '"urllib3<1.26.5"'])
def test_a_range_of_versions_is_answered_with_the_field_that_takes_one(written):
    with pytest.raises(QueryError, match=r'component:"urllib3<1\.26\.5"'):
        names(f"package:{written}")


@pytest.mark.once
def test_a_name_that_the_catalogue_lacks_is_warned_of(tmp_path, client):
    warning = "use component:lodash instead"
    assert text(get(client, "/?q=package:lodash")).count(warning) == 1
    assert warning in client.get("/api/v1/search?q=-package:lodash").json()["notice"]
    assert warning in run("search", "package:lodash").err

    run("packages", "add", tarball(tmp_path, "lodash", "1.0.0", {})[0])
    assert "component:" not in run("search", "package:lodash").err
    assert "no archive of lodash 2," in run("search", "package:lodash==2").err
