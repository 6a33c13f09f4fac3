"""API views for hosts."""

from drf_spectacular.utils import OpenApiParameter
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.backends.rule_counts import count_by_rule
from search.hosts.related import related_hosts
from search.hosts.serializers import (
    HostSerializer,
    InstallationSerializer,
    RelatedSerializer,
    TreeSerializer,
)
from search.hosts.services import SCANS_SHOWN, find_host, folder_path
from search.hosts.summary import files_in, host_query, summary_of
from search.models import Note
from search.monitoring.coverage import recent_scans
from search.monitoring.serializers import ScanSerializer
from search.notes.serializers import NoteSerializer
from search.query.budget import time_budget
from search.values.countries import country_name
from search.web.api.openapi import PAGING_PARAMETERS, documented
from search.web.api.searching import results_page, run_search
from search.web.api.serializers import TallySerializer


@documented("get_host", HostSerializer)
@api_view(["GET"])
def host(request: Request, name: str) -> Response:
    found = find_host(name)
    with time_budget():
        whole, _ = summary_of(found).folder("/")
    rule_counts = count_by_rule(host_query(found))
    installations = found.installations.select_related("package_file__package").order_by("id")
    scans = recent_scans().filter(host_name=found.name)[:SCANS_SHOWN]
    notes = Note.objects.filter(host_name=found.name).select_related("author").order_by("id")
    return Response(
        {
            "host": found.text,
            **found.facts._asdict(),
            "country": country_name(found.country_code),
            "files": whole.files,
            "size": whole.size,
            "files_of_unknown_size": whole.files_of_unknown_size,
            "exposures": TallySerializer([t for t in rule_counts if t.files], many=True).data,
            "packages": InstallationSerializer(installations, many=True).data,
            "scans": ScanSerializer(scans, many=True, context={"request": request}).data,
            "notes": NoteSerializer(notes, many=True).data,
        }
    )


@documented(
    "get_tree", TreeSerializer, parameters=[OpenApiParameter("path", str), *PAGING_PARAMETERS]
)
@api_view(["GET"])
def tree(request: Request, name: str) -> Response:
    """One folder of a host: its totals, its folders, and a page of its own files."""
    found, path = find_host(name), folder_path(request.query_params.get("path", ""))
    with time_budget():
        whole, folders = summary_of(found).folder(path)
    files = results_page(request, run_search(files_in(found, path), request))
    return Response({**whole._asdict(), "folders": [f._asdict() for f in folders], **files})


@documented("get_related", RelatedSerializer)
@api_view(["GET"])
def related(request: Request, name: str) -> Response:
    """The hosts that share the most rare contents with this one."""
    return Response(RelatedSerializer(related_hosts(find_host(name))).data)
