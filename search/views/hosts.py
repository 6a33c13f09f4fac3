from itertools import groupby

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from search.models import Host
from search.packages.missing import missing_releases
from search.values import InvalidValue
from search.values.countries import country_name
from search.values.hosts import canonical_host


@require_safe
def host_page(request: HttpRequest, name: str) -> HttpResponse:
    try:
        host = get_object_or_404(Host, name=canonical_host(name))
    except InvalidValue:
        raise Http404 from None
    installations = host.installations.select_related("package_file__package").order_by(
        "root", "package_file__package__name"
    )
    context = {
        "host": host,
        "country": country_name(host.country_code),
        "roots": [(root, list(rows)) for root, rows in groupby(installations, lambda i: i.root)],
        "missing": missing_releases(host),
    }
    return render(request, "search/host.html", context)
