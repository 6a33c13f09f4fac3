"""The catalogue of packages, and the installations of them that were found on hosts."""

from urllib.parse import unquote

from django.db import models
from django.urls import reverse

from search.models.host import Host
from search.values.versions import NPM


class Package(models.Model):
    """One package name in one channel, such as numpy in conda-forge."""

    channel = models.CharField(max_length=200)
    ecosystem = models.CharField(
        max_length=20,
        blank=True,
        db_default="",
        default="",
        help_text="npm, or blank for Python and conda, which share their names.",
    )
    name = models.CharField(max_length=200)
    key = models.CharField(max_length=200, db_index=True, help_text="The normalised name.")
    summary = models.TextField(blank=True)
    is_sample = models.BooleanField("sample", default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["channel", "name", "ecosystem"], name="package_name")
        ]

    def __str__(self) -> str:
        return f"{self.channel}/{self.search_name}"

    def get_absolute_url(self) -> str:
        return reverse("package-files", args=[self.channel, self.slug])

    @property
    def is_npm(self) -> bool:
        return self.ecosystem == NPM

    @property
    def search_name(self) -> str:
        """Its name for `package:`."""
        return f"{self.ecosystem}:{self.name}" if self.ecosystem else self.name

    @property
    def slug(self) -> str:
        """Its name in an address, such as `numpy` or `npm:@types+node`."""
        return self.search_name.replace("/", "+")


class PackageFile(models.Model):
    """One archive, which is one build of one version. Its members are known once it is read."""

    package = models.ForeignKey(Package, models.DO_NOTHING, related_name="files", db_index=False)
    name = models.CharField(
        max_length=500, help_text="For conda, this starts with the platform's folder."
    )
    type = models.CharField(max_length=30)
    version = models.CharField(max_length=100)
    version_key = models.BinaryField()
    build = models.CharField(max_length=200, blank=True)
    platform = models.CharField(max_length=200, blank=True)
    labels = models.TextField(blank=True, help_text="Separated by commas.")
    updated = models.BigIntegerField(null=True, help_text="When it was uploaded, or else built.")
    size = models.BigIntegerField(null=True)
    downloads = models.BigIntegerField(null=True, blank=True)
    sha256 = models.BinaryField(null=True)
    md5 = models.BinaryField(null=True)
    url = models.TextField("download URL", blank=True)

    has_contents = models.BooleanField()
    is_python = models.BooleanField(help_text="It installs into a site-packages folder.")
    dist_info = models.CharField(
        max_length=500, blank=True, help_text="Its metadata folder in site-packages."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["package", "name"], name="package_file_name")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("package-file", args=[self.package.channel, self.package.slug, self.pk])

    @property
    def label_list(self) -> list[str]:
        return self.labels.split(",") if self.labels else []

    @property
    def hashes(self) -> dict[str, str | None]:
        digests = {"sha256": self.sha256, "md5": self.md5}
        return {kind: digest.hex() if digest else None for kind, digest in digests.items()}


class PackageMember(models.Model):
    """One file that an archive ships, as its manifest lists it."""

    package_file = models.ForeignKey(PackageFile, models.DO_NOTHING, related_name="members")
    path = models.TextField()
    sha256 = models.BinaryField(null=True, db_index=True)
    size = models.BigIntegerField(null=True)
    is_rewritten = models.BooleanField(help_text="Installers may change it.")

    class Meta:
        db_table = "search_member"

    def __str__(self) -> str:
        return self.path

    @property
    def sha256_hex(self) -> str | None:
        return self.sha256.hex() if self.sha256 else None


class Installation(models.Model):
    """One package found installed in one folder of a host. See `search.packages.attribution`."""

    host = models.ForeignKey(Host, models.CASCADE, related_name="installations")
    root = models.TextField(help_text="The URL of the folder that it is installed in.")
    package_file = models.ForeignKey(
        PackageFile, models.DO_NOTHING, help_text="The build that matches best."
    )
    versions = models.JSONField(help_text="Every version that matches equally well, in order.")
    is_identified = models.BooleanField(help_text="The installed metadata identifies this build.")
    total = models.IntegerField(
        help_text="How many files it ships, apart from empty ones and those that installers change."
    )
    matching = models.IntegerField()
    differing = models.IntegerField()
    witness_id = models.BigIntegerField(
        null=True,
        help_text="If its version is certain, the observation of its manifest or of another file.",
    )

    def __str__(self) -> str:
        return f"{self.package_file} in {self.root}"

    @property
    def unseen(self) -> int:
        return max(0, self.total - self.matching - self.differing)

    @property
    def shared_root(self) -> str:
        """The root, or the outermost node_modules, since each npm package has a root of its own."""
        above, folder, _ = self.root.partition("/node_modules/")
        return above + folder if self.package_file.type == NPM else self.root

    @property
    def subfolder(self) -> str:
        """Its folder under the shared root, where its name does not tell that."""
        folder = unquote(self.root.removeprefix(self.shared_root)).removesuffix("/")
        return "" if folder == self.package_file.package.name else folder
