from django.urls import path

from search.findings import api, views

urlpatterns = [
    path("host/<name>/report", views.report, name="host-report"),
    path("host/<name>/check", views.check, name="host-check"),
    path("exposures", views.exposures, name="exposures"),
    path("findings/accept", views.accept, name="accept"),
    path("api/v1/exposures", api.exposures, name="api-exposures"),
    path("api/v1/findings", api.findings, name="api-findings"),
    path("api/v1/findings/accept", api.accept),
    path("api/v1/findings/raise", api.raise_again),
    path("api/v1/hosts/<str:name>/report", api.report, name="api-host-report"),
    path("api/v1/hosts/<str:name>/check", api.check),
]
