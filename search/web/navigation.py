"""Links to searches, and returning to the page that a form came from."""

from urllib.parse import quote_plus, urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import get_script_prefix
from django.utils.http import url_has_allowed_host_and_scheme


def redirect_back(request: HttpRequest) -> HttpResponse:
    """Redirect to the form's `next` page if that is on this site, or else to the search page."""
    page = request.POST.get("next", "")
    is_ours = page.startswith("/") and url_has_allowed_host_and_scheme(page, None)
    return redirect(page if is_ours else "search")


def referring_page(request: HttpRequest) -> str:
    """Return the path of the page that a request came from, or else of the search page."""
    referrer = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(referrer, request.get_host()):
        page = urlsplit(referrer)._replace(scheme="", netloc="").geturl()
        if url_has_allowed_host_and_scheme(page, None):
            return page
    return get_script_prefix()


def search_url(query: str) -> str:
    # `reverse` is too slow for the 200 links of a page, and the search is at the site's root.
    return f"{get_script_prefix()}?q={quote_plus(query)}"
