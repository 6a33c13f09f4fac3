"""One host: its totals, tree, related hosts and report."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.analysis.related import related_hosts
from search.analysis.report import Report, report_on
from search.analysis.summary import files_in, on_host, summary_of
from search.api import shapes
from search.api.describing import PAGING, described
from search.api.results import tallies_as_dicts
from search.api.search import page_of, searched
from search.api.watch import ScanSerializer
from search.models import Note
from search.query.budget import time_budget
from search.query.exposures import tally_exposures
from search.values.countries import country_name
from search.views.hosts import SCANS_SHOWN, find_host, folder_path
from search.watch.coverage import recent_scans


@described("get_host", shapes.Host)
@api_view(["GET"])
def host(request: Request, name: str) -> Response:
    found = find_host(name)
    with time_budget():
        whole, _ = summary_of(found).folder("/")
    tallies = tally_exposures(on_host(found))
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
            "exposures": tallies_as_dicts([tally for tally in tallies if tally.files]),
            "packages": shapes.Installation(installations, many=True).data,
            "scans": ScanSerializer(scans, many=True, context={"request": request}).data,
            "notes": shapes.Note(notes, many=True).data,
        }
    )


@described("get_tree", shapes.Tree, parameters=[OpenApiParameter("path", str), *PAGING])
@api_view(["GET"])
def tree(request: Request, name: str) -> Response:
    """One folder of a host: its totals, its folders, and a page of its own files."""
    found, path = find_host(name), folder_path(request.query_params.get("path", ""))
    with time_budget():
        whole, folders = summary_of(found).folder(path)
    files = page_of(request, searched(files_in(found, path), request))
    return Response({**whole._asdict(), "folders": [f._asdict() for f in folders], **files})


@described("get_related", shapes.Related)
@api_view(["GET"])
def related(request: Request, name: str) -> Response:
    """The hosts that share the most rare contents with this one."""
    found = related_hosts(find_host(name))
    results = [
        {
            "host": other.text,
            "score": score,
            "shared": shared,
            "files": [r.as_dict() for r in records],
        }
        for other, score, shared, records in found.hosts
    ]
    return Response({"count": found.total, "is_sample": found.is_sample, "results": results})


def report_as_dict(report: Report) -> dict[str, Any]:
    return {
        "host": report.host.text,
        "server": report.server or None,
        "advice": [advice._asdict() for advice in report.advice],
        "findings": [
            {
                **shapes.Rule(section.rule).data,
                "count": section.total,
                "count_is_exact": section.total_is_exact,
                "evidence": [
                    {
                        "id": record.id,
                        **record.as_dict(),
                        "check": check and shapes.Check(check).data,
                    }
                    for record, check in section.evidence
                ],
            }
            for section in report.sections
        ],
    }


@described("get_report", shapes.Report)
@api_view(["GET"])
def report(request: Request, name: str) -> Response:
    return Response(report_as_dict(report_on(find_host(name))))
