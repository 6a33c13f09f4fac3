"""The pages of single sign-on. Authlib is loaded only if it is set up."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import admin, auth
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.timezone import now
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from search.values.text import printable, quoted
from search.web.errors import error_response

# A change at the provider takes effect at the next sign-in, so that comes soon.
SESSION_SECONDS = 12 * 3600
_NEXT = "after_sso"

_log = logging.getLogger(__name__)


class SignIn(LoginView):
    template_name = "sign_in.html"

    def get_context_data(self, **more: Any) -> dict[str, Any]:
        ways = {"has_sso": bool(settings.OIDC_ISSUER), "has_passwords": not settings.OIDC_ONLY}
        return super().get_context_data(**more, **ways)


def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """The admin's own page knows only passwords."""
    if settings.OIDC_ISSUER and request.method == "GET" and not request.user.is_authenticated:
        page = request.GET.get("next") or reverse("admin:index")
        return redirect(reverse("sign-in", query={"next": page}))
    return admin.site.login(request)


@require_GET
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    from search.accounts.provider import ProviderError, redirect_to_provider

    page = request.GET.get("next", "")
    is_ours = page.startswith("/") and url_has_allowed_host_and_scheme(page, None)
    request.session[_NEXT] = page if is_ours else reverse("search")
    try:
        return redirect_to_provider(request)
    except ProviderError as error:
        return _failed(request, 502, error)


@require_GET
@never_cache
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    from search.accounts.identities import account_for
    from search.accounts.provider import ProviderError, person_returning

    try:
        person = person_returning(request)
    except ProviderError as error:
        return _failed(request, 400, error)
    page = request.session.pop(_NEXT, reverse("search"))
    if (user := account_for(person)) is None:
        cause = "is in no group that may use this site, or their account here is deactivated"
        if person.groups is None:
            cause = f"came with no {quoted(settings.OIDC_GROUPS_CLAIM)} claim to name their groups"
        _log.warning("Single sign-on refused %s, who %s.", quoted(person.subject), cause)
        return error_response(request, 403, f"{quoted(person.name)} {cause}. Ask an administrator.")
    auth.login(request, user, settings.AUTHENTICATION_BACKENDS[-1])
    request.session.set_expiry(now() + timedelta(seconds=SESSION_SECONDS))
    return redirect(page)


def _failed(request: HttpRequest, status: int, error: Exception) -> HttpResponse:
    _log.error("Single sign-on failed: %s", printable(str(error)))
    message = "Signing in through the provider failed. Try again. The server's log has the cause."
    return error_response(request, status, message)
