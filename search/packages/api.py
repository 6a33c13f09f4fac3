"""API views for the package catalogue."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view

from search.models import PackageFile, PackageMember
from search.packages import filtersets
from search.packages.serializers import MemberSerializer, PackageFileSerializer, PackageSerializer
from search.web.api.pagination import PagedListView


@extend_schema_view(get=extend_schema(operation_id="list_packages", tags=["packages"]))
class Packages(PagedListView):
    """List or search the catalogue."""

    queryset = filtersets.packages()
    serializer_class = PackageSerializer
    filterset_class = filtersets.PackageFilters


@extend_schema_view(get=extend_schema(operation_id="list_package_files", tags=["packages"]))
class PackageFiles(PagedListView):
    """The archives of one package, newest first."""

    queryset = PackageFile.objects.none()
    serializer_class = PackageFileSerializer
    filterset_class = filtersets.FileFilters

    def get_queryset(self) -> QuerySet[PackageFile]:
        return filtersets.files_of(filtersets.get_package_or_404(**self.kwargs))


@extend_schema_view(get=extend_schema(operation_id="list_package_contents", tags=["packages"]))
class Members(PagedListView):
    """The files that one archive ships."""

    queryset = PackageMember.objects.none()
    serializer_class = MemberSerializer
    filterset_class = filtersets.MemberFilters

    def get_queryset(self) -> QuerySet[PackageMember]:
        package = filtersets.get_package_or_404(self.kwargs["channel"], self.kwargs["name"])
        return get_object_or_404(
            filtersets.files_of(package), pk=self.kwargs["file_id"]
        ).members.all()
