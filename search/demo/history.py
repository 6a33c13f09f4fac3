"""Six months of sample findings, replayed through the writer and the reconciler."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from enum import Enum, auto
from typing import NamedTuple

from search.demo.samples import DATA, INTRANET, LEGACY, SampleHost, made_up_hashes
from search.findings.decisions import Action, Decision, decide_batch
from search.findings.ledger import Ledger, changing_findings
from search.findings.review import Review, load_findings
from search.findings.services import items_of
from search.models import Finding, Observation
from search.models.findings import CheckResult
from search.store.writer import Writer
from search.values.record import Record, Refusal, Status
from search.values.times import DAY_SECONDS, HOUR_SECONDS, now, to_datetime
from search.values.urls import parse_url

ANALYST = "analyst (sample)"


class Move(Enum):
    """What a file does."""

    SERVED = auto()
    GONE = auto()
    CHECKED_GONE = auto()


class Say(NamedTuple):
    """What the analyst does."""

    action: Action
    reason: str
    days_accepted: int = 0


SERVED, GONE, CHECKED_GONE = Move
_TOLD = Say(Action.COMMENT, "Told the owner, who will move it.")
_REMINDED = Say(Action.COMMENT, "Reminded the owner. It waits for the next release.")
_CHANGED = Say(Action.CHANGED, "The owner has replaced everything in it.")
_PUBLIC = Say(Action.DISMISS, "It is published on purpose.")
_FOR_A_MONTH = Say(Action.ACCEPT, "A supplier needs it until the migration ends.", 30)
_FOR_A_YEAR = Say(Action.ACCEPT, "The server is being retired.", 365)

# Each file's story, by how many days ago each step was. They share days, since each day is a write.
_STORIES: list[tuple[SampleHost, str, dict[int, Move | Say]]] = [
    (INTRANET, "export/staff.sql", {165: SERVED, 160: _TOLD, 148: CHECKED_GONE}),
    (INTRANET, "export/payroll.sql.gz", {165: SERVED, 131: GONE, 40: SERVED, 33: _REMINDED}),
    (INTRANET, "wiki/.htpasswd", {165: SERVED, 160: CHECKED_GONE, 148: _CHANGED}),
    (INTRANET, "wiki/settings.php.bak", {165: SERVED, 124: GONE}),
    (INTRANET, "wiki/error.log", {165: SERVED, 66: GONE}),
    (INTRANET, "wiki/index.php.orig", {131: SERVED, 103: GONE}),
    (INTRANET, "tools/.git/index", {103: SERVED, 96: CHECKED_GONE}),
    (INTRANET, "tools/.netrc", {40: SERVED, 33: CHECKED_GONE, 12: _REMINDED}),
    (INTRANET, "export/rota.sqlite", {12: SERVED, 5: CHECKED_GONE}),
    (INTRANET, "wiki/theme.css.old", {5: SERVED}),
    (LEGACY, "crm/contacts.mdb", {165: SERVED, 160: _FOR_A_MONTH, 124: SERVED, 96: GONE}),
    (LEGACY, "crm/web.config.bak", {165: SERVED, 148: _FOR_A_YEAR}),
    (LEGACY, "crm/import.log", {165: SERVED, 66: _TOLD}),
    (LEGACY, "certs/crm.pfx", {131: SERVED, 124: GONE, 103: _CHANGED}),
    (LEGACY, "crm/reports.accdb", {73: SERVED, 66: _TOLD, 12: _REMINDED}),
    (LEGACY, "crm/templates.bak", {73: SERVED, 40: GONE}),
    (DATA, "open/census.sqlite", {148: SERVED, 131: _PUBLIC}),
    (DATA, "open/harvest.log", {148: SERVED, 131: _PUBLIC}),
    (DATA, "jobs/nightly.dump", {131: SERVED, 124: GONE, 103: SERVED, 96: CHECKED_GONE}),
    (DATA, "jobs/.pgpass", {103: SERVED, 96: GONE, 73: _CHANGED}),
    (DATA, "jobs/survey.sql", {73: SERVED, 66: CHECKED_GONE}),
    (DATA, "jobs/loader.py~", {73: SERVED, 33: GONE}),
    (DATA, "jobs/cache.rdb", {40: SERVED, 33: GONE}),
    (DATA, "jobs/notebook.old", {33: SERVED, 5: GONE}),
    (DATA, "jobs/trial.sql", {5: SERVED, 0: CHECKED_GONE}),
]


def add_history(taken_hosts: Collection[str]) -> None:
    today, writer = now() - 2 * HOUR_SECONDS, Writer()
    days: defaultdict[int, list[tuple[Record, Move | Say]]] = defaultdict(list)
    still_served = []
    for number, (site, path, story) in enumerate(_STORIES):
        record = _record(site, path, 1_900 + 7_919 * number**2, today - max(story) * DAY_SECONDS)
        if record.url.host not in taken_hosts:
            for days_ago, step in story.items():
                days[days_ago].append((record, step))
            if [step for step in story.values() if isinstance(step, Move)][-1] == SERVED:
                still_served.append(replace(record, last_seen=today))
    for days_ago in sorted(days, reverse=True):
        with changing_findings(time=today - days_ago * DAY_SECONDS) as ledger:
            _replay(ledger, writer, days[days_ago])
    writer.write(still_served)
    writer.finish()


def _record(site: SampleHost, path: str, size_bytes: int, first_seen: int) -> Record:
    url = parse_url(site.url).child(path.encode())
    return Record(
        url=url,
        first_seen=first_seen,
        last_seen=first_seen,
        facts=site.facts,
        hashes=made_up_hashes(url.path),
        size=size_bytes,
        modified=first_seen - HOUR_SECONDS,
        is_answer=True,
        is_sample=True,
    )


def _replay(ledger: Ledger, writer: Writer, steps: list[tuple[Record, Move | Say]]) -> None:
    """Do one day's steps: first the analyst's, and then the files'."""
    hosts = {record.url.host for record, _ in steps}
    items = items_of(Finding.objects.filter(host__name__in=hosts).values_list("id", flat=True))
    ledger.who, moved = ANALYST, []
    for record, step in steps:
        findings = load_findings(item.finding.pk for item in items if item.record.url == record.url)
        if isinstance(step, Say):
            until = to_datetime(ledger.time).date() + timedelta(days=step.days_accepted)
            decide_batch(ledger, findings, Decision(step.action, step.reason, until))
        elif step == SERVED:
            moved.append(replace(record, last_seen=ledger.time))
        else:
            gone = replace(record, status=Status.GONE, refusal=Refusal.MISSING)
            moved.append(replace(gone, last_seen=ledger.time - DAY_SECONDS))
            for finding in findings if step == CHECKED_GONE else ():
                ledger.record_check(finding, CheckResult.FIXED, "the server answered 404")
    ledger.save()
    ledger.who = ""
    writer.write(moved)
    names = [record.url.name.decode() for record in moved]
    files = Observation.objects.filter(host__name__in=hosts, name__text__in=names)
    Review(ledger).run([], list(files.values_list("id", flat=True)))
