"""Result sets, hosts, contents and lookups."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import QueryDict
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from search.analysis.hash_text import Input, within_limit
from search.analysis.lookup import look_up
from search.analysis.marks import marks_of
from search.analysis.related import related_hosts
from search.analysis.report import Report, report_on
from search.analysis.summary import files_in, on_host, summary_of
from search.api import schema, shapes
from search.api.search import page_of, search_with, searched
from search.api.watch import ScanSerializer
from search.forms import HashesForm, first_problem
from search.models import Note
from search.query.asking import query_from
from search.query.budget import time_budget
from search.query.errors import QueryError
from search.query.exposures import Tally, tally_exposures
from search.query.facets import facets
from search.query.groups import GROUPINGS, search_groups
from search.values import InvalidValue
from search.values.countries import country_name
from search.values.text import storable
from search.views.files import find_content
from search.views.hosts import SCANS_SHOWN, find_host, folder_path
from search.watch.coverage import recent_scans

V = TypeVar("V", bound=Callable[..., Any])

_NARROWING = [p for p in schema.SEARCH_PARAMETERS if p.name not in ("limit", "cursor")]
_PAGING = [p for p in schema.SEARCH_PARAMETERS if p.name in ("limit", "cursor")]


def described(name: str, answer: Any, status: int = 200, **options: Any) -> Callable[[V], V]:
    responses = {status: answer, 400: schema.ProblemSerializer}
    return extend_schema(operation_id=name, tags=["workbench"], responses=responses, **options)


@described("facets", shapes.Facets, parameters=_NARROWING)
@api_view(["GET"])
def result_facets(request: Request) -> Response:
    """The commonest values among the matches, and a timeline."""
    found = facets(query_from(request.query_params), request.query_params.get("sort", ""))
    panels = [
        {"name": name, "distinct": found.distinct[name], "values": buckets}
        for name, buckets in found.buckets.items()
    ]
    return Response(shapes.Facets(vars(found) | {"facets": panels}).data)


@described(
    "groups",
    shapes.Groups,
    parameters=[OpenApiParameter("group", str, enum=list(GROUPINGS)), *schema.SEARCH_PARAMETERS],
)
@api_view(["GET"])
def groups(request: Request) -> Response:
    """The first match for each content or host, and how many there are."""
    by = request.query_params.get("group") or "content"
    results, sizes = search_groups(query_from(request.query_params), by, **search_with(request))
    return Response(page_of(request, results, [{"matches": size} for size in sizes]))


@described("findings", shapes.Findings, parameters=schema.SEARCH_PARAMETERS)
@api_view(["GET"])
def findings(request: Request) -> Response:
    """Like search, with each record's id, exposures, lists and tags."""
    results = searched(query_from(request.query_params), request)
    extras = [
        {
            "id": record.id,
            "exposures": shapes.Exposure(marks.exposures, many=True).data,
            "lists": [found.name for found in marks.lists],
            "tags": marks.tags,
        }
        for record, marks in zip(results.records, marks_of(results.records), strict=True)
    ]
    return Response(page_of(request, results, extras))


def _tallies(tallies: list[Tally]) -> Any:
    return [
        {**shapes.Rule(rule).data, "count": files, "count_is_exact": is_exact}
        for rule, files, is_exact in tallies
    ]


@described("exposures", shapes.Tallies, parameters=_NARROWING)
@api_view(["GET"])
def exposures(request: Request) -> Response:
    """Each rule, and how many of the matches it raises."""
    return Response({"results": _tallies(tally_exposures(query_from(request.query_params)))})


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
            "exposures": _tallies([tally for tally in tallies if tally.files]),
            "packages": shapes.Installation(installations, many=True).data,
            "scans": ScanSerializer(scans, many=True, context={"request": request}).data,
            "notes": shapes.Note(notes, many=True).data,
        }
    )


@described("get_tree", shapes.Tree, parameters=[OpenApiParameter("path", str), *_PAGING])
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


@described("get_file", shapes.Content, parameters=_PAGING)
@api_view(["GET"])
def file(request: Request, digest: str) -> Response:
    """One content, with a page of the places where it was seen, past ones included."""
    content = find_content(digest)
    if not content.is_known:
        return Response({"error": "Nothing is known of this hash.", "position": None}, status=404)
    return Response(
        {
            **content.hashes.as_hex(),
            **shapes.Totals(content).data,
            "names": [{"name": name, "count": count} for name, count in content.names],
            "packages": [release._asdict() for release in content.packages],
            "lists": [found.name for found in content.lists],
            "notes": shapes.Note(content.notes, many=True).data,
            "other_contents": [hashes.as_hex() for hashes in content.rivals],
            **page_of(request, searched(content.query, request)),
        }
    )


def inputs_of(request: Request) -> list[Input]:
    """From JSON with a list or with text, or from a form with text or a file."""
    given = request.data.get("hashes") if isinstance(request.data, dict) else None
    if isinstance(request.data, QueryDict):
        given = "\n".join(request.data.getlist("hashes")) or None
    if isinstance(given, list):
        try:
            return within_limit(Input(storable(str(item))) for item in given)
        except InvalidValue as error:
            raise QueryError(f"The list cannot be read: {error}") from None
    if not (isinstance(given, str) or "file" in request.FILES):
        raise QueryError("No hashes were given", advice='Send {"hashes": ["..."]}, or a file.')
    form = HashesForm({"hashes": given and storable(given)}, request.FILES)
    if not form.is_valid():
        raise QueryError(first_problem(form).removesuffix("."))
    return form.inputs


@described("lookup", shapes.Answers, request=shapes.Hashes)
@api_view(["POST"])
def lookup(request: Request) -> Response:
    """Whether each hash is, or was, in the index. The answers are in the order of the hashes."""
    return Response({"results": [answer.as_dict() for answer in look_up(inputs_of(request))]})
