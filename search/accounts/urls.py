from django.contrib.auth.views import LogoutView
from django.urls import path

from search.accounts import api, sso, views

urlpatterns = [
    path("login", sso.SignIn.as_view(), name="sign-in"),
    path("login/sso", sso.start, name="sso"),
    path("login/sso/callback", sso.callback, name="sso-callback"),
    path("admin/login/", sso.admin_sign_in),
    path("logout", LogoutView.as_view(), name="sign-out"),
    path("account", views.account, name="account"),
    path("account/password", views.PasswordChange.as_view(), name="change-password"),
    path("account/tokens/<int:token_id>/revoke", views.revoke, name="revoke-token"),
    path("api/v1/tokens", api.tokens),
    path("api/v1/tokens/<int:token_id>", api.token),
]
