import django.db.models.deletion
from django.db import migrations, models

import search.values.times


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0010_digests"),
    ]

    operations = [
        migrations.AlterField(
            model_name="findingevent",
            name="kind",
            field=models.CharField(
                choices=[
                    ("opened", "Opened"),
                    ("reopened", "Reopened"),
                    ("moved", "Moved"),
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
        migrations.CreateModel(
            name="ArchiveMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("folded", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ChangedSecret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.BinaryField(unique=True)),
                ("who", models.TextField()),
                ("time", models.BigIntegerField(default=search.values.times.now)),
            ],
        ),
        migrations.CreateModel(
            name="EvidenceItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                ("member", models.TextField(null=True)),
                ("line", models.BigIntegerField(null=True)),
                (
                    "fingerprint",
                    models.BinaryField(db_index=True, help_text="None for a label.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FingerprintKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="InspectionDetail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("inspector", models.BigIntegerField(help_text="Its version.")),
                ("gap", models.TextField(blank=True, help_text="Why it is partial.")),
            ],
        ),
        migrations.AddField(
            model_name="file",
            name="content_labels",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="file",
            name="inspected",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="file",
            name="inspector",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="file",
            name="is_judged",
            field=models.BooleanField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="file",
            name="secret_kinds",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="observation",
            name="own_labels",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="target",
            name="inspects",
            field=models.BooleanField(
                default=True,
                help_text="Look for secrets, dumps and personal data in the files that are hashed. No content is kept.",
                verbose_name="inspect files",
            ),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(
                condition=models.Q(("inspector__isnull", False)),
                fields=["inspector"],
                name="file_inspector",
            ),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(
                condition=models.Q(("inspected__isnull", False)),
                fields=["inspected"],
                name="file_inspected",
            ),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(
                condition=models.Q(("is_judged", True)), fields=["is_judged"], name="file_is_judged"
            ),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(
                condition=models.Q(("secret_kinds__isnull", False)),
                fields=["id"],
                name="file_secret_kinds",
            ),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(
                condition=models.Q(("content_labels__isnull", False)),
                fields=["id"],
                name="file_content_labels",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("own_labels__isnull", False)),
                fields=["id"],
                name="observation_own_labels",
            ),
        ),
        migrations.AddField(
            model_name="inspectiondetail",
            name="file",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="search.file"
            ),
        ),
        migrations.AddField(
            model_name="inspectiondetail",
            name="observation",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="search.observation"
            ),
        ),
        migrations.AddField(
            model_name="evidenceitem",
            name="inspection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evidence",
                to="search.inspectiondetail",
            ),
        ),
        migrations.AddField(
            model_name="archivemember",
            name="inspection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="members",
                to="search.inspectiondetail",
            ),
        ),
    ]
