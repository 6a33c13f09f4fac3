"""Which indexed files the catalogue marks as stock or altered, and which packages it finds."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from search.models import Installation, Package
from search.packages.deletion import delete_packages
from tests.support.index import found, hashes, names, run, store
from tests.support.packages import SITE, conda, dist_info, serve, wheel
from tests.support.pages import get, text

pytestmark = [pytest.mark.django_db, pytest.mark.searches]

LIB = {"lib/__init__.py": "", "lib/core.py": "core", "lib/util.py": "util", "lib/data.txt": "data"}
BYTECODE = {f"lib/__pycache__/{n}.cpython-311.pyc": n + "c" for n in ("core", "util", "__init__")}


@pytest.fixture
def release(tmp_path):
    def release(version, files=LIB, name="lib", add=True, **options):
        path, shipped = wheel(tmp_path, name, version, files, **options)
        if add:
            assert run("packages", "add", path).status == 0
        return shipped

    return release


def installed():
    return sorted(
        (i.package_file.package.name, i.versions, i.is_identified, f"{i.matching}/{i.total}")
        for i in Installation.objects.all()
    )


@pytest.mark.parametrize("package_first", [True, False])
def test_stock_altered_and_private_files_are_told_apart(release, tmp_path, package_first):
    files = release("1.0", add=package_first)
    serve(files | BYTECODE | {"lib/util.py": "backdoor", "private.py": "mine", "private.pyc": "c"})
    if not package_first:
        assert names("known:true") == []
        run("packages", "add", tmp_path)

    assert names("package:LIB==1.0.0") == ["METADATA", "WHEEL", "core.py", "data.txt"]
    assert names("package:l*") == names("package:*") == names("package:lib")
    assert names("package:lib==2") == names("package:li") == []
    assert names("known:false") == names("-known:true")
    assert names("known:false") == [
        *("__init__.py", "private.py", "private.pyc", "util.cpython-311.pyc", "util.py")
    ]
    [altered] = found("altered:true")
    assert (altered["filename"], altered["expected_sha256"]) == (
        "util.py",
        hashes("util")["sha256"],
    )
    assert found("core.py")[0]["packages"] == [{"name": "lib", "version": "1.0"}]
    assert found("filename:=__init__.py")[0]["packages"] == []
    assert installed() == [("lib", ["1.0"], True, "4/5")]


def test_neighbouring_version_is_the_closest_match_and_nothing_is_altered(release):
    older = LIB | {"lib/more.py": "more"}
    release("1.0", older)
    serve(release("1.1", older | {"lib/util.py": "newer"}, add=False))
    assert names("altered:true") == []
    assert installed() == [("lib", ["1.0"], False, "3/6")]
    release("1.1", older | {"lib/util.py": "newer"})
    assert installed() == [("lib", ["1.1"], True, "6/6")]


def test_matching_versions_are_found_without_any_metadata(release):
    for version in ("1.9", "1.10", "1.8"):
        release(version)
    release("2.0", LIB | {"lib/core.py": "rewritten"})
    serve(LIB, "/app/vendor/")
    serve({"lib/core.py": "core"}, "/stray/")
    assert installed() == [("lib", ["1.8", "1.9", "1.10"], False, "3/5")]


def test_build_for_another_platform_is_not_this_build(release):
    release("1.0", LIB | {"lib/_c.so": "mac"}, tag="cp311-cp311-macosx_11_0_arm64")
    serve(release("1.0", LIB | {"lib/_c.so": "linux"}, add=False, tag="cp311-cp311-linux_x86_64"))
    assert (names("altered:true"), run("packages", "missing").out) == ([], "lib==1.0\n")


def test_file_swapped_for_an_older_one_or_emptied_is_altered_and_stays_in_view(release):
    release("0.9", LIB | {"lib/core.py": "vulnerable"})
    serve(release("1.0") | {"lib/core.py": "vulnerable", "lib/util.py": "", "lib/__init__.py": "x"})
    assert names("altered:true") == names("known:false") == ["__init__.py", "core.py", "util.py"]


def test_rewritten_or_unhashed_file_is_never_altered(release):
    extras = {
        "lib-1.0.data/scripts/tool": "#!python",
        "lib-1.0.data/purelib/moved.py": "moved",
        "lib-1.0.data/data/share/lib.txt": "shared",
        "lib/shipped.pyc": "old",
    }
    files = release("1.0", LIB | extras)
    rewritten = {"lib/shipped.pyc": "new", "lib-1.0.dist-info/RECORD": "new", "moved.py": "edited"}
    serve(
        {path: c for path, c in files.items() if ".data/" not in path and "core" not in path}
        | rewritten
    )
    serve({"bin/tool": "#!/env/bin/python", "share/lib.txt": "edited"}, "/env/")
    store(f"{SITE}lib/core.py")
    assert names("altered:true") == ["lib.txt", "moved.py"]


def test_path_that_two_packages_ship_may_match_either(release):
    serve(
        release("1.0", LIB | {"conftest.py": "one"}) | release("1", {"conftest.py": "two"}, "other")
    )
    assert names("altered:true") == []


@pytest.mark.parametrize(
    "sign",
    [{"lib-1.0.dist-info/INSTALLER": "conda\n"}, dist_info("lib", "1.1")],
    ids=["conda", "twice"],
)
def test_wheel_is_not_identified_where_something_else_was_installed(release, sign):
    serve(release("1.0") | {"lib/util.py": "patched"} | sign)
    assert names("altered:true") == []


def test_each_root_and_port_is_attributed_separately(release):
    files = release("1.0")
    serve(files)
    serve({"lib/util.py": "mine"}, "/elsewhere/")
    serve({"lib/util.py": "mine"}, f"https://files.example.org:8443{SITE}")
    assert names("altered:true") == []


def test_package_status_follows_new_crawls_and_the_catalogue(release):
    files = release("1.0")
    serve(files)
    serve({"lib/util.py": "backdoor"})
    assert names("altered:true") == ["util.py"]
    serve(files)
    assert (names("altered:true"), names("altered:true status:any")) == ([], ["util.py"])
    delete_packages(Package.objects.all())
    assert (names("status:any (altered:true OR known:true)"), installed()) == ([], [])


def test_file_that_gains_its_sha256_elsewhere_becomes_stock(release):
    release("1.0")
    store({"url": "http://other.example/copy", **hashes("core", "md5")})
    serve({"lib/core.py": "core"})
    assert names("known:true") == ["copy", "core.py"]


NATIVE = {"bin/tool": "tool", "lib/libx.so": "so", "etc/x.conf": "/opt/placeholder"}


@pytest.mark.parametrize("options", [{}, {"ending": ".tar.bz2", "has_manifest": False}])
@pytest.mark.parametrize(("entry", "altered"), [("x-1.0-h1_0", ["libx.so"]), ("x-1.0-h1_1", [])])
def test_conda_build_is_identified_by_its_entry(tmp_path, options, entry, altered):
    changes = {"lib/libx.so": "other", "etc/x.conf": "/env", f"conda-meta/{entry}.json": "{}"}
    serve(NATIVE | changes, "/env/")
    run(
        "packages",
        "add",
        conda(tmp_path, "x-1.0-h1_0", NATIVE, placeholders=["etc/x.conf"], **options),
    )
    assert names("altered:true") == altered


def test_conda_package_with_its_only_file_altered(tmp_path):
    serve({"bin/tool": "other", "conda-meta/x-1-0.json": "{}"}, "/env/")
    run("packages", "add", conda(tmp_path, "x-1-0", {"bin/tool": "tool"}))
    assert names("altered:true") == ["tool"]


@pytest.mark.parametrize("folder", ["site-packages/", "lib/python3.11/site-packages/"])
@pytest.mark.parametrize(
    ("entry", "altered"), [("lib-1.0-py_0", ["util.py"]), (None, ["util.py"]), ("lib-1.0-py_1", [])]
)
def test_python_package_from_conda(tmp_path, folder, entry, altered):
    files = LIB | dist_info("lib", "1.0")
    run(
        "packages",
        "add",
        conda(tmp_path, "lib-1.0-py_0", {folder + p: c for p, c in files.items()}),
    )
    serve(files | {"lib/util.py": "backdoor"})
    serve({f"conda-meta/{entry}.json": "{}"} if entry else {}, "/env/")
    assert names("altered:true") == altered
    assert run("packages", "missing").out == ""


def test_cards_and_host_page_show_the_package_status(release, client):
    release("0.8"), release("0.9")
    serve(release("1.0") | {"lib/util.py": "backdoor"} | dist_info("private", "3"))
    assert "Shipped by lib 0.8 – 1.0" in text(get(client, q="core.py").find_class("card")[0])
    assert "Shipped by lib 1.0" in text(get(client, q="lib-1.0 METADATA").find_class("card")[0])
    [card] = get(client, q="extension:py size:>0", hide_stock="on").find_class("card")
    assert text(card.find_class("alarm")[0]) == "altered"
    assert f"lib 1.0 ships this file with SHA256 {hashes('util')['sha256']}" in text(card)

    page = get(client, card.find_class("more")[0].get("href"))
    cells = [text(cell) for cell in page.xpath("//table[@class='installations']/tbody/tr/*")]
    assert cells == ["lib", "1.0", "4 of 5 files match, 1 differs", "1 altered"]
    assert "filesearch packages add private==3" in text(page)
    get(client, "/host/FILES.example.org.")
    for name in ("absent.example", "a%00b"):
        get(client, f"/host/{name}", status=404)


@pytest.mark.planner
def test_attribution_adds_no_query_for_each_card(release, client):
    many = {f"m{n}.py": str(n) for n in range(30)}
    serve(release("1.0", many) | {path: f"{path}!" for path in list(many)[::2]})

    def queries(query):
        with CaptureQueriesContext(connection) as captured:
            assert get(client, q=query).find_class("expected")
        return len(captured)

    assert queries("filename:m2*") == queries("filename:(m0.py m1.py)")


def test_namespace_file_that_a_sibling_project_also_writes_is_not_altered(release):
    files = release("1", {"ns/__init__.py": "ours", "ns/a.py": "a"}, "ns-a")
    serve(files | {"ns/__init__.py": "theirs"})
    assert names("altered:true") == ["__init__.py"]
    serve(dist_info("ns-b", "1"))
    assert names("altered:true") == []


def test_conda_entry_that_pip_has_made_stale_identifies_nothing(tmp_path):
    shipped = {f"site-packages/{p}": c for p, c in (LIB | dist_info("lib", "1.0")).items()}
    run("packages", "add", conda(tmp_path, "lib-1.0-0", shipped))
    by_pip = dist_info("lib", "1.0", "cp311-abi3-linux") | {"lib-1.0.dist-info/INSTALLER": "pip\n"}
    serve({"conda-meta/lib-1.0-0.json": "{}"}, "/env/")
    serve(LIB | by_pip | {"lib/util.py": "the wheel's"})
    assert (names("altered:true"), run("packages", "missing").out) == ([], "lib==1.0\n")
