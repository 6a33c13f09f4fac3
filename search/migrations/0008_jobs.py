"""Move all background work to one table of jobs. Work that was waiting is carried over."""

from datetime import UTC, datetime
from typing import Any

import django.db.models.deletion
import django.db.models.functions.datetime
from django.conf import settings
from django.db import migrations, models

import search.values.times
from search.models.names import lookup_key


def carry_over(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("search", "Job").objects
    for event in apps.get_model("search", "OutboxEvent").objects.order_by("id").iterator():
        jobs.create(task=event.follower, arguments={"ids": event.ids}, size=len(event.ids))

    for old in apps.get_model("search", "ClusterTask").objects.order_by("id").iterator():
        if old.kind == "copy":
            jobs.create(task="cluster-copy", arguments={"index": old.index_id, "range": old.ids})
        else:
            task, arguments = f"cluster-{old.kind}", {"ids": old.ids}
            jobs.create(task=task, arguments=arguments, size=old.size, created=old.changed or 0)

    deliveries = apps.get_model("search", "Delivery").objects
    deliveries.filter(due=None).update(state="sent")
    for delivery in deliveries.exclude(due=None).order_by("id").iterator():
        saved = delivery.digest.saved_search
        address = saved.email if delivery.channel == "email" else saved.webhook_url
        jobs.create(
            task=delivery.channel,
            key=str(delivery.pk),
            group=str(lookup_key(address.encode())),
            attempts=delivery.attempts,
            run_after=datetime.fromtimestamp(delivery.due, UTC),
            error=delivery.problem,
        )
    # PostgreSQL does not alter a table while checks of its rows are deferred.
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0007_built_in_rules_and_groups"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task", models.CharField(max_length=40)),
                (
                    "key",
                    models.CharField(
                        help_text="A task has at most one unfinished job for each key.",
                        max_length=253,
                        null=True,
                    ),
                ),
                (
                    "group",
                    models.CharField(
                        blank=True,
                        help_text="A worker runs one job of a group at a time.",
                        max_length=40,
                    ),
                ),
                (
                    "size",
                    models.BigIntegerField(default=1, help_text="How much of a batch it takes up."),
                ),
                ("created", models.BigIntegerField(default=search.values.times.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                (
                    "run_after",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "pauses_group",
                    models.BooleanField(
                        default=False,
                        help_text="No job of its task and group may start before run_after.",
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("worker", models.CharField(blank=True, max_length=100)),
                ("lease_until", models.DateTimeField(null=True)),
                ("finished", models.BigIntegerField(null=True)),
                ("title", models.CharField(blank=True, max_length=300)),
                (
                    "link",
                    models.TextField(
                        blank=True, help_text="The page to go on to when it has finished."
                    ),
                ),
                ("progress", models.CharField(blank=True, max_length=200)),
                ("percent", models.SmallIntegerField(null=True)),
                ("result", models.TextField(blank=True)),
                (
                    "error",
                    models.TextField(
                        blank=True, help_text="Why the last attempt failed, if it did."
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JobInput",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="inputs",
                        to="search.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WorkerHeartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("seen", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="delivery",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("sent", "Sent"),
                    ("refused", "refused, and not tried again"),
                ],
                db_index=True,
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="savedsearch",
            name="stopped_channels",
            field=models.JSONField(
                default=dict,
                help_text="For each channel whose address was refused for good, the reason.",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["task", "created"], name="job_of_task"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "run_after"], name="job_by_state"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ("waiting", "running"))),
                fields=("task", "key"),
                name="one_unfinished_job_a_key",
            ),
        ),
        migrations.RunPython(carry_over),
        migrations.RemoveField(
            model_name="clustertask",
            name="index",
        ),
        migrations.DeleteModel(
            name="OutboxEvent",
        ),
        migrations.RemoveField(
            model_name="delivery",
            name="attempts",
        ),
        migrations.RemoveField(
            model_name="delivery",
            name="due",
        ),
        migrations.RemoveField(
            model_name="delivery",
            name="leased_until",
        ),
        migrations.RemoveField(
            model_name="target",
            name="lease_holder",
        ),
        migrations.RemoveField(
            model_name="target",
            name="lease_until",
        ),
        migrations.DeleteModel(
            name="ClusterTask",
        ),
    ]
