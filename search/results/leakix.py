"""/json, which answers as LeakIX's file search does, so its clients need only a new address."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.backends.searches import search
from search.query.reader import read_query
from search.values.record import Record
from search.web.api.requests import int_param

PAGE_SIZE = 100
LAST_PAGE = 99


@extend_schema(exclude=True)
@api_view(["GET", "HEAD"])
def search_files(request: Request) -> Response:
    results = search(
        read_query(request.query_params.get("q", ""), leakix_style=True),
        skip=PAGE_SIZE * int_param(request, "page", 0, 0, LAST_PAGE),
        limit=PAGE_SIZE,
    )
    return Response({"status": "success", "data": list(map(_item, results.records))})


def _item(record: Record) -> dict[str, Any]:
    item = record.as_dict()
    # Those clients split the dates and join the address, so none of these may be null.
    return item | {
        "ip": item["ip"] or "",
        "last-modified": item["modified"] or item["last_seen"],
        "last-updated": item["last_seen"],
    }
