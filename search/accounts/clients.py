"""Find a request's client address, and decide whether it may search without an account."""

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

from search.values import InvalidValue
from search.values.hosts import Address, parse_address

_FORWARDING_HEADERS = (
    *("forwarded", "x-forwarded", "x-original-", "via", "x-real-ip", "x-client-ip"),
    *("x-cluster-client-ip", "true-client-ip", "cf-connecting-ip"),
)


def _address_or_none(text: str) -> Address | None:
    try:
        return parse_address(text)
    except InvalidValue:
        return None


def client_address(request: HttpRequest) -> str | None:
    """Return the client's IP address.

    X-Forwarded-For is read from its end, and only while the hop is one of our own proxies.
    """
    client = _address_or_none(request.META.get("REMOTE_ADDR", ""))
    hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    while client and hops and any(client in network for network in settings.PROXIES):
        if (earlier := _address_or_none(hops.pop())) is None:
            break
        client = earlier
    return str(client) if client else None


def is_loopback(host: str) -> bool:
    address = _address_or_none(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")


def allows_anonymous(request: HttpRequest) -> bool:
    """Whether this request may search without an account."""
    if settings.ACCESS:
        return bool(settings.ACCESS == "public")
    # The address is not enough: a local proxy connects from loopback too, and with DNS rebinding
    # so does a stranger's page. So the host name and the headers are checked as well.
    return (
        is_loopback(request.META.get("REMOTE_ADDR", ""))
        and is_loopback(split_domain_port(request.get_host())[0])
        and not any(name.lower().startswith(_FORWARDING_HEADERS) for name in request.headers)
    )
