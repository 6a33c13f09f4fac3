"""The state that both phases of a crawl share: client, database, budgets and report."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings

from search.crawl.database import CrawlDatabase, StoredFile
from search.crawl.files import FileReader, UnreadableBody
from search.crawl.options import CrawlOptions
from search.crawl.pool import Pool, Stop, StopSoon
from search.crawl.report import CrawlReport
from search.crawl.scope import Scope
from search.http.client import Client
from search.http.options import is_upgrade
from search.http.responses import FetchError, Refused
from search.listings.entries import Entry
from search.models.names import listing_key
from search.models.suppression import Suppressed
from search.values.record import Record, Refusal
from search.values.sizes import format_size
from search.values.urls import Url

if TYPE_CHECKING:
    from search.crawl.inspecting import CrawlInspector


class CrawlSession:
    def __init__(
        self,
        start: Url,
        options: CrawlOptions,
        client: Client,
        db: CrawlDatabase,
        suppressed: Suppressed,
        report: CrawlReport,
        log: Callable[[str], None],
        progress: Callable[[CrawlReport], None],
        inspector: "CrawlInspector | None",
    ) -> None:
        self.start, self.options, self.client, self.db = start, options, client, db
        self.report, self.log = report, log
        self.scope = Scope(start, client, suppressed, obeys_robots=options.obeys_robots)
        self.files = FileReader(client, self.scope, self._count_bytes, inspector, self._reserve)
        self._reserved_bytes = 0
        self._inspector = inspector
        # One extra, so that a connection is reused while its last response is being processed.
        self.pool = Pool(options.access.connections + 1, lambda: progress(report))
        self.listing_key = listing_key(start)

    def _reserve(self, size_bytes: int) -> None:
        """Set aside bytes for a download, so that parallel ones do not all end unfinished."""
        if (budget := self.options.max_bytes) is None:
            return
        if size_bytes > budget:
            raise UnreadableBody(f"it is larger than the whole budget of {format_size(budget)}")
        needed = max(self._reserved_bytes, self.report.hashed_bytes) + size_bytes
        if needed > budget:
            raise StopSoon(f"the budget of {format_size(budget)} is spent")
        self._reserved_bytes = needed

    def _count_bytes(self, count: int) -> None:
        self.report.hashed_bytes += count
        if self.options.max_bytes is not None and self.report.hashed_bytes > self.options.max_bytes:
            raise Stop(f"the budget of {format_size(self.options.max_bytes)} is spent")

    async def store(self, record: Record, *, is_unlisted: bool = False) -> None:
        record.listing_key, record.is_unlisted = self.listing_key, is_unlisted
        if record.inspection:
            self.report.partly_inspected += bool(record.inspection.gap)
            for problem in record.inspection.problems:
                self.log(f"{record.url}: {problem}")
        await self.db.add(record)

    def is_responsible_for(self, url: Url, key: int | None) -> bool:
        """Whether this crawl must recheck a URL that was listed by a crawl with that key."""
        start, is_by_this_start = self.start, key == self.listing_key
        if self.scope.contains(url):
            return is_by_this_start or not start.query
        # A server that used to upgrade this crawl to https may have stopped, and kept the files.
        was_upgraded = is_upgrade(start, url) and (start.port == 80) == (url.port == 443)
        return is_by_this_start and was_upgraded

    def is_excluded(self, url: Url) -> bool:
        return self.options.excludes(self.scope.relative_path(url))

    def skip_if_suppressed(self, url: Url) -> bool:
        """Count the URL if it is suppressed, and return whether it is. No message may name it."""
        is_suppressed = self.scope.suppressed.hides(url)
        self.report.suppressed += is_suppressed
        return is_suppressed

    async def is_allowed(self, url: Url) -> bool:
        if self.skip_if_suppressed(url):
            return False
        if await self.scope.robots_allow(url):
            return True
        self.report.robots_skipped += 1
        self.log(f"{url}: skipped: robots.txt forbids it; see --ignore-robots")
        return False

    def needs_inspection(self, version: int | None) -> bool:
        """Whether to read a file that this version of the inspector, or none, has inspected."""
        return self._inspector is not None and version != self._inspector.version

    async def request(self, entry: Entry, stored: StoredFile | None) -> Record | None:
        """Request as little as is needed about a file. Return None if the listing is enough."""
        describe = partial(self.files.describe, entry, trusts_head=not stored or stored.is_served)
        if not self.options.hashes:
            return None if _listing_is_enough(entry, stored) else await describe()
        must_read = self.needs_inspection(stored.inspector if stored else None)
        was_read = stored and (stored.is_measured or (self._inspector and stored.is_too_large))
        if stored and was_read and not (self.options.rehashes or must_read):
            is_exact = entry.has_exact_size and entry.modified_is_exact
            if stored.is_served and is_exact and stored.has_version(entry.size, entry.modified):
                return None
            record = await describe()
            if record.size_is_exact and stored.has_version(record.size, record.modified):
                return record
        is_too_large = entry.has_exact_size and (entry.size or 0) > settings.MAX_HASH_BYTES
        if is_too_large and not self._inspector:
            record = await describe()
        else:
            record = await self.files.measure(entry)
        if not record.is_measured:
            limit = format_size(settings.MAX_HASH_BYTES)
            self.log(f"{entry.url}: indexed without hashes: it is over the limit of {limit}")
        return record

    def note_unread(self, record: Record, error: FetchError) -> None:
        """Report a listed file that could not be read, and put any refusal in its record."""
        self.report.unread_files += 1
        self.log(f"{record.url}: indexed as listed, but not read: {error}")
        if isinstance(error, Refused):
            self.report.refused += 1
            record.refusal, record.is_answer = Refusal.LISTED, True
        elif isinstance(error, UnreadableBody):
            record.refusal, record.is_answer = None, True


def _listing_is_enough(entry: Entry, stored: StoredFile | None) -> bool:
    """Whether a crawl that does not hash can store the file without requesting its headers."""
    if not entry.has_exact_size or entry.modified is None or entry.may_be_directory:
        return False
    if stored is None:
        return True
    if not stored.is_served:
        return False
    if stored.modified is None or not stored.modified_is_exact:
        return True
    # An exact stored time must be confirmed exactly, above all when a hash depends on it.
    if entry.modified_is_exact or stored.is_measured:
        return entry.modified_is_exact and entry.modified == stored.modified
    return 0 <= stored.modified - entry.modified < 60
