from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from search.models import Host
from search.operation.metrics import MEDIA_TYPE, exposition


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    try:
        Host.objects.exists()
    except Error:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(exposition(), MEDIA_TYPE)
