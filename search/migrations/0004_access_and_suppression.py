import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0003_exposure_rules"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Act",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("when", models.DateTimeField(default=django.utils.timezone.now)),
                ("who", models.TextField(help_text="As text, so that it outlasts the account.")),
                ("action", models.CharField(db_index=True, max_length=50)),
                ("subject", models.TextField()),
                (
                    "changes",
                    models.JSONField(default=list, help_text="Each is [field, before, after]."),
                ),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit log entries",
            },
        ),
        migrations.CreateModel(
            name="Suppression",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("target", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("host", "Host"), ("url", "URL"), ("hash", "Hash")], max_length=4
                    ),
                ),
                ("reason", models.TextField()),
                ("author", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "key",
                    models.BigIntegerField(
                        help_text="The same for any spelling of the target.", unique=True
                    ),
                ),
                ("digest", models.BinaryField(db_index=True, null=True)),
                ("host_name", models.CharField(db_index=True, max_length=253, null=True)),
                (
                    "first_subdomain",
                    models.BinaryField(help_text="Of a range of reversed names.", null=True),
                ),
                ("last_subdomain", models.BinaryField(null=True)),
                (
                    "port",
                    models.IntegerField(
                        help_text="None for the default of either scheme.", null=True
                    ),
                ),
                (
                    "directory",
                    models.TextField(
                        blank=True, help_text="With name and query, the URL as a file."
                    ),
                ),
                ("name", models.TextField(blank=True)),
                ("query", models.TextField(blank=True)),
                (
                    "folder",
                    models.TextField(
                        blank=True, help_text="The URL as a directory, unless it has a query."
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="scan",
            name="hidden_problems",
            field=models.JSONField(default=list, help_text="They name a suppressed URL."),
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("read", "Search and look up"),
                            ("full", "Also tag, accept and save"),
                            ("metrics", "Only read the metrics"),
                        ],
                        default="read",
                        max_length=10,
                        verbose_name="may",
                    ),
                ),
                ("digest", models.BinaryField(unique=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used", models.DateField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
    ]
