"""The counters of a crawl, for its progress line and its final summary."""

from dataclasses import dataclass, field

from search.store.writer import Counts
from search.values.sizes import format_size
from search.values.text import counted


@dataclass
class CrawlReport:
    counts: Counts = field(default_factory=Counts)
    directories: int = 0
    files: int = 0
    hashed_bytes: int = 0
    unlisted: int = 0
    """Files that no listing names, but that answer."""
    gone: int = 0
    refused: int = 0
    """Listed files whose own URLs refuse them."""
    partly_inspected: int = 0

    closed_directories: int = 0
    """Directories that were refused, were not found, or showed a page instead of a listing."""
    never_listed: int = 0
    """Closed directories that have never shown a listing, so their files are unknown."""
    unused_rows: int = 0
    """Rows of a listing that look like entries, but have no usable link."""
    failed_directories: int = 0
    """Directories that could not be read, or were read only in part."""
    unread_files: int = 0
    """Files that could not be read, and were indexed from the listing alone."""
    unchecked_files: int = 0
    """Unlisted files whose own URLs gave no clear answer."""
    out_of_bounds: int = 0
    robots_skipped: int = 0
    too_deep: int = 0
    excluded: int = 0
    suppressed: int = 0
    doubts: int = 0
    """Closed directories whose answer may have been a listing that we cannot read."""
    server: str = ""
    """The `Server` header of the listings."""
    stopped: str | None = None
    """Why the crawl ended early, if it did."""

    @property
    def _gaps(self) -> int:
        unread = self.failed_directories + self.doubts + self.unused_rows
        return unread + self.unchecked_files + self.out_of_bounds

    @property
    def could_not_look(self) -> bool:
        """Whether anything was missed or skipped, so that finding nothing would prove nothing."""
        passed_over = self.robots_skipped + self.too_deep + self.excluded + self.suppressed
        unanswered = self.unread_files - self.refused
        return bool(self.stopped or self._gaps or passed_over or unanswered)

    @property
    def is_complete(self) -> bool:
        return not (self.stopped or self._gaps or self.closed_directories or self.unread_files)

    @property
    def read_nothing(self) -> bool:
        return not (
            self.is_complete or self.stopped or self.directories or self.unlisted or self.gone
        )

    def progress(self) -> str:
        return (
            f"{counted(self.files, 'file')} in "
            f"{counted(self.directories, 'directory', 'directories')}, "
            f"{format_size(self.hashed_bytes)} hashed"
        )

    def __str__(self) -> str:
        return "; ".join([f"{self.progress()}: {self.counts}", *self._remarks()])

    def summary(self) -> str:
        """Return the summary to store with a scan. The scan counts the changes itself."""
        return "; ".join([self.progress(), *self._remarks()])

    def _remarks(self) -> list[str]:
        missed = self.closed_directories + self.failed_directories
        remarks = [
            (self.gone, f"{self.gone:,} gone"),
            (self.unlisted, f"{self.unlisted:,} unlisted but still there"),
            (self.refused, f"{self.refused:,} listed but refused"),
            (self.partly_inspected, f"{self.partly_inspected:,} inspected only in part"),
            (self.unused_rows, f"{counted(self.unused_rows, 'row')} not understood"),
            (missed, f"{counted(missed, 'directory', 'directories')} missed"),
            (self.unread_files, f"{counted(self.unread_files, 'file')} not read"),
            (self.unchecked_files, f"{counted(self.unchecked_files, 'file')} not checked"),
            (self.out_of_bounds, f"{self.out_of_bounds:,} listed outside the start URL"),
            (self.robots_skipped, f"{self.robots_skipped:,} skipped for robots.txt"),
            (self.excluded, f"{self.excluded:,} excluded"),
            (self.suppressed, f"{self.suppressed:,} suppressed"),
            (self.too_deep, f"{self.too_deep:,} below the chosen depth"),
            (self.stopped, f"stopped: {self.stopped}"),
        ]
        return [remark for applies, remark in remarks if applies]
