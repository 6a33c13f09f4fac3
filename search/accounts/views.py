"""Pages where users manage their own password and API tokens."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from search.accounts.forms import TokenForm
from search.accounts.tokens import make_token, revoke_token
from search.models import Token
from search.store.outbox import write_transaction


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    tokens = Token.objects.filter(user=request.user.pk).order_by("id")
    if form.is_valid():
        with write_transaction():
            if tokens.filter(name=form.cleaned_data["name"]).exists():
                form.add_error(
                    "name", "You have a token of this name. Revoke it, or choose another."
                )
            else:
                # No redirect: a message would store the secret in a cookie or the session.
                form, secret = TokenForm(), make_token(request.user, **form.cleaned_data)
    context = {"form": form, "secret": secret, "tokens": tokens}
    return render(request, "accounts/account.html", context, status=400 if form.errors else 200)


@require_POST
@login_required
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    revoke_token(get_object_or_404(Token, user=request.user.pk, id=token_id), request.user)
    messages.success(request, "The token is revoked.")
    return redirect("account")


class PasswordChange(SuccessMessageMixin, PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed, and your other sessions have ended."
