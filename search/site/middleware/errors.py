"""Turn the errors that any view may raise into responses."""

from django.core.exceptions import DisallowedRedirect
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from search.query.errors import QueryError
from search.site.sign_in import redirect_to_sign_in
from search.web.confirming import Unconfirmed
from search.web.errors import database_failed, error_response


class ErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Unconfirmed):
            return error.as_page(request)
        if isinstance(error, QueryError):
            return error_response(request, 400, str(error), position=error.position)
        if isinstance(error, InterfaceError | OperationalError):
            return database_failed(request, error)
        if isinstance(error, DisallowedRedirect) and not request.user.is_authenticated:
            # `login_required` or the admin put a very long address in its redirect to sign in.
            return redirect_to_sign_in(request)
        return None
