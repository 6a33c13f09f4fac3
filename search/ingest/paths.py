"""Turn paths into URLs, for formats that name no host."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from search.ingest.context import NeedsOption
from search.ingest.rows import read_row
from search.ingest.source import Source, first_lines
from search.values import InvalidValue
from search.values.record import Record
from search.values.text import quoted
from search.values.urls import Url

_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\.\\|\\\\")


def base_url_of(source: Source, kind: str) -> Url:
    if source.context.base_url is None:
        raise NeedsOption(f"{kind} names no host, so give --base-url, the URL of its top folder")
    return source.context.base_url


class Paths:
    """Builds the records of one source, whose rows have paths under the base URL."""

    def __init__(self, source: Source, kind: str, first_paths: Iterable[str] | None = None) -> None:
        """`first_paths` show whether a backslash separates folders. Without them, it never does."""
        self._source, self._context = source, source.context
        self._base_url = base_url_of(source, kind)
        self._is_from_windows = first_paths is not None and _is_from_windows(
            set(first_paths), has_crlf="\r\n" in source.head
        )
        self._may_be_from_windows = first_paths is not None
        lines = first_lines(source.head, 1000)
        self._is_padded = len(lines) > 1 and all(line[-1] in " \t" for line in lines[:-1])
        """An editor or a terminal has left space at the end of every line."""
        self.top = ""
        """The folder that the source was made in, if it says."""

    def record(
        self, place: str, path: str, values: Mapping[str, Any], *, is_literal: bool = False
    ) -> Record | None:
        """Build a record, or reject the row. With `is_literal`, a backslash is part of a name."""
        if path.endswith((" ", "\t")):
            how = "dropped, since every line has it" if self._is_padded else "kept as part of it"
            self._context.note(f"{self._source.name}: space at the end of a name is {how}")
            path = path.rstrip(" \t") if self._is_padded else path
        if "\\" in path and self._may_be_from_windows and not is_literal:
            if self._is_from_windows:
                path = path.replace("\\", "/")
            else:
                self._context.note(
                    f"{self._source.name}: it does not seem to be from Windows, "
                    "so a backslash is taken as part of a name"
                )
        try:
            url = self._url_of(path)
        except InvalidValue as error:
            self._context.reject(place, error)
            return None
        return read_row({**values, "url": str(url)}, self._context, place)

    def _url_of(self, path: str) -> Url:
        context, base_url = self._context, self._base_url
        prefix = (context.strip_prefix or self.top).replace("\\", "/").removesuffix("/") + "/"
        path = path.removeprefix("./")
        if prefix != "/" and path.startswith(prefix.removeprefix("./")):
            path = path.removeprefix(prefix.removeprefix("./"))
        elif context.strip_prefix and prefix != "/":
            raise InvalidValue(f"{quoted(path)} is not under {quoted(context.strip_prefix)}")
        elif re.match("/|[A-Za-z]:/", path):
            context.note("Absolute paths are kept whole under the base URL; see --strip-prefix.")
        try:
            url = base_url.child(path.lstrip("/").encode("utf-8", "surrogateescape"))
        except UnicodeEncodeError:
            raise InvalidValue(f"{quoted(path)} holds a broken Unicode character") from None
        if not url.name or not base_url.contains(url):
            raise InvalidValue(f"{quoted(path)} is not a file under the base URL")
        return url


def _is_from_windows(paths: set[str], *, has_crlf: bool) -> bool:
    """Whether backslashes separate folders. Line endings count least, as editors change them."""
    if any(map(_ON_WINDOWS.match, paths)):
        return True
    with_backslash, with_slash = (sum(mark in path for path in paths) for mark in "\\/")
    if with_slash:
        return has_crlf and with_backslash >= with_slash
    return has_crlf or with_backslash > 1
