"""Sample targets, one in each coverage state, with their scans. Workers never scan them."""

from datetime import timedelta

from django.utils.timezone import localdate

from search.crawl.report import CrawlReport
from search.demo.samples import DATA, INTRANET, LEGACY, SHOP, UNPLACED
from search.models import Observation, Owner, Scan, ScanChange, Target
from search.monitoring.scan_changes import KINDS
from search.monitoring.scans import change_counts, numbers_of
from search.monitoring.targets import key_of, save_target
from search.values.record import Status
from search.values.times import now
from search.values.urls import parse_url

_WEB, _OFFICE, _RESEARCH = "Web team (sample)", "Office IT (sample)", "Research (sample)"
_WITH_HISTORY = {
    INTRANET.url: (_WEB, "nginx/1.22.1"),
    LEGACY.url: (_OFFICE, "Microsoft-IIS/10.0"),
    DATA.url: (_RESEARCH, "Apache/2.4.62"),
}


def add_targets() -> None:
    _add_exposing_target()
    failing = CrawlReport(failed_directories=1)
    _add_target(UNPLACED.url, _OFFICE, failing, "cannot connect: Connection refused")
    closed = CrawlReport(closed_directories=1)
    _add_target("https://docs.sample.example.org/", _WEB, closed, "the server answered 403")
    unlisted = CrawlReport(closed_directories=1, never_listed=1)
    page = "the server shows a page there, not a listing"
    _add_target("https://www.sample.example.org/", _WEB, unlisted, page)
    _add_target("https://new.sample.example.org/", _WEB, None)
    # With its schedule off, nothing is sent.
    web_team = Owner.objects.filter(name=_WEB, email="", next_digest=None)
    web_team.update(email="web-team@sample.example.org", schedule=Owner.Schedule.OFF)


def add_history_targets() -> list[Target]:
    """Add the targets that give the sample history its owners. They have no scan yet."""
    targets = (_new_target(url, owner) for url, (owner, _) in _WITH_HISTORY.items())
    return [target for target in targets if target]


def add_history_scans(targets: list[Target]) -> None:
    for target in targets:
        rows = Observation.objects.filter(host__name=target.host_name, port=target.start.port)
        present = rows.filter(status=Status.PRESENT, is_sample=True)
        directories = present.values("directory").distinct().count()
        report = CrawlReport(directories=directories, files=present.count())
        report.server = _WITH_HISTORY[target.url][1]
        _add_scan(target, report)


def _add_exposing_target() -> None:
    rows = Observation.objects.filter(host__name=parse_url(SHOP.url).host, is_sample=True)
    present = rows.filter(status=Status.PRESENT)
    found = {
        ScanChange.Kind.ADDED: present.filter(directory__text="/backup/"),
        ScanChange.Kind.CHANGED: present.filter(name__text=".env"),
        ScanChange.Kind.GONE: rows.filter(status=Status.GONE),
        ScanChange.Kind.UNLISTED: present.filter(is_unlisted=True),
    }
    gone, unlisted = found[ScanChange.Kind.GONE].count(), found[ScanChange.Kind.UNLISTED].count()
    files = present.count() - unlisted
    directories = present.values("directory").distinct().count()
    report = CrawlReport(directories=directories, files=files, unlisted=unlisted, gone=gone)
    report.server = "nginx"
    if scan := _add_target(SHOP.url, _WEB, report):
        ScanChange.objects.bulk_create(
            ScanChange(scan=scan, kind=kind, observation=row)
            for kind in found
            for row in found[kind]
        )
        scan.counts |= change_counts(scan)
        scan.save()


def _add_target(url: str, owner: str, report: CrawlReport | None, cause: str = "") -> Scan | None:
    target = _new_target(url, owner)
    return _add_scan(target, report, cause) if target and report else None


def _new_target(url: str, owner: str) -> Target | None:
    if Target.objects.filter(key=key_of(parse_url(url))).exists():
        return None
    target = Target(url=url, owner=owner, authorised_by=owner, is_sample=True)
    target.authorised_until = localdate() + timedelta(days=3650)
    save_target(target)
    return target


def _add_scan(target: Target, report: CrawlReport, cause: str = "") -> Scan:
    # A failure shows only if no file has been seen since.
    ended = now() if report.could_not_look else now() - 3600
    target.last_scan = Scan.objects.create(
        url=target.url,
        host_name=target.host_name,
        server=report.server,
        target=target,
        started=ended - 12,
        updated=ended,
        outcome=Scan.Outcome.FAILED if report.could_not_look else Scan.Outcome.COMPLETE,
        could_not_look=report.could_not_look,
        summary=report.summary(),
        counts=numbers_of(report) | {f"newly_{kind}": 0 for kind in KINDS},
        problems=[f"{target.url}: missed: {cause}"] * bool(cause),
        problem_count=bool(cause),
    )
    save_target(target)
    return target.last_scan


def remove_targets() -> None:
    Scan.objects.filter(target__is_sample=True).delete()
    Target.objects.filter(is_sample=True).delete()


def remove_owners() -> None:
    """Delete the sample owners, unless one has been given a real target or finding."""
    samples = Owner.objects.filter(name__in=[_WEB, _OFFICE, _RESEARCH])
    samples.filter(targets=None, finding=None).delete()
