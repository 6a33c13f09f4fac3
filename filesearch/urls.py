from django.contrib import admin
from django.urls import include, path

admin.autodiscover()

handler404 = "search.site.api_errors.not_found"

urlpatterns = [
    path("", include("search.results.urls")),
    path("", include("search.site.urls")),
    path("", include("search.hosts.urls")),
    path("", include("search.findings.urls")),
    path("", include("search.components.urls")),
    path("", include("search.lookups.urls")),
    path("", include("search.notes.urls")),
    path("", include("search.alerts.urls")),
    path("", include("search.owners.urls")),
    path("", include("search.accounts.urls")),
    path("", include("search.curation.urls")),
    path("", include("search.packages.urls")),
    path("", include("search.monitoring.urls")),
    path("admin/", admin.site.urls),
]
