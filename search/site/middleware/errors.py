"""One answer, from every route, to a search that cannot be run or a database that fails."""

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from search.query.errors import QueryError
from search.web.errors import database_failed, error_response


class ErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, QueryError):
            return error_response(request, 400, str(error), position=error.position)
        if isinstance(error, InterfaceError | OperationalError):
            return database_failed(request, error)
        return None
