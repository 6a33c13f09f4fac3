from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView

from search.api import acting, contents, leakix, reference, results
from search.api import hosts as hosts_api
from search.api import packages as packages_api
from search.api import search as search_api
from search.api import watch as watch_api
from search.views import (
    account,
    export,
    files,
    findings,
    health,
    help,
    hosts,
    lookup,
    packages,
    saved,
    search,
    suppress,
    watch,
)

admin.autodiscover()

urlpatterns = [
    path("", search.search_page, name="search"),
    path("p/syntax", help.syntax, name="syntax"),
    path("p/fields", help.fields, name="fields"),
    path("p/api", reference.api_page, name="api"),
    path("host/<name>", hosts.host_page, name="host"),
    path("host/<name>/files", hosts.tree, name="host-tree"),
    path("host/<name>/related", hosts.related, name="host-related"),
    path("host/<name>/report", hosts.report, name="host-report"),
    path("host/<name>/check", hosts.check, name="host-check"),
    path("file/<digest>", files.file_page, name="file"),
    path("lookup", lookup.lookup_page, name="lookup"),
    path("export", export.export, name="export"),
    path("exposures", findings.exposures, name="exposures"),
    path("findings/accept", findings.accept, name="accept"),
    path("notes/", findings.add_note, name="add-note"),
    path("notes/<int:note_id>/remove", findings.remove_note, name="remove-note"),
    path("saved/", saved.saved_searches, name="saved-searches"),
    path("saved/new", saved.save, name="save-search"),
    path("saved/<int:saved_id>", saved.saved_search, name="saved-search"),
    path("saved/<int:saved_id>/delete", saved.delete, name="delete-search"),
    path("login", LoginView.as_view(template_name="sign_in.html"), name="sign-in"),
    path("logout", LogoutView.as_view(), name="sign-out"),
    path("account", account.account, name="account"),
    path("account/password", account.PasswordChange.as_view(), name="change-password"),
    path("account/tokens/<int:token_id>/revoke", account.revoke, name="revoke-token"),
    path("suppress", suppress.suppress_page, name="suppress"),
    path("packages/", packages.package_list, name="packages"),
    path("packages/<channel>/<name>/files", packages.package_files, name="package-files"),
    path(
        "packages/<channel>/<name>/files/<int:file_id>", packages.package_file, name="package-file"
    ),
    path("api/v1/packages", packages_api.Packages.as_view(), name="api-packages"),
    path(
        "api/v1/packages/<str:channel>/<str:name>/files",
        packages_api.PackageFiles.as_view(),
        name="api-package-files",
    ),
    path(
        "api/v1/packages/<str:channel>/<str:name>/files/<int:file_id>",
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
    path("api/v1/export", export.export),
    path("api/v1/facets", results.result_facets, name="api-facets"),
    path("api/v1/groups", results.groups, name="api-groups"),
    path("api/v1/exposures", results.exposures, name="api-exposures"),
    path("api/v1/findings", results.findings, name="api-findings"),
    path("api/v1/findings/accept", acting.accept),
    path("api/v1/findings/raise", acting.raise_again),
    path("api/v1/hosts/<str:name>", hosts_api.host, name="api-host"),
    path("api/v1/hosts/<str:name>/files", hosts_api.tree, name="api-host-tree"),
    path("api/v1/hosts/<str:name>/related", hosts_api.related, name="api-host-related"),
    path("api/v1/hosts/<str:name>/report", hosts_api.report, name="api-host-report"),
    path("api/v1/hosts/<str:name>/check", acting.check),
    path("api/v1/files/<str:digest>", contents.file, name="api-file"),
    path("api/v1/lookup", contents.lookup),
    path("api/v1/lists", acting.lists),
    path("api/v1/notes", acting.add_note),
    path("api/v1/notes/<int:note_id>", acting.remove_note),
    path("api/v1/saved-searches", acting.saved_searches),
    path("api/v1/saved-searches/<int:saved_id>", acting.saved_search),
    path("api/v1/saved-searches/<int:saved_id>/<int:digest_id>", acting.digest),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("json", leakix.search_files, name="leakix"),
    path("healthz", health.health, name="health"),
    path("metrics", health.metrics, name="metrics"),
    path("admin/", admin.site.urls),
]
