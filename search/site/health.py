"""The /healthz and /metrics views."""

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from search.backends.cluster import cluster_health
from search.ops.metrics import MEDIA_TYPE, exposition


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    try:
        cluster = cluster_health()
    except Error:
        return JsonResponse({"status": "database unavailable"}, status=503)
    if cluster is None:
        return JsonResponse({"status": "ok"})
    # The site still answers without its cluster, so a load balancer must not drop it.
    status = "ok" if cluster.state == "ok" else "degraded"
    return JsonResponse({"status": status, "cluster": cluster._asdict()})


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(exposition(), MEDIA_TYPE)
