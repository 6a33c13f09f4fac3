"""One answer, from every route, to a search that cannot be run."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from search.output import to_json
from search.query.errors import QueryError


class QueryErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, QueryError):
            return None
        if request.path_info.startswith("/api/"):
            body = to_json({"error": str(error), "position": error.position})
            return HttpResponse(body, "application/json", status=400)
        return render(request, "problem.html", {"error": error}, status=400)
