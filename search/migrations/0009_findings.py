"""Store findings and owners. Acceptances and checks become parts of findings.

Finding out which files the rules match needs the search code, so that is left in a job, which
`search.findings.upgrade` runs as soon as all migrations have been applied.
"""

from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import search.values.times
from search.values.text import fold

ABOUT_CREDENTIALS = ("private-key", "credentials", "password-store", "cloud-config")


def carry_over(apps: Any, schema_editor: Any) -> None:
    def rows(name: str, app: str = "search") -> Any:
        return apps.get_model(app, name).objects

    for target in rows("Target").exclude(owner="").order_by("id"):
        owner, _ = rows("Owner").get_or_create({"name": target.owner}, key=fold(target.owner))
        rows("Target").filter(pk=target.pk).update(owned_by=owner)

    rows("Rule").filter(name__in=ABOUT_CREDENTIALS).update(is_about_credentials=True)

    if rows("Observation").exists():
        checks = rows("Check").values_list("observation", "result", "detail", "checked")
        accepted = rows("Acceptance").values_list(
            "rule", "observation", "author__username", "created"
        )
        arguments = {"checks": list(checks), "acceptances": list(accepted)}
        rows("Job").create(task="adopt-findings", arguments=arguments)

    # Users and groups keep these permissions, which now belong to findings.
    kept = rows("Permission", "auth").filter(
        content_type__app_label="search", codename__in=["add_acceptance", "add_check"]
    )
    if kept.exists():
        content_types = rows("ContentType", "contenttypes")
        finding, _ = content_types.get_or_create(app_label="search", model="finding")
        kept.update(content_type=finding)
        kept.filter(codename="add_acceptance").update(name="Can decide on findings")
        kept.filter(codename="add_check").update(name="Can check findings again")

    # PostgreSQL does not alter a table while checks of its rows are deferred.
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0008_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Deadline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(1, "low"), (2, "medium"), (3, "high"), (4, "critical")],
                        unique=True,
                    ),
                ),
                (
                    "days",
                    models.PositiveIntegerField(
                        validators=[django.core.validators.MaxValueValidator(3650)],
                        verbose_name="days to fix",
                    ),
                ),
            ],
            options={
                "ordering": ["-severity"],
            },
        ),
        migrations.CreateModel(
            name="Owner",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("key", models.TextField(help_text="The name, case-folded.", unique=True)),
            ],
            options={
                "ordering": ["key"],
            },
        ),
        migrations.AddField(
            model_name="rule",
            name="applied_version",
            field=models.TextField(
                blank=True,
                help_text="The `version` that its findings were last brought in line with.",
            ),
        ),
        migrations.AddField(
            model_name="rule",
            name="former_names",
            field=models.JSONField(default=list, help_text="Searches may still use these."),
        ),
        migrations.AddField(
            model_name="rule",
            name="is_about_credentials",
            field=models.BooleanField(
                default=False,
                help_text="Removing such a file is not enough. What it held must be marked as changed.",
                verbose_name="about credentials",
            ),
        ),
        migrations.AlterField(
            model_name="rule",
            name="query",
            field=models.TextField(
                blank=True,
                help_text="Which files it reports. Add known:false to leave out files that packages ship. Leave it blank for a rule whose findings are only raised by hand.",
            ),
        ),
        migrations.CreateModel(
            name="DecisionPattern",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("query", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[("accepted", "accepted"), ("dismissed", "dismissed")],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField()),
                ("accepted_until", models.DateField(null=True)),
                ("who", models.TextField()),
                ("created", models.BigIntegerField(default=search.values.times.now)),
                (
                    "rule",
                    models.ForeignKey(
                        help_text="None for every rule.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.rule",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rule_name", models.CharField(max_length=50)),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(1, "low"), (2, "medium"), (3, "high"), (4, "critical")]
                    ),
                ),
                (
                    "basis",
                    models.SmallIntegerField(
                        choices=[
                            (0, "it matches the rule"),
                            (1, "it has the content of a file that matched the rule"),
                            (2, "it was raised by hand"),
                            (
                                3,
                                "it replaced a file that matched the rule, and has not been inspected in full",
                            ),
                        ],
                        default=0,
                    ),
                ),
                (
                    "query_key",
                    models.BigIntegerField(
                        default=0, help_text="Of the rule's query, as last matched."
                    ),
                ),
                (
                    "owner_is_assigned",
                    models.BooleanField(default=False, help_text="Or else it is the target's."),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "open"),
                            ("removed", "removed"),
                            ("fixed", "fixed"),
                            ("accepted", "accepted"),
                            ("dismissed", "dismissed"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.TextField(blank=True, help_text="For its state. It never names a URL."),
                ),
                (
                    "is_closed_by_rule",
                    models.BooleanField(
                        default=False,
                        help_text="It is dismissed because its rule was edited, disabled or deleted.",
                    ),
                ),
                (
                    "accepted_until",
                    models.DateField(help_text="The last day (UTC) of its acceptance.", null=True),
                ),
                ("opened", models.BigIntegerField()),
                (
                    "last_opened",
                    models.BigIntegerField(help_text="When it was opened or last reopened."),
                ),
                ("due", models.BigIntegerField()),
                ("state_changed", models.BigIntegerField()),
                (
                    "closed",
                    models.BigIntegerField(
                        help_text="None while it is open or removed.", null=True
                    ),
                ),
                ("reopened", models.IntegerField(default=0)),
                ("credential_changed", models.BigIntegerField(null=True)),
                (
                    "check_result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("fixed", "fixed"),
                            ("reachable", "still reachable"),
                            ("not_checked", "not checked"),
                        ],
                        max_length=20,
                    ),
                ),
                ("check_detail", models.TextField(blank=True)),
                ("checked", models.BigIntegerField(null=True)),
                (
                    "host",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.host",
                    ),
                ),
                (
                    "observation",
                    models.ForeignKey(
                        help_text="The latest one that counted. It gives the URL.",
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.observation",
                    ),
                ),
                (
                    "pattern",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="search.decisionpattern",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        help_text="None once it is deleted.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="search.rule",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        help_text="The closest above it.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="search.target",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="search.owner"
                    ),
                ),
            ],
            options={
                "permissions": [
                    ("add_acceptance", "Can decide on findings"),
                    ("add_check", "Can check findings again"),
                ],
            },
        ),
        migrations.CreateModel(
            name="FindingEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.BigIntegerField(db_index=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("opened", "Opened"),
                            ("reopened", "Reopened"),
                            ("moved", "Moved"),
                            ("checked", "Checked"),
                            ("removed", "Removed"),
                            ("fixed", "Fixed"),
                            ("decided", "Decided"),
                            ("closed", "Closed with its rule"),
                            ("changed", "Credential changed"),
                            ("assigned", "Assigned"),
                            ("commented", "Commented"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "who",
                    models.TextField(blank=True, help_text="Blank if the index itself showed it."),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "before",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("open", "open"),
                            ("removed", "removed"),
                            ("fixed", "fixed"),
                            ("accepted", "accepted"),
                            ("dismissed", "dismissed"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "after",
                    models.CharField(
                        choices=[
                            ("open", "open"),
                            ("removed", "removed"),
                            ("fixed", "fixed"),
                            ("accepted", "accepted"),
                            ("dismissed", "dismissed"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "seconds_open",
                    models.BigIntegerField(help_text="For a fix: since it last opened.", null=True),
                ),
                (
                    "observation_id",
                    models.BigIntegerField(help_text="The finding's at the time. It may be gone."),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="search.finding",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="target",
            name="owned_by",
            field=models.ForeignKey(
                help_text="The row for `owner`.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="targets",
                to="search.owner",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["state", "-severity", "due", "id"], name="finding_to_do"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["rule", "state", "observation"], name="finding_by_state"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["rule", "basis"], name="finding_by_basis"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["state", "accepted_until"], name="finding_lapsing"),
        ),
        migrations.CreateModel(
            name="FindingPeriod",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.IntegerField(help_text="In which it began.")),
                (
                    "until",
                    models.IntegerField(help_text="The month in which it ended, or STILL_CURRENT."),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        help_text="The kind of event that changed the state, if any.",
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "open"),
                            ("removed", "removed"),
                            ("fixed", "fixed"),
                            ("accepted", "accepted"),
                            ("dismissed", "dismissed"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "seconds_open",
                    models.BigIntegerField(help_text="For a fix: since it last opened.", null=True),
                ),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(1, "low"), (2, "medium"), (3, "high"), (4, "critical")]
                    ),
                ),
                ("due", models.BigIntegerField()),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="periods",
                        to="search.finding",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="search.owner",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["owner", "severity", "state", "until", "month", "due", "finding"],
                        name="period_by_owner",
                    ),
                    models.Index(
                        fields=["month", "cause", "state", "until", "owner", "severity", "finding"],
                        name="period_by_month",
                    ),
                ],
            },
        ),
        migrations.RunPython(carry_over),
        migrations.DeleteModel(
            name="Acceptance",
        ),
        migrations.DeleteModel(
            name="Check",
        ),
    ]
