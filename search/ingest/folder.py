"""Read a local folder as a web server would serve it, with dot-files and through links."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from search.ingest.context import Context
from search.values import InvalidValue
from search.values.fingerprint import Fingerprinter
from search.values.record import Record
from search.values.text import printable
from search.values.times import is_representable, now
from search.values.urls import Url

_CHUNK_BYTES = 2**20


class MeasuredFile(NamedTuple):
    record: Record
    path: bytes
    content: bytes | None
    """All of it, if it is small."""


@dataclass
class Contents:
    """The paths that were found in the imported folders."""

    files: set[int] = field(default_factory=set)
    """The hash() of each path on the server."""
    unread: list[bytes] = field(default_factory=list)
    """Paths that could not be read or entered, so that nothing is known of what is under them."""

    def is_missing(self, url: Url) -> bool:
        """Whether the folders certainly hold no file for this URL."""
        is_held = hash(url.path) in self.files or (url.query and not url.name)
        return not is_held and not (url.path + b"/").startswith(tuple(self.unread))


def read_folder(
    path: str | os.PathLike[str],
    base_url: Url,
    context: Context,
    contents: Contents | None = None,
    *,
    dry_run: bool = False,
) -> Iterator[Record]:
    """Yield a record for each file, and add its path to `contents`."""
    files = _files_under(os.fsencode(path), base_url, context, contents or Contents())
    if not context.inspects:
        return (file.record for file in files)
    from search.ingest.inspecting import with_inspections  # Other imports need not load it.

    return with_inspections(files, context, dry_run=dry_run)


def _files_under(
    root: bytes, base_url: Url, context: Context, contents: Contents
) -> Iterator[MeasuredFile]:
    # Each directory is queued with the identities of its ancestors, to detect link loops.
    waiting = [(b"", {_identity(os.stat(root))})]
    while waiting:
        directory, ancestors = waiting.pop()
        try:
            names = sorted(os.listdir(os.path.join(root, directory)))
        except OSError as error:
            if not directory:
                raise
            contents.unread.append(base_url.path + directory)
            context.reject(printable(os.path.join(root, directory)), error.strerror)
            continue
        for name in names:
            full_path = os.path.join(root, directory + name)
            place, served_at = printable(full_path), base_url.path + directory + name
            try:
                if os.path.islink(full_path) and not os.path.exists(full_path):
                    context.log(f"{place}: skipped: the link leads nowhere")
                    continue
                status = os.stat(full_path)
                if stat.S_ISREG(status.st_mode):
                    contents.files.add(hash(served_at))
                    yield _measure(full_path, base_url.child(directory + name), place)
                elif not stat.S_ISDIR(status.st_mode):
                    context.log(f"{place}: skipped: not a regular file")
                elif _identity(status) in ancestors:
                    contents.unread.append(served_at + b"/")
                    context.log(f"{place}: skipped: the link leads back to a folder above it")
                else:
                    waiting.append((directory + name + b"/", ancestors | {_identity(status)}))
            except (OSError, InvalidValue) as error:
                contents.unread.append(served_at + b"/")
                context.reject(place, getattr(error, "strerror", error))


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _measure(path: bytes, url: Url, place: str) -> MeasuredFile:
    fingerprinter, last = Fingerprinter(), b""
    with open(path, "rb", buffering=0) as file:
        modified = os.fstat(file.fileno()).st_mtime_ns // 10**9
        while chunk := file.read(_CHUNK_BYTES):
            fingerprinter.update(last := chunk)
    hashes, size, mime = fingerprinter.result(url.name)
    seen = now()
    record = Record(
        url=url,
        hashes=hashes,
        size=size,
        mime=mime,
        modified=modified if is_representable(modified) else None,
        first_seen=seen,
        last_seen=seen,
        is_measured=True,
        source=place,
    )
    return MeasuredFile(record, path, last if len(last) == size else None)
