"""Rename five models. Their tables keep their names, and users keep their permissions."""

from typing import Any

from django.db import migrations

NAMES = {
    "Act": "AuditLogEntry",
    "Change": "OutboxEvent",
    "Difference": "ScanChange",
    "Digest": "AlertDigest",
    "Member": "PackageMember",
}


def rename_permissions(apps: Any, schema_editor: Any) -> None:
    """Django renames a model's content type, but not its permissions."""
    permissions = apps.get_model("auth", "Permission").objects
    ours = permissions.filter(content_type__app_label="search")
    for old, new in NAMES.items():
        for verb in ("view", "add", "change", "delete"):
            ours.filter(codename=f"{verb}_{old.lower()}").update(codename=f"{verb}_{new.lower()}")


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("search", "0005_monitoring_from_earlier_scans"),
    ]
    operations = [
        *(migrations.AlterModelTable(old, f"search_{old.lower()}") for old in NAMES),
        *(migrations.RenameModel(old, new) for old, new in NAMES.items()),
        migrations.RunPython(rename_permissions),
    ]
