"""Formats that give a path, and no host."""

import re

from search.ingest.context import Context, NeedsOption
from search.ingest.source import Source
from search.values import InvalidValue
from search.values.text import quoted
from search.values.urls import Url

_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\.\\|\\\\")


def base_url_of(source: Source, kind: str) -> Url:
    if source.context.base_url is None:
        raise NeedsOption(f"{kind} names no host, so give --base-url, the URL of its top folder")
    return source.context.base_url


def url_of_path(path: str, base_url: Url, context: Context, top: str = "") -> Url:
    """`top` is the folder that the source was made in, if it says."""
    if _ON_WINDOWS.match(path):
        path = path.replace("\\", "/")
    prefix = (context.strip_prefix or top).replace("\\", "/").removesuffix("/") + "/"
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
