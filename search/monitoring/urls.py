from django.urls import path

from search.monitoring import api, target_api, views

urlpatterns = [
    path("coverage", views.coverage, name="coverage"),
    path("scans/", views.scans, name="scans"),
    path("scans/<int:scan_id>", views.scan, name="scan"),
    path("api/v1/targets", target_api.Targets.as_view(), name="api-targets"),
    path("api/v1/targets/bulk", target_api.save_many),
    path("api/v1/targets/<int:target_id>", target_api.OneTarget.as_view(), name="api-target"),
    path("api/v1/targets/<int:target_id>/scan", target_api.scan),
    path("api/v1/scans", api.Scans.as_view(), name="api-scans"),
    path("api/v1/scans/<int:scan_id>", api.OneScan.as_view(), name="api-scan"),
    path("api/v1/scans/<int:scan_id>/differences", api.differences, name="api-scan-differences"),
]
