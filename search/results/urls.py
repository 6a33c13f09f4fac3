from django.urls import path

from search.results import api, export, leakix, views

urlpatterns = [
    path("", views.search_page, name="search"),
    path("export", export.export, name="export"),
    path("api/v1/search", api.search_files, name="api-search"),
    path("api/v1/export", export.export),
    path("api/v1/facets", api.result_facets, name="api-facets"),
    path("api/v1/groups", api.groups, name="api-groups"),
    path("json", leakix.search_files, name="leakix"),
]
