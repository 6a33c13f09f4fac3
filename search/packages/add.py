"""Add archives, folders, URLs and what pip or npm fetches to the catalogue."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from search.http.options import credentials_in
from search.http.responses import FetchError
from search.ingest.context import Context, Unreadable
from search.ingest.run import Outcome
from search.packages.builds import Build, NotAPackage
from search.packages.catalogue import CatalogueWriter
from search.packages.sources.files import read_builds
from search.packages.sources.metadata import public_url
from search.packages.sources.npm import fetched_tarballs, is_pinned_spec
from search.packages.sources.pip import fetched_wheels
from search.packages.sources.remote import open_remote
from search.values.text import decode, printable
from search.values.urls import parse_given_url

_PINNED = re.compile(r"[A-Za-z0-9][\w.-]*==[\w.+!]+")
_IN_FOLDERS = (".whl", ".tgz", ".conda", ".tar.bz2", "repodata.json")


def add_packages(
    sources: Sequence[str],
    requirements: Sequence[str],
    channel: str | None,
    context: Context,
    progress: Callable[[int], None] = lambda count: None,
    npm_specs: Sequence[str] = (),
) -> Outcome:
    writer = CatalogueWriter(context.reject)
    count = unreadable = 0
    for place, builds in _readers(sources, requirements, npm_specs, context):
        try:
            for build in builds:
                count += 1
                build.channel = channel or build.channel
                writer.add(build, place)
                progress(count)
        except (OSError, ValueError, FetchError, Unreadable) as error:
            unreadable += 1
            context.log(f"{place}: skipped: {getattr(error, 'strerror', None) or error}")
    return Outcome(writer.finish(), context.rejected, unreadable)


def _readers(
    sources: Sequence[str], requirements: Sequence[str], npm_specs: Sequence[str], context: Context
) -> Iterator[tuple[str, Iterator[Build]]]:
    """Yield each source's name and its builds. Nothing is opened until the builds are iterated."""
    for source in sources:
        if re.match("https?://", source, re.IGNORECASE):
            place = public_url(source) or "a URL"
            yield place, _from_url(source, place, context)
        elif os.path.isdir(source):
            paths = [p for p in Path(source).rglob("*") if p.name.endswith(_IN_FOLDERS)]
            for path in sorted(filter(Path.is_file, paths)):
                yield printable(str(path)), _from_folder(path, context)
            if not paths:
                context.reject(
                    printable(source),
                    "no wheel, conda package, npm tarball or repodata.json is in it",
                )
        elif _PINNED.fullmatch(source) and not os.path.exists(source):
            yield source, _from_pip(source, context)
        elif is_pinned_spec(source) and not os.path.exists(source):
            yield source, _from_npm(source, context)
        else:
            yield printable(source), _from_path(Path(source), context)
    for requirement in requirements:
        yield printable(requirement.partition("@")[0]), _from_pip(requirement, context)
    for spec in npm_specs:
        # A URL may hold a password.
        yield printable(spec.partition(":")[0]), _from_npm(spec, context)


def _from_path(path: Path, context: Context) -> Iterator[Build]:
    with path.open("rb") as file:
        yield from read_builds(file, path.name, printable(str(path)), context)


def _from_folder(path: Path, context: Context) -> Iterator[Build]:
    """Read a file that was found in a folder, where a `.tgz` may be any kind of archive."""
    with suppress(*[NotAPackage] if path.suffix == ".tgz" else []):
        yield from _from_path(path, context)


def _from_url(text: str, place: str, context: Context) -> Iterator[Build]:
    url = parse_given_url(text)
    whole = b".json" in url.name or url.name.endswith(b".tgz")
    with open_remote(url, credentials_in(text), whole=whole) as (file, is_whole):
        yield from read_builds(file, decode(url.name), place, context, url.spelling, is_whole)


def _from_pip(requirement: str, context: Context) -> Iterator[Build]:
    with fetched_wheels(requirement) as wheels:
        for path in wheels:
            yield from _from_path(path, context)


def _from_npm(spec: str, context: Context) -> Iterator[Build]:
    with fetched_tarballs(spec) as tarballs:
        for path in tarballs:
            yield from _from_path(path, context)
