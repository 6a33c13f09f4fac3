"""Send a visitor to the sign-in page, and back afterwards if the page's address allows."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from search.web.navigation import referring_page


def redirect_to_sign_in(request: HttpRequest) -> HttpResponseRedirect:
    return HttpResponseRedirect(reverse("sign-in") + _return_query(request))


def template_context(request: HttpRequest) -> dict[str, str]:
    """Give templates `return_query`, to append to a link to the sign-in page."""
    can_return = request.method == "GET" and not request.path.startswith(reverse("sign-in"))
    return {"return_query": _return_query(request) if can_return else ""}


def _return_query(request: HttpRequest) -> str:
    """Return the `?next=` query that leads back to this page.

    Django ignores a `next` of over 2,048 characters, and refuses to redirect with a far longer one.
    So for a long address it is left empty, and the sign-in page says why.
    """
    # A form's own address may take nothing but a POST.
    page = referring_page(request) if request.method == "POST" else request.get_full_path()
    can_return = url_has_allowed_host_and_scheme(page, None)
    return "?" + urlencode({"next": page if can_return else ""}, safe="/")
