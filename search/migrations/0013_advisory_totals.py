from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0012_components"),
    ]

    operations = [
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
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("ecosystem", "is_sample"), name="one_advisory_total"
                    )
                ],
            },
        ),
    ]
