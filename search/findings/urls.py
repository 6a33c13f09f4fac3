from django.urls import path
from django.views.generic import RedirectView

from search.findings import (
    api,
    export_api,
    report_api,
    report_views,
    rule_api,
    secret_views,
    triage_api,
    triage_views,
    views,
)

urlpatterns = [
    path("host/<name>/report", report_views.host_report, name="host-report"),
    path("host/<name>/check", report_views.host_check, name="host-check"),
    path("targets/<int:target_id>/report", report_views.target_report, name="target-report"),
    path("targets/<int:target_id>/check", report_views.target_check, name="target-check"),
    path("owners/<int:owner_id>/report", report_views.owner_report, name="owner-report"),
    path("owners/<int:owner_id>/check", report_views.owner_check, name="owner-check"),
    path("findings/summary", report_views.summary, name="findings-summary"),
    path("exposures", views.exposures, name="exposures"),
    path("findings", triage_views.findings, name="findings"),
    path("findings/", RedirectView.as_view(pattern_name="findings", query_string=True)),
    path("findings/<int:finding_id>", triage_views.finding, name="finding"),
    path("findings/file/<int:observation_id>", triage_views.file_findings, name="file-findings"),
    path("findings/patterns", triage_views.patterns, name="finding-patterns"),
    path("findings/accept", views.accept, name="accept"),
    path("secrets/<fingerprint>/changed", secret_views.mark, name="secret-changed"),
    path("api/v1/secrets/<str:fingerprint>/changed", secret_views.mark_by_api),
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
    path("api/v1/hosts/<str:name>/report", report_api.host_report, name="api-host-report"),
    path(
        "api/v1/targets/<int:target_id>/report", report_api.target_report, name="api-target-report"
    ),
    path("api/v1/owners/<int:owner_id>/report", report_api.owner_report, name="api-owner-report"),
    path("api/v1/findings/summary", report_api.summary, name="api-findings-summary"),
    path("api/v1/hosts/<str:name>/check", api.check),
]
