"""Read query-string parameters for pages."""

from django.http import Http404, HttpRequest

from search.values.text import whole_number


def int_param_or_404(request: HttpRequest, name: str) -> int:
    if (number := whole_number(request.GET.get(name) or "0")) is None:
        raise Http404
    return number
