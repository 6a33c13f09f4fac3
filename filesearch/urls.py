from django.contrib import admin
from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView

from search.api import leakix
from search.api import packages as packages_api
from search.api import search as search_api
from search.api import watch as watch_api
from search.views import health, help, hosts, packages, search, watch

admin.autodiscover()

urlpatterns = [
    path("", search.search_page, name="search"),
    path("p/syntax", help.syntax, name="syntax"),
    path("p/fields", help.fields, name="fields"),
    path("p/api", help.api, name="api"),
    path("host/<name>", hosts.host_page, name="host"),
    path("packages/", packages.package_list, name="packages"),
    path("packages/<channel>/<name>/files", packages.package_files, name="package-files"),
    path(
        "packages/<channel>/<name>/files/<int:file_id>", packages.package_file, name="package-file"
    ),
    path("api/v1/packages", packages_api.Packages.as_view(), name="api-packages"),
    path(
        "api/v1/packages/<channel>/<name>/files",
        packages_api.PackageFiles.as_view(),
        name="api-package-files",
    ),
    path(
        "api/v1/packages/<channel>/<name>/files/<int:file_id>",
        packages_api.Members.as_view(),
        name="api-package-file",
    ),
    path("coverage", watch.coverage, name="coverage"),
    path("scans/", watch.scans, name="scans"),
    path("scans/<int:scan_id>", watch.scan, name="scan"),
    path("api/v1/targets", watch_api.Targets.as_view(), name="api-targets"),
    path("api/v1/scans", watch_api.Scans.as_view(), name="api-scans"),
    path("api/v1/scans/<int:scan_id>", watch_api.OneScan.as_view(), name="api-scan"),
    path(
        "api/v1/scans/<int:scan_id>/differences", watch_api.differences, name="api-scan-differences"
    ),
    path("api/v1/search", search_api.search_files, name="api-search"),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("json", leakix.search_files, name="leakix"),
    path("healthz", health.health, name="health"),
    path("admin/", admin.site.urls),
]
