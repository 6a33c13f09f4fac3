import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0011_inspection"),
    ]

    operations = [
        migrations.CreateModel(
            name="Advisory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("osv_id", models.TextField(unique=True, verbose_name="id")),
                (
                    "modified_microseconds",
                    models.BigIntegerField(help_text="Only a later record replaces it."),
                ),
                ("published", models.BigIntegerField(null=True)),
                (
                    "withdrawn",
                    models.BigIntegerField(help_text="It then affects nothing.", null=True),
                ),
                ("summary", models.TextField(blank=True)),
                ("details", models.TextField(blank=True)),
                (
                    "urls",
                    models.TextField(blank=True, help_text="Of its references, one on each line."),
                ),
                (
                    "aliases",
                    models.TextField(
                        blank=True, help_text="Other ids of the flaw, one on each line."
                    ),
                ),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(1, "low"), (2, "medium"), (3, "high"), (4, "critical")],
                        help_text="None if unrated.",
                        null=True,
                    ),
                ),
                ("is_sample", models.BooleanField(default=False, verbose_name="sample")),
            ],
            options={
                "verbose_name_plural": "advisories",
            },
        ),
        migrations.CreateModel(
            name="AdvisoryMatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "is_certain",
                    models.BooleanField(help_text="Or else it is unknown whether it is affected."),
                ),
                (
                    "fixed_in",
                    models.TextField(
                        blank=True, help_text="The next version that it does not affect."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "advisory matches",
            },
        ),
        migrations.CreateModel(
            name="AdvisoryName",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="AdvisoryRefresh",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="A digest of the source.", max_length=64, unique=True
                    ),
                ),
                ("source", models.TextField(help_text="Its path, or its URL without any secret.")),
                ("tried", models.BigIntegerField()),
                ("due", models.BigIntegerField()),
                ("failures", models.IntegerField(default=0, help_text="Since it last succeeded.")),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "advisory refreshes",
            },
        ),
        migrations.CreateModel(
            name="AdvisoryTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ecosystem", models.CharField(max_length=20)),
                ("is_sample", models.BooleanField()),
                (
                    "advisories",
                    models.IntegerField(default=0, help_text="Without those that are withdrawn."),
                ),
                ("newest_modified", models.BigIntegerField(default=0)),
                (
                    "loaded",
                    models.BigIntegerField(
                        default=0, help_text="When a load last held one of them."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AffectedPackage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ecosystem", models.CharField(help_text="As `Component` has it.", max_length=20)),
                ("name", models.TextField()),
                ("key", models.TextField()),
                ("short_key", models.TextField(db_index=True)),
                (
                    "ranges",
                    models.TextField(
                        help_text="In JSON, the events of each range that is not of commits, as OSV has them."
                    ),
                ),
                (
                    "versions",
                    models.TextField(blank=True, help_text="Further versions, one on each line."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Component",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ecosystem", models.CharField(max_length=20)),
                ("name", models.TextField(help_text="As it was first seen.")),
                ("key", models.TextField(help_text="The normalised name.")),
                (
                    "short_key",
                    models.TextField(db_index=True, help_text="The same, without Maven's group."),
                ),
                ("version", models.TextField()),
                (
                    "is_matched",
                    models.BooleanField(
                        default=False,
                        help_text="Whether its matches are up to date with the advisories.",
                    ),
                ),
                (
                    "severity",
                    models.SmallIntegerField(
                        default=0,
                        help_text="Of the worst advisory that affects it. 0 if none does.",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ComponentCopy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("member", models.TextField(blank=True, help_text="Its path inside the archive.")),
                ("is_installed", models.BooleanField(help_text="Or else it is only declared.")),
                (
                    "basis",
                    models.SmallIntegerField(
                        choices=[(0, "manifest"), (1, "path"), (2, "catalogue")]
                    ),
                ),
                (
                    "place_key",
                    models.BigIntegerField(
                        help_text="A digest of its name and URL, less the version."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "component copies",
            },
        ),
        migrations.CreateModel(
            name="ComponentGap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cause", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Manifest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                (
                    "entries",
                    models.TextField(
                        help_text="A list of `search.values.components.Entry`, in JSON."
                    ),
                ),
                (
                    "problem",
                    models.TextField(blank=True, help_text="Why it may name more than these."),
                ),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="package",
            name="package_name",
        ),
        migrations.AddField(
            model_name="finding",
            name="component_json",
            field=models.TextField(
                help_text="For a component: it and its advisories, when last affected.", null=True
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="place_key",
            field=models.BigIntegerField(help_text="For a component: that of its copy.", null=True),
        ),
        migrations.AddField(
            model_name="installation",
            name="witness_id",
            field=models.BigIntegerField(
                help_text="If its version is certain, the observation of its manifest or of another file.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="package",
            name="ecosystem",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="npm, or blank for Python and conda, which share their names.",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="rule",
            name="advisory_level",
            field=models.CharField(
                blank=True,
                help_text="It also reports the installed components whose worst advisory has this severity, or with `declared`, the affected components of lock files.",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="basis",
            field=models.SmallIntegerField(
                choices=[
                    (0, "it matches the rule"),
                    (1, "it has the content of a file that matched the rule"),
                    (2, "it was raised by hand"),
                    (
                        3,
                        "it replaced a file that matched the rule, and has not been inspected in full",
                    ),
                    (4, "an advisory affects a component in it"),
                ],
                default=0,
            ),
        ),
        migrations.AlterField(
            model_name="findingevent",
            name="kind",
            field=models.CharField(
                choices=[
                    ("opened", "Opened"),
                    ("reopened", "Reopened"),
                    ("moved", "Moved"),
                    ("updated", "Component changed"),
                    ("checked", "Checked"),
                    ("removed", "Removed"),
                    ("fixed", "Fixed"),
                    ("decided", "Decided"),
                    ("closed", "Closed with its rule"),
                    ("cleared", "Closed by an inspection"),
                    ("changed", "Credential changed"),
                    ("assigned", "Assigned"),
                    ("commented", "Commented"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="package",
            constraint=models.UniqueConstraint(
                fields=("channel", "name", "ecosystem"), name="package_name"
            ),
        ),
        migrations.AddField(
            model_name="advisorymatch",
            name="advisory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="matches",
                to="search.advisory",
            ),
        ),
        migrations.AddField(
            model_name="advisoryname",
            name="advisory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="names",
                to="search.advisory",
            ),
        ),
        migrations.AddConstraint(
            model_name="advisorytotal",
            constraint=models.UniqueConstraint(
                fields=("ecosystem", "is_sample"), name="one_advisory_total"
            ),
        ),
        migrations.AddField(
            model_name="affectedpackage",
            name="advisory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="packages",
                to="search.advisory",
            ),
        ),
        migrations.AddIndex(
            model_name="component",
            index=models.Index(
                condition=models.Q(("is_matched", False)), fields=["id"], name="to_match"
            ),
        ),
        migrations.AddConstraint(
            model_name="component",
            constraint=models.UniqueConstraint(
                fields=("key", "ecosystem", "version"), name="component_key"
            ),
        ),
        migrations.AddField(
            model_name="advisorymatch",
            name="component",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="matches",
                to="search.component",
            ),
        ),
        migrations.AddField(
            model_name="componentcopy",
            name="component",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="copies",
                to="search.component",
            ),
        ),
        migrations.AddField(
            model_name="componentcopy",
            name="host",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="search.host",
            ),
        ),
        migrations.AddField(
            model_name="componentcopy",
            name="observation",
            field=models.ForeignKey(
                help_text="Of its manifest or its archive.",
                on_delete=django.db.models.deletion.CASCADE,
                to="search.observation",
            ),
        ),
        migrations.AddField(
            model_name="componentgap",
            name="host",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="search.host",
            ),
        ),
        migrations.AddField(
            model_name="componentgap",
            name="observation",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, to="search.observation"
            ),
        ),
        migrations.AddField(
            model_name="manifest",
            name="file",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="search.file"
            ),
        ),
        migrations.AddField(
            model_name="manifest",
            name="observation",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="search.observation"
            ),
        ),
    ]
