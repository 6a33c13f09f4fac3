from django.urls import path
from django.views.generic import RedirectView

from search.findings import api, export_api, rule_api, triage_api, triage_views, views

urlpatterns = [
    path("host/<name>/report", views.report, name="host-report"),
    path("host/<name>/check", views.check, name="host-check"),
    path("exposures", views.exposures, name="exposures"),
    path("findings", triage_views.findings, name="findings"),
    path("findings/", RedirectView.as_view(pattern_name="findings", query_string=True)),
    path("findings/<int:finding_id>", triage_views.finding, name="finding"),
    path("findings/file/<int:observation_id>", triage_views.file_findings, name="file-findings"),
    path("findings/patterns", triage_views.patterns, name="finding-patterns"),
    path("findings/accept", views.accept, name="accept"),
    path("api/v1/rules", rule_api.Rules.as_view(), name="api-rules"),
    path("api/v1/rules/<slug:rule_name>", rule_api.OneRule.as_view()),
    path("api/v1/deadlines", rule_api.Deadlines.as_view(), name="api-deadlines"),
    path("api/v1/exposures", api.exposures, name="api-exposures"),
    path("api/v1/findings", api.findings, name="api-findings"),
    path("api/v1/findings/tracked", triage_api.TrackedFindings.as_view(), name="api-tracked"),
    path("api/v1/findings/tracked/<int:finding_id>", triage_api.finding, name="api-finding"),
    path("api/v1/findings/export", export_api.Export.as_view(), name="api-findings-export"),
    path("api/v1/findings/decisions", triage_api.decisions),
    path("api/v1/findings/patterns", triage_api.patterns),
    path("api/v1/findings/patterns/<int:pattern_id>", triage_api.pattern),
    path("api/v1/findings/accept", api.accept),
    path("api/v1/findings/raise", api.raise_again),
    path("api/v1/hosts/<str:name>/report", api.report, name="api-host-report"),
    path("api/v1/hosts/<str:name>/check", api.check),
]
