from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView

from search.site import api_reference, health, help, jobs

urlpatterns = [
    path("p/syntax", help.syntax, name="syntax"),
    path("p/fields", help.fields, name="fields"),
    path("p/api", api_reference.api_page, name="api"),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("jobs/", jobs.job_list, name="jobs"),
    path("jobs/<int:job_id>", jobs.job_page, name="job"),
    path("api/v1/jobs/<int:job_id>", jobs.api_job, name="api-job"),
    path("healthz", health.health, name="health"),
    path("metrics", health.metrics, name="metrics"),
]
