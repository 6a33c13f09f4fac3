"""The pages and API routes of the jobs that users start."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from search.jobs import health, queue
from search.models import Job
from search.web.api.authentication import authenticated_api_view
from search.web.api.openapi import documented
from search.web.api.serializers import SecondsField

_JOBS_PER_PAGE = 50
_REFRESH_SECONDS = 2


def _visible_to(user: Any) -> QuerySet[Job]:
    """Return the jobs that a user started. Administrators see everyone's."""
    jobs = Job.objects.exclude(title="").select_related("user").order_by("-id")
    return jobs if user.has_perm("search.view_job") else jobs.filter(user=user.pk)


@require_safe
@login_required
def job_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(_visible_to(request.user), _JOBS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "jobs/list.html", {"page": page})


@require_safe
@never_cache
@login_required
def job_page(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(_visible_to(request.user), id=job_id)
    context = {
        "job": job,
        "has_worker": health.live_workers().exists(),
        "is_leased": queue.running(job.task).filter(id=job.pk).exists(),
        "reloads": not job.is_finished and "still" not in request.GET,
    }
    response = render(request, "jobs/job.html", context)
    if context["reloads"]:
        response["Refresh"] = _REFRESH_SECONDS
    return response


class JobSerializer(serializers.ModelSerializer[Job]):
    created = SecondsField()
    finished = SecondsField(allow_null=True)

    class Meta:
        model = Job
        fields = read_only_fields = (
            *("id", "title", "state", "created", "finished"),
            *("progress", "percent", "result", "error"),
        )


@documented("get_job", JobSerializer)
@authenticated_api_view("GET")
def api_job(request: Request, job_id: int) -> Response:
    """The progress and result of a job that you started."""
    return Response(JobSerializer(get_object_or_404(_visible_to(request.user), id=job_id)).data)
