"""Addresses and digests for owners and the estate, chat channels, and daily saved searches."""

from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import search.models.alerts
import search.values.times


def give_each_owner_a_secret(apps: Any, schema_editor: Any) -> None:
    """A new column's default is worked out once, so the existing rows would share it."""
    owners = apps.get_model("search", "Owner").objects.using(schema_editor.connection.alias)
    for pk in list(owners.values_list("pk", flat=True)):
        owners.filter(pk=pk).update(webhook_secret=search.models.alerts.new_secret())


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0009_findings"),
    ]

    operations = [
        migrations.CreateModel(
            name="Estate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("webhook_url", models.TextField(blank=True, verbose_name="webhook URL")),
                (
                    "webhook_secret",
                    models.CharField(default=search.models.alerts.new_secret, max_length=64),
                ),
                (
                    "chat_service",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("slack", "Slack"),
                            ("mattermost", "Mattermost"),
                            ("teams", "Microsoft Teams"),
                        ],
                        max_length=20,
                    ),
                ),
                ("chat_url", models.TextField(blank=True, verbose_name="chat URL")),
                (
                    "hour",
                    models.PositiveSmallIntegerField(
                        default=8,
                        validators=[django.core.validators.MaxValueValidator(23)],
                        verbose_name="hour (UTC)",
                    ),
                ),
                (
                    "stopped_channels",
                    models.JSONField(
                        default=dict,
                        help_text="For each channel whose address was refused for good, the reason.",
                    ),
                ),
                (
                    "schedule",
                    models.CharField(
                        choices=[("daily", "Daily"), ("weekly", "Weekly"), ("off", "Off")],
                        default="weekly",
                        max_length=10,
                    ),
                ),
                (
                    "weekday",
                    models.CharField(
                        choices=[
                            ("monday", "Monday"),
                            ("tuesday", "Tuesday"),
                            ("wednesday", "Wednesday"),
                            ("thursday", "Thursday"),
                            ("friday", "Friday"),
                            ("saturday", "Saturday"),
                            ("sunday", "Sunday"),
                        ],
                        default="monday",
                        help_text="For a weekly digest.",
                        max_length=10,
                    ),
                ),
                (
                    "next_digest",
                    models.BigIntegerField(help_text="None if none is scheduled.", null=True),
                ),
                (
                    "start_event_id",
                    models.BigIntegerField(
                        help_text="The last event before it had an address. Earlier fixes are not news.",
                        null=True,
                    ),
                ),
            ],
            options={
                "verbose_name": "estate digest",
                "verbose_name_plural": "estate digest",
            },
        ),
        migrations.AddField(
            model_name="alertdigest",
            name="held_until",
            field=models.BigIntegerField(
                help_text="A daily digest collects matches until then. None once it is queued.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="owner",
            name="chat_service",
            field=models.CharField(
                blank=True,
                choices=[
                    ("slack", "Slack"),
                    ("mattermost", "Mattermost"),
                    ("teams", "Microsoft Teams"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="owner",
            name="chat_url",
            field=models.TextField(blank=True, verbose_name="chat URL"),
        ),
        migrations.AddField(
            model_name="owner",
            name="email",
            field=models.EmailField(blank=True, max_length=254),
        ),
        migrations.AddField(
            model_name="owner",
            name="hour",
            field=models.PositiveSmallIntegerField(
                default=8,
                validators=[django.core.validators.MaxValueValidator(23)],
                verbose_name="hour (UTC)",
            ),
        ),
        migrations.AddField(
            model_name="owner",
            name="next_digest",
            field=models.BigIntegerField(help_text="None if none is scheduled.", null=True),
        ),
        migrations.AddField(
            model_name="owner",
            name="schedule",
            field=models.CharField(
                choices=[("daily", "Daily"), ("weekly", "Weekly"), ("off", "Off")],
                default="weekly",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="owner",
            name="start_event_id",
            field=models.BigIntegerField(
                help_text="The last event before it had an address. Earlier fixes are not news.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="owner",
            name="stopped_channels",
            field=models.JSONField(
                default=dict,
                help_text="For each channel whose address was refused for good, the reason.",
            ),
        ),
        migrations.AddField(
            model_name="owner",
            name="webhook_secret",
            field=models.CharField(default=search.models.alerts.new_secret, max_length=64),
        ),
        migrations.AddField(
            model_name="owner",
            name="webhook_url",
            field=models.TextField(blank=True, verbose_name="webhook URL"),
        ),
        migrations.AddField(
            model_name="owner",
            name="weekday",
            field=models.CharField(
                choices=[
                    ("monday", "Monday"),
                    ("tuesday", "Tuesday"),
                    ("wednesday", "Wednesday"),
                    ("thursday", "Thursday"),
                    ("friday", "Friday"),
                    ("saturday", "Saturday"),
                    ("sunday", "Sunday"),
                ],
                default="monday",
                help_text="For a weekly digest.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="savedsearch",
            name="chat_service",
            field=models.CharField(
                blank=True,
                choices=[
                    ("slack", "Slack"),
                    ("mattermost", "Mattermost"),
                    ("teams", "Microsoft Teams"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="savedsearch",
            name="chat_url",
            field=models.TextField(blank=True, verbose_name="chat URL"),
        ),
        migrations.AddField(
            model_name="savedsearch",
            name="hour",
            field=models.PositiveSmallIntegerField(
                default=8,
                validators=[django.core.validators.MaxValueValidator(23)],
                verbose_name="hour (UTC)",
            ),
        ),
        migrations.AddField(
            model_name="savedsearch",
            name="schedule",
            field=models.CharField(
                choices=[("immediate", "As soon as files match"), ("daily", "Once a day")],
                default="immediate",
                max_length=10,
                verbose_name="send",
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="channel",
            field=models.CharField(
                choices=[("email", "Email"), ("webhook", "Webhook"), ("chat", "Chat")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="digest",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="deliveries",
                to="search.alertdigest",
            ),
        ),
        migrations.CreateModel(
            name="FindingDigest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.BigIntegerField(default=search.values.times.now)),
                (
                    "sections",
                    models.JSONField(help_text="For each section, the ids of its rows."),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="None for the estate.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.owner",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="delivery",
            name="finding_digest",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="deliveries",
                to="search.findingdigest",
            ),
        ),
        migrations.CreateModel(
            name="DigestWatermark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event_id", models.BigIntegerField()),
                (
                    "finding",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.finding",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="None for the estate.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.owner",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["finding", "owner"], name="watermark_of_finding")],
            },
        ),
        migrations.RunPython(give_each_owner_a_secret, migrations.RunPython.noop),
    ]
