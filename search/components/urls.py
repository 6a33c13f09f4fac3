from django.urls import path
from django.views.generic import RedirectView

from search.components import api, views

urlpatterns = [
    path("components", views.components, name="components"),
    path("components/", RedirectView.as_view(pattern_name="components", query_string=True)),
    path("components/gaps", views.gaps, name="component-gaps"),
    path("components/<ecosystem>/<path:name>", views.component, name="component"),
    path("advisories/<advisory_id>", views.advisory, name="component-advisory"),
    path("api/v1/components", api.Components.as_view(), name="api-components"),
    path("api/v1/components/export", api.Export.as_view(), name="api-components-export"),
    path("api/v1/components/gaps", api.Gaps.as_view(), name="api-component-gaps"),
    path("api/v1/components/<str:ecosystem>/<path:name>", api.component, name="api-component"),
    path("api/v1/advisories", api.coverage, name="api-advisories"),
    path("api/v1/advisories/<str:advisory_id>", api.OneAdvisory.as_view(), name="api-advisory"),
]
