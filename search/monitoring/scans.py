"""Running a crawl, and keeping the record of it."""

from collections.abc import Callable
from dataclasses import fields

from django.core.exceptions import ImproperlyConfigured
from django.db import Error
from django.db.models import Count, QuerySet

from search.backends.suppression import exclude_suppressed
from search.crawl.crawler import crawl
from search.crawl.options import CrawlOptions
from search.crawl.report import CrawlReport
from search.db.common import cause_of, release_connection
from search.jobs.registry import Interrupted
from search.models import Scan, ScanChange, Target
from search.models.suppression import Suppressed
from search.store.writer import Writer
from search.values.text import printable
from search.values.times import now
from search.values.urls import Url

MAX_PROBLEMS_KEPT = 500
# A running scan gives a sign of life every second, unless it is waiting to write.
_SILENT_SECONDS = 300
_COUNTED = ["counts", "problems", "hidden_problems", "problem_count"]


def run_scan(
    start: Url,
    options: CrawlOptions | Callable[[], CrawlOptions],
    *,
    target: Target | None = None,
    log: Callable[[str], None] = lambda message: None,
    progress: Callable[[CrawlReport], None] = lambda report: None,
    heartbeat: Callable[[], None] = lambda: None,
) -> tuple[Scan, CrawlReport]:
    """Crawl a URL, and store the crawl's record as a `Scan`.

    Options may be given as a function, so that a failure to make them is on record too.
    `heartbeat` is called every second, and may raise `Interrupted`.
    """
    scan = Scan.objects.create(
        url=str(start), host_name=start.host, target=target, started=now(), updated=now()
    )

    problems: list[str] = []
    problem_count = 0

    def note(message: str) -> None:
        nonlocal problem_count
        problem_count += 1
        if len(problems) < MAX_PROBLEMS_KEPT:
            problems.append(printable(message))
        log(message)

    writer = Writer(note, scan=scan)
    report = CrawlReport(writer.counts)

    def save() -> None:
        scan.counts |= numbers_of(report)
        scan.summary, scan.updated = report.summary(), now()
        scan.server = report.server
        _set_problems(scan, list(problems), problem_count, Suppressed.load())
        columns = ["outcome", "could_not_look", "summary", "server", "updated"]
        scan.save(update_fields=[*columns, *_COUNTED])

    def beat() -> None:
        heartbeat()
        save()

    outcome = Scan.Outcome.INTERRUPTED
    try:
        chosen = options() if callable(options) else options
        release_connection()
        crawl(start, chosen, scan, writer, report, log=note, progress=progress, heartbeat=beat)
        outcome = _outcome(report)
    except Interrupted:
        raise
    except Error as error:
        report.stopped = f"the database failed: {cause_of(error)}"
        raise
    except Exception as error:
        outcome = Scan.Outcome.FAILED
        is_explained = isinstance(error, ImproperlyConfigured)
        report.stopped = str(error) if is_explained else "an error, which is in the log"
        if is_explained:
            note(report.stopped)
        raise
    finally:
        scan.outcome = outcome
        scan.could_not_look = report.could_not_look or outcome == Scan.Outcome.INTERRUPTED
        scan.counts |= change_counts(scan)
        save()
    return scan, report


def numbers_of(report: CrawlReport) -> dict[str, int]:
    return {
        field.name: getattr(report, field.name) for field in fields(report) if field.type is int
    }


def _outcome(report: CrawlReport) -> Scan.Outcome:
    if report.is_complete:
        return Scan.Outcome.COMPLETE
    if not report.could_not_look and not report.directories:
        # The listing is closed, and whatever it once listed has been accounted for.
        return Scan.Outcome.COMPLETE
    return Scan.Outcome.FAILED if report.read_nothing else Scan.Outcome.INCOMPLETE


def change_counts(scan: Scan) -> dict[str, int]:
    counts = dict(
        exclude_suppressed(scan.differences.order_by()).values_list("kind").annotate(Count("id"))
    )
    return {f"newly_{kind.name.lower()}": counts.get(kind, 0) for kind in ScanChange.Kind}


def _set_problems(scan: Scan, kept: list[str], count: int, suppressed: Suppressed) -> None:
    scan.hidden_problems = list(filter(suppressed.is_named_in, kept))
    scan.problems = [problem for problem in kept if problem not in scan.hidden_problems]
    scan.problem_count = count - len(scan.hidden_problems)


def recount_scans(scans: QuerySet[Scan]) -> None:
    """Count finished scans' changes and problems again, after suppressions have changed."""
    suppressed = Suppressed.load()
    for scan_id in list(scans.exclude(outcome=Scan.Outcome.RUNNING).values_list("id", flat=True)):
        for scan in Scan.objects.filter(id=scan_id):
            hidden = scan.hidden_problems
            _set_problems(
                scan, scan.problems + hidden, scan.problem_count + len(hidden), suppressed
            )
            scan.counts |= change_counts(scan)
            scan.save(update_fields=_COUNTED)


def close_abandoned(scans: QuerySet[Scan], silent_seconds: int = _SILENT_SECONDS) -> None:
    """Mark scans as interrupted if they have gone silent, as when their process was killed."""
    for scan in scans.filter(outcome=Scan.Outcome.RUNNING, updated__lte=now() - silent_seconds):
        abandoned = Scan.objects.filter(id=scan.pk)
        abandoned.update(outcome=Scan.Outcome.INTERRUPTED)
        recount_scans(abandoned)
