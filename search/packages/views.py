"""Pages for the package catalogue."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from search.models import Package
from search.packages import filtersets
from search.packages.whereabouts import whereabouts_of
from search.values.versions import NPM

_MEMBERS_PAGE_SIZE = 100
# The first click on these columns sorts with the greatest first.
_DESCENDING_FIRST = {"version", "updated", "size", "downloads"}


def _render_list(
    request: HttpRequest, template: str, filters: Any, page_size: int, **context: Any
) -> HttpResponse:
    rows: QuerySet[Any] = (
        filters.qs if filters.is_valid() else filters.queryset.order_by("pk").none()
    )
    page: Page[Any] = Paginator(rows, page_size).get_page(request.GET.get("page"))
    context |= {"filters": filters, "page": page}
    return render(request, template, context, status=200 if filters.is_valid() else 400)


@require_safe
def package_list(request: HttpRequest) -> HttpResponse:
    filters = filtersets.PackageFilters(request.GET, filtersets.packages())
    channels = list(
        Package.objects.order_by("channel").values_list("channel", flat=True).distinct()
    )
    return _render_list(
        request, "packages/list.html", filters, filtersets.PAGE_SIZE, channels=channels
    )


@require_safe
def package_files(request: HttpRequest, channel: str, name: str) -> HttpResponse:
    package = filtersets.get_package_or_404(channel, name)
    filters = filtersets.FileFilters(request.GET, filtersets.files_of(package))
    filters.populate_choices()
    columns = [_column_header(name, filters.chosen_sort) for name in filtersets.SORT_COLUMNS]
    return _render_list(
        request,
        "packages/files.html",
        filters,
        filtersets.PAGE_SIZE,
        package=package,
        columns=columns,
        search_name=_search_name(package),
        whereabouts=whereabouts_of(package),
    )


def _search_name(package: Package) -> str:
    """Return a name for `package:` that does not also find an npm package of the same name."""
    if package.is_npm or not Package.objects.filter(ecosystem=NPM, key=package.key).exists():
        return package.search_name
    return f"{'pypi' if package.files.filter(is_python=True).exists() else 'conda'}:{package.name}"


def _column_header(name: str, sort: str) -> dict[str, str]:
    order = {name: "ascending", f"-{name}": "descending"}.get(sort, "")
    descends_next = order == "ascending" if order else name in _DESCENDING_FIRST
    return {"name": name, "order": order, "next_sort": f"-{name}" if descends_next else name}


@require_safe
def package_file(request: HttpRequest, channel: str, name: str, file_id: int) -> HttpResponse:
    package = filtersets.get_package_or_404(channel, name)
    file = get_object_or_404(filtersets.files_of(package), pk=file_id)
    filters = filtersets.MemberFilters(request.GET, file.members.all())
    return _render_list(
        request,
        "packages/file.html",
        filters,
        _MEMBERS_PAGE_SIZE,
        package=package,
        file=file,
        search_name=_search_name(package),
    )
