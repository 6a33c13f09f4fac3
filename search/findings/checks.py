"""Asking again for reported files, by their own URLs, since hiding a listing removes nothing."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Count, Max

from search.backends.database import matching_ids
from search.backends.loading import load_records
from search.crawl.files import FileReader, IsDirectory, refusal_in
from search.crawl.options import CrawlOptions
from search.crawl.pool import first_of
from search.crawl.scope import Scope
from search.findings.report import fixed_files, report_on
from search.hosts.summary import host_query
from search.http.client import Client
from search.http.responses import FetchError, NoAnswer, Refused
from search.listings.entries import Entry, directory_of
from search.models import Check, Host, Observation, Target
from search.models.suppression import Suppressed
from search.monitoring import targets
from search.monitoring.coverage import count_exposed_on
from search.query.budget import query_budget, time_budget
from search.query.rules import active_rules
from search.store.outbox import write_transaction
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
    result: Check.Result
    detail: str
    refusal: Refusal | None = None


def _not_checked(cause: object) -> _Outcome:
    return _Outcome(Check.Result.NOT_CHECKED, str(cause))


def last_check_id() -> int:
    """Return a mark for `HostCheck`: every result that is stored from now on has a higher id."""
    return Check.objects.aggregate(last=Max("id"))["last"] or 0


class HostCheck:
    """One check of all the files on a host that rules raise, or raised before they were fixed.

    Results are stored batch by batch. A check that was cut off goes on where it stopped if it is
    given the same `since`, which comes from `last_check_id`.
    """

    def __init__(self, host: Host, since: int) -> None:
        self._host = host
        self._results = Check.objects.filter(observation__host=host, id__gt=since)
        self._unanswered: Counter[int] = Counter()
        self._outcomes: dict[int, _Outcome] = {}

    def run(self, goes_on: Callable[[int, int], bool]) -> bool:
        """Check files while `goes_on(done, total)`. Return whether all of them were checked."""
        done = set(self._results.values_list("observation", flat=True))
        waiting = [row_id for row_id in self._ids() if row_id not in done]
        total = len(done) + len(waiting)

        async def watch(before: int) -> None:
            while goes_on(before + len(self._outcomes), total):
                await asyncio.sleep(_POLL_SECONDS)

        for start in range(0, len(waiting), _BATCH_SIZE):
            ids = waiting[start : start + _BATCH_SIZE]
            found = load_records(ids)
            records, self._outcomes = [found[i] for i in ids if i in found], {}
            current = list(targets.authorised().filter(host_name=self._host.name))
            asking = self._ask_all(records, current, Suppressed.load())
            asyncio.run(first_of(asking, watch(len(done) + start)))
            _save(records, self._outcomes)
            count_exposed_on([self._host.pk])
            if len(self._outcomes) < len(records):
                return False
        return True

    def summary(self) -> str:
        counts = dict(self._results.values_list("result").annotate(Count("id")))
        return ", ".join(f"{counts.get(r, 0):,} {r.label}" for r in Check.Result) + "."

    def _ids(self) -> list[int]:
        """Return the files to check, starting with those that the report shows."""
        ids = dict.fromkeys(item.record.id for item in report_on(self._host).evidence)
        queries = (host_query(self._host), fixed_files(self._host))
        with time_budget(query_budget(_BUDGETS_TO_FIND_FILES)):
            for (_, condition), query in product(active_rules(), filter(None, queries)):
                ids |= dict.fromkeys(matching_ids(query.narrowed([condition]).condition) or ())
        return list(ids)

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
    for target in sorted(current, key=lambda target: -len(target.directory)):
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
        return _Outcome(Check.Result.FIXED, str(error), refusal_in(error))
    except IsDirectory:
        return _Outcome(Check.Result.FIXED, "it is now a directory", Refusal.MISSING)
    except NoAnswer:
        raise
    except FetchError as error:
        return _not_checked(error)
    return _Outcome(Check.Result.REACHABLE, "the server answered 200")


def _save(records: Sequence[Record], outcomes: dict[int, _Outcome]) -> None:
    writer = Writer()
    with write_transaction():
        # A scan may have replaced some of them meanwhile.
        rows = Observation.objects.filter(id__in=outcomes).exclude(status=Status.REPLACED)
        kept = set(rows.values_list("id", flat=True))
        Check.objects.filter(observation__in=kept).delete()
        Check.objects.bulk_create(
            Check(observation_id=i, result=outcomes[i].result, detail=outcomes[i].detail)
            for i in kept
        )
        writer.write(filter(None, (_updated(r, outcomes[r.id]) for r in records if r.id in kept)))
    writer.finish()


def _updated(record: Record, outcome: _Outcome) -> Record | None:
    """Return the record to store, if the answer changes what the index says of the file."""
    record = replace(record, facts=HostFacts(), is_answer=True, refusal=outcome.refusal)
    if outcome.result == Check.Result.FIXED:
        if outcome.refusal == Refusal.DENIED and not record.is_unlisted:
            record.refusal = Refusal.LISTED
        # It keeps its `last_seen`, which is when it was last there.
        return replace(record, status=Status.GONE)
    if outcome.result == Check.Result.REACHABLE and record.status == Status.GONE:
        return replace(record, status=Status.PRESENT, last_seen=max(now(), record.last_seen))
    return None
