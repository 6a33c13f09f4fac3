"""The Syntax and Fields pages."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from search.query import parser
from search.query.examples import EXAMPLES
from search.query.fields import SECTIONS


@require_safe
def syntax(request: HttpRequest) -> HttpResponse:
    context = {"lessons": EXAMPLES, "limits": parser, "seconds": settings.QUERY_SECONDS}
    return render(request, "search/syntax.html", context)


@require_safe
def fields(request: HttpRequest) -> HttpResponse:
    return render(request, "search/fields.html", {"sections": SECTIONS})
