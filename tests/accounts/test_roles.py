"""An upgrade gives the groups new permissions, and undoes nothing that an administrator did."""

import re

import pytest
from django.contrib.auth.models import Group, Permission, User

from search.accounts.roles import PERMISSIONS
from search.values.compression import zstd
from tests.support.index import run
from tests.support.programs import ROOT

pytestmark = pytest.mark.django_db

DATA = ROOT / "tests" / "data" / "format-1"
AS_SHIPPED = {name: set(codenames) for name, codenames in PERMISSIONS.items()}


def permissions():
    return {g.name: {p.codename for p in g.permissions.all()} for g in Group.objects.all()}


def test_new_database_has_each_group_with_all_its_permissions():
    assert permissions() == AS_SHIPPED


@pytest.mark.slow
def test_upgrade_from_the_first_release_grants_only_what_is_new(process_env, monkeypatch, tmp_path):
    backup = zstd.decompress((DATA / "backup.zst").read_bytes())
    [add_note] = re.findall(rb'\[(\d+),[^\n]*"add_note"', backup)
    [add_token] = re.findall(rb'\[(\d+),[^\n]*"add_token"', backup)
    # Its administrator renamed viewer, and swapped one permission of analyst (group 2) for another.
    before, table, after = backup.replace(b'"viewer"]', b'"guests"]').partition(b"auth_group_perm")
    after = after.replace(b",2,%b]" % add_note, b",2,%b]" % add_token, 1)
    (tmp_path / "backup").write_bytes(zstd.compress(before + table + after))

    monkeypatch.setitem(PERMISSIONS, "analyst", [*PERMISSIONS["analyst"], "view_token"])
    assert run("restore", tmp_path / "backup", "--overwrite").status == 0
    analyst = AS_SHIPPED["analyst"] - {"add_note"} | {"add_token"}
    expected = {"guests": set(), "Auditors": set(), "analyst": analyst}
    expected["curator"] = AS_SHIPPED["curator"]
    assert permissions() == expected | {"analyst": {*analyst, "view_token"}}

    Permission.objects.get(codename="view_token").group_set.clear()
    run("migrate")
    assert permissions() == expected


def test_renamed_group_is_followed_and_an_administrators_own_is_left_alone(monkeypatch):
    Group.objects.filter(name="curator").update(name="editors")
    Group.objects.filter(name__in=["viewer", "analyst"]).delete()
    Group.objects.bulk_create([Group(name="analyst"), Group(name="auditor")])
    for name in [*PERMISSIONS, "auditor", "owner"]:
        monkeypatch.setitem(PERMISSIONS, name, [*PERMISSIONS.get(name, []), "view_token"])
    assert "viewer does not exist here" in run("migrate").out
    assert permissions() == {
        "editors": {*AS_SHIPPED["curator"], "view_token"},
        "owner": {"view_token"},
        "analyst": set(),
        "auditor": set(),
    }
    Group.objects.get(name="editors").user_set.add(User.objects.create_user("ada"))
    assert User.objects.get().is_staff
