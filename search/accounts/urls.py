from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from search.accounts import api, views

urlpatterns = [
    path("login", LoginView.as_view(template_name="sign_in.html"), name="sign-in"),
    path("logout", LogoutView.as_view(), name="sign-out"),
    path("account", views.account, name="account"),
    path("account/password", views.PasswordChange.as_view(), name="change-password"),
    path("account/tokens/<int:token_id>/revoke", views.revoke, name="revoke-token"),
    path("api/v1/tokens", api.tokens),
    path("api/v1/tokens/<int:token_id>", api.token),
]
