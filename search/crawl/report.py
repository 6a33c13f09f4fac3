"""How a crawl is going, and in the end how it went."""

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

    closed_directories: int = 0
    """The server refused them, has no such thing, or shows a page in their place."""
    never_listed: int = 0
    """Those of them that have never shown a listing, so that nothing is known of their files."""
    unused_rows: int = 0
    """Rows of a listing that look like entries, but lead to none."""
    failed_directories: int = 0
    """Nothing could be learnt of them, or not everything."""
    unread_files: int = 0
    """Indexed with only what the listing says, because reading them failed."""
    unchecked_files: int = 0
    """Not listed, and their own URLs gave no clear answer."""
    out_of_bounds: int = 0
    robots_skipped: int = 0
    too_deep: int = 0
    excluded: int = 0
    suppressed: int = 0
    doubts: int = 0
    """Closed directories whose answer may have been a listing that we cannot read."""
    server: str = ""
    """What the server that gave the listings calls itself."""
    stopped: str | None = None
    """Why it ended before its work did."""

    @property
    def _gaps(self) -> int:
        unread = self.failed_directories + self.doubts + self.unused_rows
        return unread + self.unchecked_files + self.out_of_bounds

    @property
    def could_not_look(self) -> bool:
        """Whether, wherever it found nothing, that may be because it did not get to see."""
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
        """For a scan's record, which counts what changed for itself."""
        return "; ".join([self.progress(), *self._remarks()])

    def _remarks(self) -> list[str]:
        missed = self.closed_directories + self.failed_directories
        remarks = [
            (self.gone, f"{self.gone:,} gone"),
            (self.unlisted, f"{self.unlisted:,} unlisted but still there"),
            (self.refused, f"{self.refused:,} listed but refused"),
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
