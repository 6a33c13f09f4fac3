"""Asking again for reported files, by their own URLs, since hiding a listing removes nothing."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Count, Exists, F, OuterRef, QuerySet

from search.backends.loading import load_records
from search.crawl.files import FileReader, IsDirectory, refusal_in
from search.crawl.options import CrawlOptions
from search.crawl.pool import first_of
from search.crawl.scope import Scope
from search.findings.ledger import Kind, changing_findings
from search.http.client import Client
from search.http.responses import FetchError, NoAnswer, Refused
from search.listings.entries import Entry, directory_of
from search.models import Finding, FindingEvent, Observation, Target
from search.models.findings import CheckResult
from search.models.suppression import Suppressed
from search.monitoring import targets
from search.monitoring.coverage import count_exposed
from search.store.writer import Writer
from search.values.record import HostFacts, Record, Refusal, Status
from search.values.times import now
from search.values.urls import DEFAULT_PORTS, Url

_BATCH_SIZE = 500
_BUDGETS_TO_FIND_FILES = 12
_POLL_SECONDS = 0.1
# After this many requests in a row without an answer, a server is taken to be down.
_MAX_UNANSWERED = 20


class _Outcome(NamedTuple):
    result: CheckResult
    detail: str
    refusal: Refusal | None = None


def _not_checked(cause: object) -> _Outcome:
    return _Outcome(CheckResult.NOT_CHECKED, str(cause))


class FixCheck:
    """One check of the files of some findings.

    Results are stored batch by batch. A check that was cut off goes on where it stopped if it is
    given the same `since`, which is the id of the last event before it began.
    """

    def __init__(self, findings: QuerySet[Finding], since: int, who: object) -> None:
        events = FindingEvent.objects.filter(finding=OuterRef("pk"), id__gt=since)
        self._findings, self._who = findings, who
        self._is_done = Exists(events.filter(kind=Kind.CHECKED))
        self._unanswered: Counter[int] = Counter()
        self._outcomes: dict[int, _Outcome] = {}

    def run(self, goes_on: Callable[[int, int], bool]) -> bool:
        """Check files while `goes_on(done, total)`. Return whether all of them were checked."""
        done = self._findings.filter(self._is_done).values("observation").distinct().count()
        left = self._findings.filter(~self._is_done).exclude(observation__status=Status.REPLACED)
        # What is still to do comes first, and of that what a report shows.
        in_order = left.order_by(F("closed").asc(nulls_first=True), "-severity", "-id")
        waiting = list(dict.fromkeys(in_order.values_list("observation", flat=True)))
        total = done + len(waiting)

        async def watch(before: int) -> None:
            while goes_on(before + len(self._outcomes), total):
                await asyncio.sleep(_POLL_SECONDS)

        for start in range(0, len(waiting), _BATCH_SIZE):
            ids = waiting[start : start + _BATCH_SIZE]
            found = load_records(ids)
            records, self._outcomes = [found[i] for i in ids if i in found], {}
            hosts = {record.url.host for record in records}
            current = list(targets.authorised().filter(host_name__in=hosts))
            asking = self._ask_all(records, current, Suppressed.load())
            asyncio.run(first_of(asking, watch(done + start)))
            _save(records, self._outcomes, self._who)
            count_exposed(Target.objects.filter(host_name__in=hosts))
            if len(self._outcomes) < len(records):
                return False
        return True

    def summary(self) -> str:
        results = self._findings.filter(self._is_done).order_by().values_list("check_result")
        counts = dict(results.annotate(Count("observation", distinct=True)))
        text = ", ".join(f"{counts.get(result, 0):,} {result.label}" for result in CheckResult)
        moved = f", {counts.get('', 0):,} gone but still served at another URL"
        left = self._findings.filter(~self._is_done, observation__status=Status.REPLACED)
        if replaced := left.values("observation").distinct().count():
            text += f", {replaced:,} already replaced by other content"
        return f"{text}{moved * ('' in counts)}."

    async def _ask_all(
        self, records: list[Record], current: list[Target], suppressed: Suppressed
    ) -> None:
        by_target: defaultdict[tuple[Target, Url], list[Record]] = defaultdict(list)
        for record in records:
            if covering := _covering(current, record.url):
                by_target[covering].append(record)
            else:
                self._outcomes[record.id] = _not_checked("no current target covers it")
        for (target, root), covered in by_target.items():
            try:
                await self._ask_under(target, root, suppressed, covered)
            except ImproperlyConfigured as error:
                self._outcomes |= dict.fromkeys((r.id for r in covered), _not_checked(error))

    async def _ask_under(
        self, target: Target, root: Url, suppressed: Suppressed, records: list[Record]
    ) -> None:
        options = targets.options_of(target)
        async with Client(options.access) as client:
            client.spellings.learn(target.start)
            scope = Scope(root, client, suppressed, obeys_robots=options.obeys_robots)
            files, waiting = FileReader(client, scope, lambda count: None), iter(records)

            async def work() -> None:
                for record in waiting:
                    try:
                        if self._unanswered[target.pk] >= _MAX_UNANSWERED:
                            raise NoAnswer("it was not asked for, since the server keeps failing")
                        outcome = await _ask(record, options, scope, files)
                        self._unanswered[target.pk] = 0
                    except NoAnswer as error:
                        self._unanswered[target.pk] += 1
                        outcome = _not_checked(error)
                    self._outcomes[record.id] = outcome

            await asyncio.gather(*(work() for _ in range(options.access.connections)))


def _covering(current: list[Target], url: Url) -> tuple[Target, Url] | None:
    """Return the closest target above a URL, and that target's directory on the URL's origin."""
    on_host = (target for target in current if target.host_name == url.host)
    for target in sorted(on_host, key=lambda target: -len(target.directory)):
        root = directory_of(target.start)
        # As for a scan, a server may have upgraded it to https.
        if target.port is None and (url.scheme, url.port) == ("https", DEFAULT_PORTS["https"]):
            root = root._replace(scheme=url.scheme, port=url.port)
        if root.contains(url):
            return target, root
    return None


async def _ask(record: Record, options: CrawlOptions, scope: Scope, files: FileReader) -> _Outcome:
    url = record.url
    try:
        if options.excludes(scope.relative_path(url)):
            return _not_checked("its target excludes it")
        if not await scope.robots_allow(url):
            return _not_checked("robots.txt forbids it")
        await files.probe(Entry(url, url.file_name), record, trusts_head=False)
    except Refused as error:
        return _Outcome(CheckResult.FIXED, str(error), refusal_in(error))
    except IsDirectory:
        return _Outcome(CheckResult.FIXED, "it is now a directory", Refusal.MISSING)
    except NoAnswer:
        raise
    except FetchError as error:
        return _not_checked(error)
    return _Outcome(CheckResult.REACHABLE, "the server answered 200")


def _save(records: Sequence[Record], outcomes: dict[int, _Outcome], who: object) -> None:
    writer = Writer()
    with changing_findings(who) as ledger:
        # A scan may have replaced some of them meanwhile.
        rows = Observation.objects.filter(id__in=outcomes).exclude(status=Status.REPLACED)
        kept = set(rows.values_list("id", flat=True))
        for finding in Finding.objects.filter(observation__in=kept):
            result, detail, _ = outcomes[finding.observation_id]
            ledger.record_check(finding, result, detail)
        writer.write(filter(None, (_updated(r, outcomes[r.id]) for r in records if r.id in kept)))
    writer.finish()


def _updated(record: Record, outcome: _Outcome) -> Record | None:
    """Return the record to store, if the answer changes what the index says of the file."""
    record = replace(record, facts=HostFacts(), is_answer=True, refusal=outcome.refusal)
    if outcome.result == CheckResult.FIXED:
        if outcome.refusal == Refusal.DENIED and not record.is_unlisted:
            record.refusal = Refusal.LISTED
        # It keeps its `last_seen`, which is when it was last there.
        return replace(record, status=Status.GONE)
    if outcome.result == CheckResult.REACHABLE and record.status == Status.GONE:
        return replace(record, status=Status.PRESENT, last_seen=max(now(), record.last_seen))
    return None
