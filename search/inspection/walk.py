"""Inspect one file, and each member of it if it is an archive."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from search.ecosystems.base import ManifestKind
from search.inspection import databases, limits, text
from search.inspection.archives import Member, members_of
from search.inspection.binary import format_of
from search.inspection.candidates import Secret
from search.inspection.compression import WITH_LARGE_WINDOW, compression_of, decompress
from search.inspection.engine import Engine
from search.inspection.limits import Budget, OverBudget, Unreadable
from search.inspection.manifests import read_manifest
from search.inspection.member_names import label_by_name
from search.inspection.names import PASSWORD_HASH
from search.inspection.results import Results
from search.inspection.stream import Stream, chunks_of
from search.inspection.tables import label_of_old_workbook, label_of_table
from search.values.inspection import PRIVATE_KEY, Label
from search.values.text import storable

_WINDOW_BYTES = 2**19
# Each window repeats the end of the last, so that a key across their boundary is found.
_OVERLAP_BYTES = 2**14
_SAMPLE_BYTES = 2**16
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class Place(NamedTuple):
    member: str | None = None
    depth: int = 0
    window_bytes: int = limits.MAX_WINDOW_BYTES


class Walk:
    def __init__(self, engine: Engine, results: Results, is_cancelled: Callable[[], bool]) -> None:
        engine.load()
        self._engine, self._results, self._budget = engine, results, Budget(is_cancelled)

    def run(self, chunks: Iterable[bytes], kind: ManifestKind | None) -> bool:
        """Fill in the results, and return whether the kind of file was recognised."""
        try:
            stream = Stream(chunks)
            if kind:
                self._results.manifest = read_manifest(kind, stream)
            return self._visit(stream, Place())
        except OverBudget as cause:
            self._results.add_gap(None, str(cause), is_final=True)
        except MemoryError:
            self._results.add_gap(None, "there was not enough memory", is_final=True)
        return False

    def _visit(self, stream: Stream, place: Place) -> bool:
        try:
            head = stream.peek(_WINDOW_BYTES)
            if compression := compression_of(head):
                inner = _deeper(place)
                if compression in WITH_LARGE_WINDOW:
                    inner = inner._replace(window_bytes=limits.MAX_INNER_WINDOW_BYTES)
                expanded = self._counted(decompress(compression, stream, place.window_bytes))
                return self._visit(Stream(expanded), inner)
            if (members := members_of(stream, head)) is not None:
                self._visit_members(members, _deeper(place))
                return True
            return self._judge(stream, head, place.member)
        except Unreadable as cause:
            self._results.add_gap(place.member, str(cause))
            return False

    def _counted(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._budget.count_expanded(len(chunk))
            yield chunk

    def _visit_members(self, members: Iterator[Member], place: Place) -> None:
        for name, chunks, must_be_read in members:
            self._budget.count_member()
            name = storable(re.sub(r"^(?:\.?/)+", "", name)) or "(no name)"
            path = f"{place.member}!/{name}" if place.member else name
            if len(path) > limits.MAX_PATH_CHARACTERS:
                path = "…" + path[1 - limits.MAX_PATH_CHARACTERS :]
            self._results.add_member(path)
            content, found_before = self._counted(chunks), self._results.count
            self._results.in_archive.visit(path, stream := Stream(content))
            is_judged = self._visit(stream, place._replace(member=path))
            if not is_judged and self._results.count == found_before:
                self._results.add_label(label_by_name(path), path)
            for _ in content if must_be_read else ():
                pass

    def _judge(self, stream: Stream, head: bytes, member: str | None) -> bool:
        """Inspect a file that is not an archive."""
        results = self._results
        if head.startswith(databases.SQLITE):
            for label in sorted(databases.labels_of_sqlite(stream.peek(limits.IN_MEMORY_BYTES))):
                results.add_label(label, member)
            self._scan(stream, member, is_text=False)
            return True
        is_text = text.is_text(head)
        if binary := None if is_text and head[:512].isascii() else format_of(head):
            results.add_label(binary.label, member)
            if binary.is_private_key:
                results.add_secret(Secret(PRIVATE_KEY, head), member, None)
            self._scan(Stream([head[:_SAMPLE_BYTES]]) if binary.is_media else stream, member, False)
            return True
        if head.startswith(_OLD_OFFICE):
            results.add_label(label_of_old_workbook(head), member)
        elif not is_text and (encoding := text.wide_encoding(head)):
            stream, is_text = Stream(text.as_utf8(stream, encoding)), True
            head = stream.peek(_WINDOW_BYTES)
        if is_text:
            return self._judge_text(stream, head, member)
        self._scan(stream, member, is_text=False)
        return False

    def _judge_text(self, stream: Stream, head: bytes, member: str | None) -> bool:
        results, found_before = self._results, self._results.count
        start = head[:_SAMPLE_BYTES].decode("utf-8-sig", "replace")
        if databases.is_sql(start):
            self._judge_sql(stream, start, member)
            return True
        results.add_label(label_of_table(start), member)
        if databases.is_document_export(start):
            results.add_label(Label.DATABASE_ROWS, member)
        for line, digest in text.crypt_hashes(start):
            results.add_secret(Secret(PASSWORD_HASH, digest.encode()), member, line)
        self._scan(stream, member, is_text=True)
        if results.count == found_before and text.has_bare_value(start):
            if member is None:
                results.add_label(Label.BARE_VALUE, None)
            return False
        return results.count > found_before or text.is_recognised(start)

    def _judge_sql(self, stream: Stream, start: str, member: str | None) -> None:
        has_rows = False

        def look_for_rows(window: bytes) -> None:
            nonlocal has_rows
            if not has_rows and databases.has_rows(window.decode("utf-8-sig", "replace"), start):
                has_rows = True
                self._results.add_label(Label.DATABASE_ROWS, member)

        self._scan(stream, member, True, look_for_rows)
        if not has_rows:
            self._results.add_label(Label.DATABASE_SCHEMA, member)

    def _scan(
        self,
        stream: Stream,
        member: str | None,
        is_text: bool,
        on_window: Callable[[bytes], None] = lambda window: None,
    ) -> None:
        """Look for secrets, a window at a time."""
        is_escaped = is_text and text.has_escaped_source(stream.peek(_SAMPLE_BYTES))
        overlap, lines_before, size = b"", 0, 0
        for chunk in chunks_of(stream.read, _WINDOW_BYTES):
            if size >= limits.MAX_FILE_BYTES:
                raise Unreadable(f"only its first {limits.MAX_FILE_BYTES >> 20} MB were read")
            self._budget.check_time()
            size += len(chunk)
            window = overlap + (text.unescape(chunk) if is_escaped else chunk)
            on_window(window)
            # The rules need a delimiter after a value.
            ending = b"" if stream.peek(1) else b"\n"
            found = self._engine.secrets_in(window + ending, len(overlap) - 1, is_text=is_text)
            for at, secret in found:
                line = lines_before + window.count(b"\n", 0, at) + 1 if is_text else None
                self._results.add_secret(secret, member, line)
            if not ending:
                overlap = window[-_OVERLAP_BYTES:]
                lines_before += window.count(b"\n", 0, len(window) - len(overlap))


def _deeper(place: Place) -> Place:
    if place.depth >= limits.MAX_DEPTH:
        raise Unreadable(f"it is nested over {limits.MAX_DEPTH} levels deep")
    return place._replace(depth=place.depth + 1)
