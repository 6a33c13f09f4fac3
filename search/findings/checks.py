"""Asking again for reported files, by their own URLs, since hiding a listing removes nothing."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from django.core.exceptions import ImproperlyConfigured

from search.crawl.files import FileReader, IsDirectory, refusal_in
from search.crawl.options import CrawlOptions
from search.crawl.scope import Scope
from search.findings.report import Evidence, Report
from search.http.client import Client
from search.http.responses import FetchError, Refused
from search.listings.entries import Entry, directory_of
from search.models import Check, Observation, Target
from search.models.suppression import Suppressed
from search.monitoring import targets
from search.monitoring.coverage import count_exposed_on
from search.store import audit
from search.store.outbox import write_transaction
from search.store.writer import Writer
from search.values.record import HostFacts, Record, Refusal, Status
from search.values.times import now
from search.values.urls import DEFAULT_PORTS, Url

CHECK_SECONDS = 25


class _Outcome(NamedTuple):
    result: Check.Result
    detail: str
    refusal: Refusal | None = None


def _not_checked(cause: object) -> _Outcome:
    return _Outcome(Check.Result.NOT_CHECKED, str(cause))


_NO_TARGET = _not_checked("no current target covers it")
_NO_TIME = _not_checked(f"the {CHECK_SECONDS} seconds ran out; check again to go on")


def check_report(report: Report, who: object) -> None:
    """Those that have waited longest are asked for first, for as long as there is time."""
    audit.record(who, "checked", report.host)
    records = [item.record for item in sorted(report.evidence, key=_turn)]
    current = list(targets.authorised().filter(host_name=report.host.name))
    suppressed = Suppressed.load()
    outcomes: dict[int, _Outcome] = {}
    jobs: defaultdict[tuple[Target, Url], list[Record]] = defaultdict(list)
    for record in records:
        covering = _covering(current, record.url)
        outcomes[record.id] = _NO_TIME if covering else _NO_TARGET
        if covering:
            jobs[covering].append(record)

    async def ask_all() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(CHECK_SECONDS):
                for (target, root), covered in jobs.items():
                    try:
                        options = targets.options_of(target)
                        await _ask_under(target.start, root, options, suppressed, covered, outcomes)
                    except ImproperlyConfigured as error:
                        failure = _not_checked(error)
                        outcomes.update(dict.fromkeys((r.id for r in covered), failure))

    asyncio.run(ask_all())
    _save(records, outcomes)
    count_exposed_on([report.host.pk])


def _covering(current: list[Target], url: Url) -> tuple[Target, Url] | None:
    """The closest target, and its directory on the URL's own origin."""
    for target in sorted(current, key=lambda target: -len(target.directory)):
        root = directory_of(target.start)
        # As for a scan, a server may have upgraded it to https.
        if target.port is None and (url.scheme, url.port) == ("https", DEFAULT_PORTS["https"]):
            root = root._replace(scheme=url.scheme, port=url.port)
        if root.contains(url):
            return target, root
    return None


async def _ask_under(
    start: Url,
    root: Url,
    options: CrawlOptions,
    suppressed: Suppressed,
    records: list[Record],
    outcomes: dict[int, _Outcome],
) -> None:
    async with Client(options.access) as client:
        client.spellings.learn(start)
        scope = Scope(root, client, suppressed, obeys_robots=options.obeys_robots)
        files, waiting = FileReader(client, scope, lambda count: None), iter(records)

        async def work() -> None:
            for record in waiting:
                outcomes[record.id] = await _ask(record, options, scope, files)

        await asyncio.gather(*(work() for _ in range(options.access.connections)))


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
    except FetchError as error:
        return _not_checked(error)
    return _Outcome(Check.Result.REACHABLE, "the server answered 200")


def _save(records: Sequence[Record], outcomes: dict[int, _Outcome]) -> None:
    writer = Writer()
    with write_transaction():
        # A scan may have replaced some of them meanwhile.
        rows = Observation.objects.filter(id__in=outcomes).exclude(status=Status.REPLACED)
        kept = set(rows.values_list("id", flat=True))
        checked = Check.objects.filter(observation__in=kept)
        earlier = set(checked.values_list("observation", flat=True))
        # What there was no time for keeps its earlier result, and is first in line next time.
        kept -= {row_id for row_id in earlier if outcomes[row_id] == _NO_TIME}
        checked.filter(observation__in=kept).delete()
        Check.objects.bulk_create(
            Check(observation_id=i, result=outcomes[i].result, detail=outcomes[i].detail)
            for i in kept
        )
        writer.write(news for r in records if r.id in kept and (news := _news(r, outcomes[r.id])))
    writer.finish()


def _news(record: Record, outcome: _Outcome) -> Record | None:
    record = replace(record, facts=HostFacts(), is_answer=True, refusal=outcome.refusal)
    if outcome.result == Check.Result.FIXED:
        if outcome.refusal == Refusal.DENIED and not record.is_unlisted:
            record.refusal = Refusal.LISTED
        # It keeps its `last_seen`, which is when it was last there.
        return replace(record, status=Status.GONE)
    if outcome.result == Check.Result.REACHABLE and record.status == Status.GONE:
        return replace(record, status=Status.PRESENT, last_seen=max(now(), record.last_seen))
    return None


def _turn(evidence: Evidence) -> int:
    check = evidence.check
    return 0 if check is None or check.detail == _NO_TIME.detail else check.checked
