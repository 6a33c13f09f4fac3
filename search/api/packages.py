"""The catalogue."""

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from search.api.listing import Listing, SecondsField
from search.models import Member, Package, PackageFile
from search.packages import browsing


class PackageSerializer(serializers.ModelSerializer[Package]):
    latest_version = serializers.CharField()
    file_count = serializers.IntegerField()
    files_url = serializers.SerializerMethodField()

    class Meta:
        model = Package
        fields = ["channel", "name", "summary", "latest_version", "file_count", "files_url"]

    def get_files_url(self, package: Package) -> str:
        path = reverse("api-package-files", args=[package.channel, package.name])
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
        fields = [*browsing.SORT_COLUMNS, "build", "sha256", "md5", "download_url", "contents_url"]

    def get_download_url(self, file: PackageFile) -> str | None:
        return file.url or None

    def get_contents_url(self, file: PackageFile) -> str | None:
        path = reverse("api-package-file", args=[file.package.channel, file.package.name, file.pk])
        return self.context["request"].build_absolute_uri(path) if file.has_contents else None


class MemberSerializer(serializers.ModelSerializer[Member]):
    sha256 = serializers.CharField(source="sha256_hex", allow_null=True)

    class Meta:
        model = Member
        fields = ["path", "sha256", "size", "is_rewritten"]


class _Listing(Listing):
    def package(self) -> Package:
        if package := browsing.find_package(self.kwargs["channel"], self.kwargs["name"]):
            return package
        raise Http404("The catalogue has no such package.")


@extend_schema_view(get=extend_schema(operation_id="list_packages", tags=["packages"]))
class Packages(_Listing):
    """List or search the catalogue."""

    queryset = browsing.packages()
    serializer_class = PackageSerializer
    filterset_class = browsing.PackageFilters


@extend_schema_view(get=extend_schema(operation_id="list_package_files", tags=["packages"]))
class PackageFiles(_Listing):
    """The archives of one package, newest first."""

    queryset = PackageFile.objects.none()
    serializer_class = PackageFileSerializer
    filterset_class = browsing.FileFilters

    def get_queryset(self) -> QuerySet[PackageFile]:
        return browsing.files_of(self.package())


@extend_schema_view(get=extend_schema(operation_id="list_package_contents", tags=["packages"]))
class Members(_Listing):
    """The files that one archive ships."""

    queryset = Member.objects.none()
    serializer_class = MemberSerializer
    filterset_class = browsing.MemberFilters

    def get_queryset(self) -> QuerySet[Member]:
        files = browsing.files_of(self.package())
        return get_object_or_404(files, pk=self.kwargs["file_id"]).members.all()
