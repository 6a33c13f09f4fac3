"""The page that explains the API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from search.values.record import RECORD_KEYS
from search.web.api.schema import SEARCH_PARAMETERS


@require_safe
def api_page(request: HttpRequest) -> HttpResponse:
    context = {
        "parameters": SEARCH_PARAMETERS,
        "record_keys": RECORD_KEYS,
        "origin": request.build_absolute_uri("/").removesuffix("/"),
    }
    return render(request, "search/api.html", context)
