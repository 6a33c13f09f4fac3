from django.urls import path

from search.lookups import api, views

urlpatterns = [
    path("file/<digest>", views.file_page, name="file"),
    path("lookup", views.lookup_page, name="lookup"),
    path("api/v1/files/<str:digest>", api.file, name="api-file"),
    path("api/v1/lookup", api.lookup),
    path("api/v1/lists", api.lists),
]
