"""Helpers that a host's pages and API routes share."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404

from search.hosts.summary import has_visible_files
from search.models import Host
from search.models.suppression import Suppressed
from search.values import InvalidValue
from search.values.countries import country_name
from search.values.hosts import canonical_host
from search.values.text import normal, storable

SCANS_SHOWN = 5


def find_host(name: str) -> Host:
    """Return the host with this name. Raise `Http404` if it has no visible file."""
    try:
        name = canonical_host(name)
    except InvalidValue:
        raise Http404 from None
    hosts = Host.objects.none() if Suppressed.load().hides_host(name) else Host.objects.all()
    host = get_object_or_404(hosts, name=name)
    if not has_visible_files(host):
        raise Http404
    return host


def folder_path(text: str) -> str:
    """Return a folder's path in its stored form, with a slash at each end."""
    return (
        "/" + normal(storable(text)).removeprefix("/").removesuffix("/") + "/" * (text not in "/")
    )


def host_context(host: Host) -> dict[str, Any]:
    return {"host": host, "country": country_name(host.country_code)}
