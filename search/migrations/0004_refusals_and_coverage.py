"""Refusals, the paths that a target names, and what scans remember."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0003_exposure_rules"),
    ]

    operations = [
        migrations.CreateModel(
            name="ListedDirectory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.BigIntegerField(
                        help_text="Of its server, listing key and path.", unique=True
                    ),
                ),
                ("host_name", models.CharField(db_index=True, max_length=253)),
                ("url", models.TextField()),
                (
                    "path",
                    models.TextField(
                        help_text="Percent-encoded. Behind a script, the names that led to it stand for a path."
                    ),
                ),
                (
                    "listing_key",
                    models.BigIntegerField(help_text="A key of how that crawl started."),
                ),
                ("last_listed", models.BigIntegerField()),
                (
                    "was_read",
                    models.BooleanField(
                        default=True, help_text="Otherwise it has only been linked."
                    ),
                ),
                ("missing_since", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="ScannedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start_key", models.BigIntegerField(help_text="Of the start URL.")),
                (
                    "state",
                    models.SmallIntegerField(
                        choices=[(1, "Listed"), (2, "Unlisted"), (3, "Refused")]
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="observation",
            name="hash_is_unsure",
            field=models.BooleanField(
                help_text="Its hash is a web archive's, and may be of compressed bytes.", null=True
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="refusal",
            field=models.SmallIntegerField(
                help_text="How its own URL last refused it, if it did.", null=True
            ),
        ),
        migrations.AddField(
            model_name="target",
            name="also_paths",
            field=models.TextField(
                blank=True,
                help_text="Up to 100 exact paths under the URL, one a line, such as .env or backup/db.sql. Every scan asks for them, whether or not a listing names them.",
                verbose_name="also ask for",
            ),
        ),
        migrations.AddField(
            model_name="target",
            name="exposed_files",
            field=models.BigIntegerField(
                default=0,
                help_text="Files under it that are served. It follows the index between scans.",
            ),
        ),
        migrations.AlterField(
            model_name="difference",
            name="kind",
            field=models.SmallIntegerField(
                choices=[(1, "Added"), (2, "Changed"), (3, "Gone"), (4, "Unlisted"), (5, "Refused")]
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("refusal__isnull", False)),
                fields=["refusal"],
                name="observation_refusal",
            ),
        ),
        migrations.AddField(
            model_name="scannedfile",
            name="observation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="search.observation"
            ),
        ),
        migrations.AddField(
            model_name="scannedfile",
            name="target",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="scanned_files",
                to="search.target",
            ),
        ),
    ]
