"""Talk to the OpenID Connect provider. Authlib checks the state, the nonce and the ID token."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from joserfc.errors import JoseError
from requests import RequestException

_TIMEOUT_SECONDS = 10


class ProviderError(Exception):
    """The provider could not be asked, or its answer cannot be trusted."""


class Person(NamedTuple):
    issuer: str
    subject: str
    name: str
    email: str
    groups: set[str] | None
    """None if the provider did not send the claim."""


def redirect_to_provider(request: HttpRequest) -> HttpResponse:
    with _client() as client:
        offered = client.server_metadata.get("scopes_supported") or ()
        scope = "openid profile email" + " groups" * ("groups" in offered)
        callback = request.build_absolute_uri(reverse("sso-callback"))
        response: HttpResponse = client.authorize_redirect(request, callback, scope=scope)
    return response


def person_returning(request: HttpRequest) -> Person:
    """Return whom the provider vouches for, in the request that it sent the browser back with."""
    with _client() as client:
        issuer = client.server_metadata["issuer"]
        required = {"iss": [issuer], "aud": [settings.OIDC_CLIENT_ID]}
        options = {name: {"essential": True, "values": given} for name, given in required.items()}
        token = client.authorize_access_token(request, claims_options=options)
        if "id_token" not in token or not (claims := token.get("userinfo")):
            raise ProviderError("it sent no ID token")
        may_ask = _groups(claims) is None and "userinfo_endpoint" in client.server_metadata
        if may_ask and (more := client.userinfo(token=token)).get("sub") == claims["sub"]:
            claims = more | claims
    email = "" if claims.get("email_verified") in (False, "false") else claims.get("email") or ""
    name = claims.get("preferred_username") or email or claims["sub"]
    return Person(issuer, str(claims["sub"]), str(name), str(email), _groups(claims))


def _groups(claims: dict[str, Any]) -> set[str] | None:
    """The claim's name may be a URL, or a path with dots such as realm_access.roles."""
    name = settings.OIDC_GROUPS_CLAIM
    found: Any = claims
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, dict) else None
    return None if found is None else set(map(str, found if isinstance(found, list) else [found]))


@contextmanager
def _client() -> Iterator[Any]:
    """The provider's addresses and keys are read at each sign-in, so it may change them."""
    issuer = settings.OIDC_ISSUER.rstrip("/")
    client = OAuth().register(
        "sso",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": _TIMEOUT_SECONDS},
    )
    try:
        if str(named := client.load_server_metadata().get("issuer")).rstrip("/") != issuer:
            raise ProviderError(f"it calls itself {named}, and not {issuer}")
        yield client
    except RequestException as error:
        raise ProviderError(f"it could not be asked ({error})") from error
    except (AuthlibBaseError, JoseError, ValueError) as error:
        raise ProviderError(str(error)) from error
