from django.contrib import admin
from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView

from search.api import leakix
from search.api import search as search_api
from search.views import health, help, search

urlpatterns = [
    path("", search.search_page, name="search"),
    path("p/syntax", help.syntax, name="syntax"),
    path("p/fields", help.fields, name="fields"),
    path("p/api", help.api, name="api"),
    path("api/v1/search", search_api.search_files, name="api-search"),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("json", leakix.search_files, name="leakix"),
    path("healthz", health.health, name="health"),
    path("admin/", admin.site.urls),
]
