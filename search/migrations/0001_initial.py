import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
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
                ("ids", models.JSONField(help_text="From the part of `Touched` that it follows.")),
            ],
        ),
        migrations.CreateModel(
            name="Directory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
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
            name="Host",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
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
                ("ip_key", models.BinaryField(db_index=True, null=True)),
                ("organization_folded", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="MediaType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="Name",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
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
                (
                    "is_listed",
                    models.BooleanField(help_text="A channel's own metadata describes it."),
                ),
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
                (
                    "package_file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="members",
                        to="search.packagefile",
                    ),
                ),
            ],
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
                ("is_sample", models.BooleanField(verbose_name="sample")),
                ("query_string", models.TextField()),
                ("standing", models.SmallIntegerField(db_default=0)),
                (
                    "directory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, to="search.directory"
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
                        null=True, on_delete=django.db.models.deletion.DO_NOTHING, to="search.file"
                    ),
                ),
                (
                    "host",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.host",
                    ),
                ),
                (
                    "media_type",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="search.mediatype",
                    ),
                ),
                (
                    "name",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, to="search.name"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["host", "directory", "name"], name="observation_url"),
                    models.Index(fields=["first_seen", "id"], name="observation_first_seen"),
                    models.Index(fields=["last_seen", "id"], name="observation_last_seen"),
                    models.Index(fields=["modified", "id"], name="observation_modified"),
                    models.Index(fields=["size", "id"], name="observation_size"),
                    models.Index(
                        condition=models.Q(("expected__isnull", False)),
                        fields=["expected"],
                        name="observation_expected",
                    ),
                    models.Index(
                        condition=models.Q(("own_sha1__isnull", False)),
                        fields=["own_sha1"],
                        name="observation_own_sha1",
                    ),
                    models.Index(
                        condition=models.Q(("own_md5__isnull", False)),
                        fields=["own_md5"],
                        name="observation_own_md5",
                    ),
                    models.Index(
                        condition=models.Q(("is_sample", True)),
                        fields=["host"],
                        name="observation_sample",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="packagefile",
            constraint=models.UniqueConstraint(
                fields=("package", "name"), name="package_file_name"
            ),
        ),
    ]
