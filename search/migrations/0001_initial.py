import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import search.models.alerts
import search.values.times


class Migration(migrations.Migration):
    initial = True

    dependencies = [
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
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("follower", models.CharField(db_index=True, max_length=30)),
                ("ids", models.JSONField(help_text="Of the hosts whose files changed.")),
            ],
        ),
        migrations.CreateModel(
            name="ClusterIndex",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "alias",
                    models.CharField(
                        help_text="What searches ask. One for a database.", max_length=100
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("building", "Building"),
                            ("live", "Live"),
                            ("retired", "retired, and yet to be deleted"),
                        ],
                        max_length=10,
                    ),
                ),
                ("shards", models.IntegerField()),
                ("replicas", models.IntegerField()),
                (
                    "version",
                    models.BigIntegerField(
                        default=1,
                        help_text="Each write raises it, so that a stale copy of a row cannot win.",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Digest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.BigIntegerField(default=search.values.times.now)),
                ("total", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Directory",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("key", models.BigIntegerField(db_index=True)),
                (
                    "text",
                    models.TextField(
                        help_text="Decoded and in normal form, to search with exact case."
                    ),
                ),
                ("folded", models.TextField(help_text="To search in any letter case.")),
                (
                    "original",
                    models.BinaryField(
                        help_text="The bytes, where `text` does not give them.", null=True
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.BinaryField(null=True, unique=True)),
                ("sha1", models.BinaryField(db_index=True, null=True)),
                ("md5", models.BinaryField(db_index=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="HashList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(help_text="What list: takes.", unique=True)),
                ("description", models.CharField(blank=True, max_length=200)),
                (
                    "is_malicious",
                    models.BooleanField(
                        default=False,
                        help_text="Its files answer to infected:true.",
                        verbose_name="malicious",
                    ),
                ),
                ("is_sample", models.BooleanField(default=False, verbose_name="sample")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=253, unique=True)),
                ("ip", models.CharField(max_length=45, null=True, verbose_name="address")),
                (
                    "country_code",
                    models.CharField(
                        db_index=True, max_length=2, null=True, verbose_name="country"
                    ),
                ),
                ("asn", models.BigIntegerField(db_index=True, null=True, verbose_name="AS number")),
                ("organization", models.TextField(null=True, verbose_name="network owner")),
                (
                    "curated",
                    models.JSONField(default=dict, help_text="Fact to value, as a curator set it."),
                ),
                (
                    "reported",
                    models.JSONField(
                        default=dict,
                        help_text="Fact to [value, time], from the newest record that gave it.",
                    ),
                ),
                ("text", models.TextField(help_text="The name with its punycode decoded.")),
                ("folded", models.TextField()),
                (
                    "reversed_name",
                    models.BinaryField(db_index=True, help_text="Subdomains sort together by it."),
                ),
                ("ip_key", models.BinaryField(db_index=True, null=True)),
                ("organization_folded", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="MediaType",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("sha256", models.BinaryField(db_index=True, null=True)),
                ("size", models.BigIntegerField(null=True)),
                ("is_rewritten", models.BooleanField(help_text="Installers may change it.")),
            ],
        ),
        migrations.CreateModel(
            name="Name",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("key", models.BigIntegerField(db_index=True)),
                (
                    "text",
                    models.TextField(
                        help_text="Decoded and in normal form, to search with exact case."
                    ),
                ),
                ("folded", models.TextField(help_text="To search in any letter case.")),
                (
                    "original",
                    models.BinaryField(
                        help_text="The bytes, where `text` does not give them.", null=True
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.SlugField(
                        help_text="What exposure: takes, such as private-key.", unique=True
                    ),
                ),
                ("title", models.CharField(max_length=100)),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(1, "low"), (2, "medium"), (3, "high"), (4, "critical")]
                    ),
                ),
                (
                    "query",
                    models.TextField(
                        help_text="The files that it raises. known:false spares stock files."
                    ),
                ),
                ("reason", models.TextField(help_text="Why it matters, for the file's owner.")),
                ("fix", models.TextField(help_text="What the owner should do.")),
                ("is_enabled", models.BooleanField(default=True, verbose_name="enabled")),
            ],
            options={
                "verbose_name": "exposure rule",
                "ordering": ["-severity", "name"],
            },
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField(verbose_name="URL")),
                ("host_name", models.CharField(db_index=True, max_length=253)),
                (
                    "server",
                    models.CharField(
                        blank=True, help_text="As its Server header put it.", max_length=200
                    ),
                ),
                ("started", models.BigIntegerField()),
                ("updated", models.BigIntegerField(help_text="Its last sign of life, or its end.")),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("complete", "Complete"),
                            ("incomplete", "Incomplete"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        db_index=True,
                        default="running",
                        max_length=20,
                    ),
                ),
                (
                    "could_not_look",
                    models.BooleanField(default=True, help_text="Finding nothing proves nothing."),
                ),
                ("summary", models.TextField(blank=True)),
                ("counts", models.JSONField(default=dict)),
                ("problems", models.JSONField(default=list, help_text="The first of them.")),
                (
                    "hidden_problems",
                    models.JSONField(default=list, help_text="They name a suppressed URL."),
                ),
                ("problem_count", models.BigIntegerField(default=0)),
            ],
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
        migrations.CreateModel(
            name="ClusterTask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("observations", "Observations"),
                            ("deleted", "deleted observations"),
                            ("hosts", "all observations of hosts"),
                            ("copy", "a range of observations, for an index that is being built"),
                        ],
                        db_index=True,
                        max_length=20,
                    ),
                ),
                (
                    "ids",
                    models.JSONField(
                        help_text="For a range, its first id and the one after its last."
                    ),
                ),
                ("size", models.IntegerField(help_text="How many ids it stands for.")),
                (
                    "changed",
                    models.BigIntegerField(
                        db_index=True, default=search.values.times.now, null=True
                    ),
                ),
                ("lease_holder", models.CharField(blank=True, max_length=32)),
                ("lease_until", models.BigIntegerField(default=0)),
                (
                    "index",
                    models.ForeignKey(
                        help_text="For a range.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.clusterindex",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[("email", "Email"), ("webhook", "Webhook")], max_length=10
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                (
                    "due",
                    models.BigIntegerField(
                        db_index=True, help_text="None once it has arrived.", null=True
                    ),
                ),
                ("leased_until", models.BigIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                (
                    "digest",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="search.digest",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HostSummary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("made", models.BigIntegerField(default=search.values.times.now)),
                (
                    "directories",
                    models.TextField(help_text="As JSON, which is parsed faster outside Django."),
                ),
                (
                    "host",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="search.host"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host_name", models.CharField(db_index=True, max_length=253, null=True)),
                ("digest", models.BinaryField(db_index=True, null=True)),
                (
                    "tag",
                    models.CharField(blank=True, db_index=True, help_text="Folded.", max_length=50),
                ),
                ("text", models.TextField(blank=True)),
                ("created", models.BigIntegerField(default=search.values.times.now)),
                ("is_sample", models.BooleanField(default=False, verbose_name="sample")),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("own_sha1", models.BinaryField(null=True)),
                ("own_md5", models.BinaryField(null=True)),
                ("first_seen", models.BigIntegerField()),
                ("last_seen", models.BigIntegerField()),
                ("modified", models.BigIntegerField(null=True)),
                ("size", models.BigIntegerField(null=True)),
                ("port", models.IntegerField()),
                (
                    "status",
                    models.SmallIntegerField(
                        choices=[(0, "present"), (1, "gone"), (2, "replaced")]
                    ),
                ),
                ("is_https", models.BooleanField()),
                ("size_is_exact", models.BooleanField()),
                ("modified_is_exact", models.BooleanField()),
                ("media_type_is_detected", models.BooleanField()),
                (
                    "is_measured",
                    models.BooleanField(
                        help_text="It was hashed here while it had this `modified`."
                    ),
                ),
                (
                    "is_unlisted",
                    models.BooleanField(
                        help_text="It answers, but is no longer listed.", verbose_name="unlisted"
                    ),
                ),
                (
                    "listing_key",
                    models.BigIntegerField(
                        help_text="Set once a crawl has listed it: a key of how that crawl started.",
                        null=True,
                    ),
                ),
                ("is_sample", models.BooleanField(verbose_name="sample")),
                ("query_string", models.TextField()),
                (
                    "extension",
                    models.TextField(
                        help_text="A copy from the name, to search and count.", null=True
                    ),
                ),
                ("standing", models.SmallIntegerField(db_default=0)),
                (
                    "directory",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.directory",
                    ),
                ),
                (
                    "expected",
                    models.ForeignKey(
                        db_index=False,
                        help_text="What an altered file was.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.member",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.file",
                    ),
                ),
                (
                    "host",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.host",
                    ),
                ),
                (
                    "media_type",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.mediatype",
                    ),
                ),
                (
                    "name",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.name",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("fixed", "fixed"),
                            ("reachable", "still reachable"),
                            ("not_checked", "not checked"),
                        ],
                        max_length=20,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("checked", models.BigIntegerField(default=search.values.times.now)),
                (
                    "observation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="last_check",
                        to="search.observation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Package",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(max_length=200)),
                ("name", models.CharField(max_length=200)),
                (
                    "key",
                    models.CharField(
                        db_index=True, help_text="The same for any spelling.", max_length=200
                    ),
                ),
                ("summary", models.TextField(blank=True)),
                ("is_sample", models.BooleanField(default=False, verbose_name="sample")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("channel", "name"), name="package_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="PackageFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="For conda, with its platform's folder.", max_length=500
                    ),
                ),
                ("type", models.CharField(max_length=30)),
                ("version", models.CharField(max_length=100)),
                ("version_key", models.BinaryField()),
                ("build", models.CharField(blank=True, max_length=200)),
                ("platform", models.CharField(blank=True, max_length=200)),
                ("labels", models.TextField(blank=True, help_text="Separated by commas.")),
                (
                    "updated",
                    models.BigIntegerField(
                        help_text="When it was uploaded, or else built.", null=True
                    ),
                ),
                ("size", models.BigIntegerField(null=True)),
                ("downloads", models.BigIntegerField(blank=True, null=True)),
                ("sha256", models.BinaryField(null=True)),
                ("md5", models.BinaryField(null=True)),
                ("url", models.TextField(blank=True, verbose_name="download URL")),
                ("has_contents", models.BooleanField()),
                (
                    "is_python",
                    models.BooleanField(help_text="It installs into a site-packages folder."),
                ),
                (
                    "dist_info",
                    models.CharField(
                        blank=True, help_text="Its metadata folder there.", max_length=500
                    ),
                ),
                (
                    "package",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="files",
                        to="search.package",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="member",
            name="package_file",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="members",
                to="search.packagefile",
            ),
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "root",
                    models.TextField(help_text="The URL of the folder that it is installed in."),
                ),
                ("versions", models.JSONField(help_text="All that fit as well, in order.")),
                (
                    "is_identified",
                    models.BooleanField(help_text="Its own metadata says that it is this build."),
                ),
                (
                    "total",
                    models.IntegerField(
                        help_text="Shipped files that are neither empty nor rewritten."
                    ),
                ),
                ("matching", models.IntegerField()),
                ("differing", models.IntegerField()),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="installations",
                        to="search.host",
                    ),
                ),
                (
                    "package_file",
                    models.ForeignKey(
                        help_text="The best fit.",
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.packagefile",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Acceptance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.BigIntegerField(default=search.values.times.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "observation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="search.observation"
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.rule",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedSearch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "parameters",
                    models.TextField(blank=True, help_text="The query and filters, as in a URL."),
                ),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("webhook_url", models.TextField(blank=True, verbose_name="webhook URL")),
                (
                    "webhook_secret",
                    models.CharField(default=search.models.alerts.new_secret, max_length=64),
                ),
                ("checked", models.BigIntegerField(default=search.values.times.now)),
                (
                    "version",
                    models.BigIntegerField(
                        default=0, help_text="Lets just one worker record a check."
                    ),
                ),
                (
                    "problem",
                    models.TextField(blank=True, help_text="Why the last check failed, if it did."),
                ),
                (
                    "user",
                    models.ForeignKey(
                        help_text="None for the demo's.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "saved searches",
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="Match",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "is_current",
                    models.BooleanField(help_text="Once it stops matching, it can be news again."),
                ),
                (
                    "digest",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="matches",
                        to="search.digest",
                    ),
                ),
                (
                    "observation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="search.observation"
                    ),
                ),
                (
                    "saved_search",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="matches",
                        to="search.savedsearch",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="digest",
            name="saved_search",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="digests",
                to="search.savedsearch",
            ),
        ),
        migrations.CreateModel(
            name="Difference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[(1, "Added"), (2, "Changed"), (3, "Gone"), (4, "Unlisted")]
                    ),
                ),
                (
                    "observation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="search.observation"
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="differences",
                        to="search.scan",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField(verbose_name="URL")),
                (
                    "owner",
                    models.CharField(
                        help_text="Who answers for it. owner: searches this.", max_length=200
                    ),
                ),
                (
                    "authorised_by",
                    models.CharField(help_text="Who allowed the scans.", max_length=200),
                ),
                (
                    "authorised_until",
                    models.DateField(help_text="The last day (UTC) on which it may be scanned."),
                ),
                (
                    "interval_hours",
                    models.PositiveIntegerField(
                        default=24,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(87600),
                        ],
                        verbose_name="hours between scans",
                    ),
                ),
                (
                    "rehash_interval_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=30,
                        help_text="An edit can keep size and time, so now and then every file is read. Blank for never.",
                        null=True,
                        validators=[django.core.validators.MaxValueValidator(3650)],
                        verbose_name="days between rehashes",
                    ),
                ),
                (
                    "exclusions",
                    models.TextField(
                        blank=True,
                        help_text="One a line: a name such as *.iso, or a path such as logs/old.",
                    ),
                ),
                ("hashes", models.BooleanField(default=True, verbose_name="hash files")),
                ("obeys_robots", models.BooleanField(default=True, verbose_name="obey robots.txt")),
                (
                    "connections",
                    models.PositiveSmallIntegerField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(64),
                        ],
                    ),
                ),
                (
                    "rate",
                    models.FloatField(
                        blank=True,
                        help_text="Blank for no limit.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0.01)],
                        verbose_name="requests a second",
                    ),
                ),
                (
                    "max_depth",
                    models.PositiveBigIntegerField(
                        blank=True,
                        help_text="0 reads the start page only.",
                        null=True,
                        verbose_name="most levels",
                    ),
                ),
                (
                    "max_files",
                    models.PositiveBigIntegerField(
                        blank=True,
                        help_text="Blank for no limit.",
                        null=True,
                        verbose_name="most files",
                    ),
                ),
                (
                    "max_megabytes",
                    models.PositiveBigIntegerField(
                        blank=True,
                        help_text="Blank for no limit.",
                        null=True,
                        verbose_name="most megabytes",
                    ),
                ),
                (
                    "max_minutes",
                    models.PositiveBigIntegerField(
                        blank=True,
                        help_text="Blank for no limit.",
                        null=True,
                        verbose_name="most minutes",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        blank=True, help_text="For basic authentication.", max_length=200
                    ),
                ),
                (
                    "password_variable",
                    models.CharField(
                        blank=True,
                        help_text="The worker's environment variable that holds the password. Its name must start with FILESEARCH_PASSWORD_. The password itself is never stored.",
                        max_length=200,
                    ),
                ),
                (
                    "ca_certificate",
                    models.TextField(
                        blank=True,
                        help_text="PEM, for a private CA.",
                        verbose_name="CA certificate",
                    ),
                ),
                (
                    "verifies_tls",
                    models.BooleanField(default=True, verbose_name="verify certificates"),
                ),
                (
                    "is_requested",
                    models.BooleanField(default=False, help_text="Someone asked for a scan now."),
                ),
                (
                    "scanned_at",
                    models.DateTimeField(
                        help_text="When the last finished scan started.", null=True
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("rehashed_at", models.DateTimeField(null=True)),
                ("lease_holder", models.CharField(blank=True, max_length=100)),
                (
                    "lease_until",
                    models.DateTimeField(help_text="By the database's clock.", null=True),
                ),
                (
                    "is_sample",
                    models.BooleanField(
                        default=False, help_text="The demo's. Never scanned.", verbose_name="sample"
                    ),
                ),
                (
                    "key",
                    models.BigIntegerField(
                        help_text="Of the URL, which can outgrow an index.", unique=True
                    ),
                ),
                ("host_name", models.CharField(db_index=True, max_length=253)),
                (
                    "port",
                    models.IntegerField(help_text="None for the scheme's default.", null=True),
                ),
                ("directory", models.TextField()),
                ("owner_folded", models.TextField()),
                (
                    "last_scan",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="search.scan",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="scan",
            name="target",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="scans",
                to="search.target",
            ),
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
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "summary",
                    models.TextField(default="Not finished. Uploading the file again is safe."),
                ),
                ("report", models.TextField(blank=True)),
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
            name="ListedHash",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BinaryField(db_index=True)),
                (
                    "hash_list",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hashes",
                        to="search.hashlist",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("hash_list", "digest"), name="listed_once")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                fields=["directory", "host", "name", "status"], name="observation_directory"
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                fields=["name", "status", "host", "directory", "id"],
                name="observation_name",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                fields=["size", "id", "status", "extension"], name="observation_size"
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                fields=["host", "status", "first_seen", "id"], name="observation_host"
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["first_seen", "id"], name="observation_first_seen"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["last_seen", "id"], name="observation_last_seen"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                fields=["modified", "id", "status", "extension"], name="observation_modified"
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["file", "status"], name="observation_file"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["media_type", "status"], name="observation_media_type"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                fields=["extension", "status", "host"], name="observation_extension"
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(models.Q(("status", 0), _negated=True)),
                fields=["status"],
                name="observation_status",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(
                    models.Q(("port", 80), _negated=True), models.Q(("port", 443), _negated=True)
                ),
                fields=["port", "status"],
                name="observation_port",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(models.Q(("standing", 0), _negated=True)),
                fields=["standing", "status"],
                name="observation_standing",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("expected__isnull", False)),
                fields=["expected"],
                name="observation_expected",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("own_sha1__isnull", False)),
                fields=["own_sha1"],
                name="observation_own_sha1",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("own_md5__isnull", False)),
                fields=["own_md5"],
                name="observation_own_md5",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("is_unlisted", True)),
                fields=["is_unlisted"],
                name="observation_is_unlisted",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("is_sample", True)), fields=["host"], name="observation_sample"
            ),
        ),
        migrations.AddConstraint(
            model_name="packagefile",
            constraint=models.UniqueConstraint(
                fields=("package", "name"), name="package_file_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="acceptance",
            constraint=models.UniqueConstraint(fields=("rule", "observation"), name="finding"),
        ),
        migrations.AddIndex(
            model_name="difference",
            index=models.Index(fields=["scan", "kind", "id"], name="difference_of_scan"),
        ),
    ]
