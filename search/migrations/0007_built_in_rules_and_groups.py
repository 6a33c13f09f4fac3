"""Record the rules and groups that the first release shipped, so that upgrades can add to them.

It also rewords some help texts.
"""

from importlib import import_module
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

ANALYST = ["add_note", "add_acceptance", "add_check"]
CURATED = "host file observation package packagefile target upload rule hashlist note suppression"
VERBS = ("view", "add", "change", "delete")
GROUPS = {
    "viewer": [],
    "analyst": ANALYST,
    "curator": [
        *ANALYST,
        "view_auditlogentry",
        *(f"{verb}_{name}" for name in CURATED.split() for verb in VERBS),
    ],
}


def record_rules(apps: Any, schema_editor: Any) -> None:
    """Migration 0003 added all of these, so a rule that is missing now was deleted or renamed."""
    columns = ("name", "title", "severity", "query", "reason", "fix")
    for row in import_module("search.migrations.0003_exposure_rules").RULES:
        definition = dict(zip(columns, row, strict=True), is_enabled=True)
        apps.get_model("search", "BuiltInRule").objects.create(name=row[0], definition=definition)


def record_groups(apps: Any, schema_editor: Any) -> None:
    """Groups are created with the permissions, after migrating. A new database has neither yet."""
    ours = apps.get_model("auth", "Permission").objects.filter(content_type__app_label="search")
    if ours.exists():
        for name, codenames in GROUPS.items():
            group = apps.get_model("auth", "Group").objects.filter(name=name).first()
            built_in = apps.get_model("search", "BuiltInGroup").objects.create(
                name=name, group=group
            )
            built_in.granted.set(ours.filter(codename__in=codenames))


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("search", "0006_plain_model_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="BuiltInRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(unique=True)),
                ("definition", models.JSONField()),
            ],
        ),
        migrations.AlterField(
            model_name="auditlogentry",
            name="who",
            field=models.TextField(
                help_text="The user's name, which stays if the account is deleted."
            ),
        ),
        migrations.AlterField(
            model_name="hashlist",
            name="is_malicious",
            field=models.BooleanField(
                default=False, help_text="Its files match infected:true.", verbose_name="malicious"
            ),
        ),
        migrations.AlterField(
            model_name="hashlist",
            name="name",
            field=models.SlugField(
                help_text="The name to search for, as in list:NAME.", unique=True
            ),
        ),
        migrations.AlterField(
            model_name="hostsummary",
            name="directories",
            field=models.TextField(
                help_text="JSON, stored as text so that a faster parser can read it."
            ),
        ),
        migrations.AlterField(
            model_name="installation",
            name="is_identified",
            field=models.BooleanField(help_text="The installed metadata identifies this build."),
        ),
        migrations.AlterField(
            model_name="installation",
            name="package_file",
            field=models.ForeignKey(
                help_text="The build that matches best.",
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="search.packagefile",
            ),
        ),
        migrations.AlterField(
            model_name="installation",
            name="total",
            field=models.IntegerField(
                help_text="How many files it ships, apart from empty ones and those that installers change."
            ),
        ),
        migrations.AlterField(
            model_name="installation",
            name="versions",
            field=models.JSONField(help_text="Every version that matches equally well, in order."),
        ),
        migrations.AlterField(
            model_name="note",
            name="tag",
            field=models.CharField(
                blank=True, db_index=True, help_text="Case-folded.", max_length=50
            ),
        ),
        migrations.AlterField(
            model_name="package",
            name="key",
            field=models.CharField(db_index=True, help_text="The normalised name.", max_length=200),
        ),
        migrations.AlterField(
            model_name="packagefile",
            name="dist_info",
            field=models.CharField(
                blank=True, help_text="Its metadata folder in site-packages.", max_length=500
            ),
        ),
        migrations.AlterField(
            model_name="packagefile",
            name="name",
            field=models.CharField(
                help_text="For conda, this starts with the platform's folder.", max_length=500
            ),
        ),
        migrations.AlterField(
            model_name="rule",
            name="name",
            field=models.SlugField(
                help_text="The name to search for, as in exposure:private-key.", unique=True
            ),
        ),
        migrations.AlterField(
            model_name="rule",
            name="query",
            field=models.TextField(
                help_text="Which files it reports. Add known:false to leave out files that packages ship."
            ),
        ),
        migrations.CreateModel(
            name="BuiltInGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=150, unique=True)),
                ("granted", models.ManyToManyField(to="auth.permission")),
                (
                    "group",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="auth.group"
                    ),
                ),
            ],
        ),
        migrations.RunPython(record_rules, migrations.RunPython.noop),
        migrations.RunPython(record_groups, migrations.RunPython.noop),
    ]
