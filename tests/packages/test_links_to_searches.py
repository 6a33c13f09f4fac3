import pytest

from search.models import PackageFile
from tests.support.index import names, run
from tests.support.packages import serve, wheel
from tests.support.pages import filenames, get, text

pytestmark = [pytest.mark.django_db, pytest.mark.searches]


@pytest.fixture(autouse=True)
def two_altered_packages(tmp_path):
    for name in ("one", "two"):
        path, files = wheel(
            tmp_path, name, "1.0", {f"{name}/{n}.py": f"{name}{n}" for n in range(9)}
        )
        run("packages", "add", path)
        serve(files | {f"{name}/{len(name) if name == 'one' else 5}.py": f"edited {name}"})


def test_package_finds_its_altered_files_only_where_they_are_asked_for(client):
    assert names("package:one altered:true") == names("package:one==1.0 altered:true") == ["3.py"]
    assert names("-package:one altered:true") == ["5.py"]
    assert "3.py" not in names("package:one")
    host = get(client, get(client, q="altered:true").xpath("//a[@class='more'][.='host']/@href")[0])
    badges = host.xpath("//a[.='1 altered']/@href")
    assert [filenames(get(client, link)) for link in badges] == [["3.py"], ["5.py"]]


def test_version_whose_contents_were_never_read_says_so(client):
    assert "has read no archive of one 2.0" in text(get(client, q="package:one==2.0"))
    PackageFile.objects.update(has_contents=False)
    assert "use component:one==1.0 instead" in text(get(client, q="package:one==1.0"))
