from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView

from search.site import api_reference, health, help

urlpatterns = [
    path("p/syntax", help.syntax, name="syntax"),
    path("p/fields", help.fields, name="fields"),
    path("p/api", api_reference.api_page, name="api"),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("healthz", health.health, name="health"),
    path("metrics", health.metrics, name="metrics"),
]
