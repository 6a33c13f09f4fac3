"""API serializers for the package catalogue."""

from django.urls import reverse
from rest_framework import serializers

from search.models import Package, PackageFile, PackageMember
from search.packages import filtersets
from search.web.api.serializers import SecondsField


class PackageSerializer(serializers.ModelSerializer[Package]):
    is_npm = serializers.BooleanField()
    latest_version = serializers.CharField()
    file_count = serializers.IntegerField()
    files_url = serializers.SerializerMethodField()

    class Meta:
        model = Package
        fields = [
            "channel",
            "name",
            "summary",
            "latest_version",
            "file_count",
            "files_url",
            "is_npm",
        ]

    def get_files_url(self, package: Package) -> str:
        path = reverse("api-package-files", args=[package.channel, package.slug])
        return str(self.context["request"].build_absolute_uri(path))


class PackageFileSerializer(serializers.ModelSerializer[PackageFile]):
    labels = serializers.ListField(source="label_list", child=serializers.CharField())
    updated = SecondsField(allow_null=True)
    sha256 = serializers.CharField(source="hashes.sha256", allow_null=True)
    md5 = serializers.CharField(source="hashes.md5", allow_null=True)
    download_url = serializers.SerializerMethodField()
    contents_url = serializers.SerializerMethodField()

    class Meta:
        model = PackageFile
        fields = [
            *filtersets.SORT_COLUMNS,
            "build",
            "sha256",
            "md5",
            "download_url",
            "contents_url",
        ]

    def get_download_url(self, file: PackageFile) -> str | None:
        return file.url or None

    def get_contents_url(self, file: PackageFile) -> str | None:
        path = reverse("api-package-file", args=[file.package.channel, file.package.slug, file.pk])
        return self.context["request"].build_absolute_uri(path) if file.has_contents else None


class MemberSerializer(serializers.ModelSerializer[PackageMember]):
    sha256 = serializers.CharField(source="sha256_hex", allow_null=True)

    class Meta:
        model = PackageMember
        fields = ["path", "sha256", "size", "is_rewritten"]
