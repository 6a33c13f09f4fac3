"""Send a visitor on from an address with a slash too many, or from a form whose sign-in expired."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes

from search.accounts.rate_limits import SIGN_IN_PATHS
from search.site.sign_in import redirect_to_sign_in


class RedirectMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if request.method == "POST" and _asks_to_sign_in(request, response):
            messages.error(request, "You were not signed in, so nothing was done. Try it again.")
            return redirect_to_sign_in(request)
        is_unknown = response.status_code == 404 and not request.resolver_match
        if is_unknown and request.method == "GET" and is_valid_path(request.path_info.rstrip("/")):
            path = escape_uri_path(request.path)
            rest = request.get_full_path().removeprefix(path)
            return HttpResponseRedirect(escape_leading_slashes(path.rstrip("/")) + rest)
        return response


def _asks_to_sign_in(request: HttpRequest, response: HttpResponse) -> bool:
    target = urlsplit(response.get("Location", ""))
    is_sign_in = target.path in SIGN_IN_PATHS and target.query.startswith("next=")
    return is_sign_in and not request.user.is_authenticated
