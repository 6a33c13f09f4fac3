"""Read the metadata of a channel: repodata.json, or a response of Anaconda's package API."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, quote_from_bytes, unquote, urljoin

import ijson

from search.packages.builds import Build, count_of, digest_of, labels_of, text_of
from search.packages.sources.conda import describe
from search.packages.sources.wheel import platform_of
from search.values import InvalidValue
from search.values.json_limits import LimitedJson
from search.values.text import quoted
from search.values.times import parse_time
from search.values.urls import parse_given_url
from search.values.versions import name_key, parse_name

Reject = Callable[[str, object], None]

_ARCHIVES = (".tar.bz2", ".conda")
_INFO_KEYS = {"subdir", "base_url", "arch", "platform", "default_numpy_version"}
_SECTION = re.compile(r"packages(?:\..*)?|v[0-9]+")
# What to add to a section's keys to make them file names. Under v3 they have no extension.
_ENDINGS = {
    **dict.fromkeys(["packages", "packages.conda"], ""),
    **{f"v3.{ending}": f".{ending}" for ending in ("tar.bz2", "conda", "whl")},
}


def read_metadata(reopen: Callable[[], LimitedJson], url: str, reject: Reject) -> Iterator[Build]:
    """Stream the builds, in one pass for each section. `reopen` restarts the document."""
    top_keys, sections, not_objects = _outline(reopen)
    info = next(ijson.items(reopen(), "info"), None) if "info" in top_keys else None
    info = info if isinstance(info, dict) else {}
    subdir, base_url = text_of(info.get("subdir")), text_of(info.get("base_url"))
    # Lock files and other JSON have keys called info and packages too.
    names_archives = any(name.endswith(_ARCHIVES) for name in sections.values())
    is_empty = not (sections or not_objects) and top_keys >= {"info", "packages"}
    is_empty &= info.keys() <= _INFO_KEYS
    if not (
        subdir or names_archives or is_empty or top_keys & {"repodata_version", "packages.conda"}
    ):
        yield from _read_anaconda(reopen, reject)
        return
    if misshapen := next((name for name, is_filled in not_objects.items() if is_filled), None):
        raise InvalidValue(f"it is not a repodata.json: {quoted(misshapen)} is not a JSON object")
    folder = base_url.removesuffix("/") + "/" if base_url else ""
    for section in sections:
        if section not in _ENDINGS:
            reject(quoted(section), "this part of a repodata.json is of a kind that is not known")
            continue
        for key, record in ijson.kvitems(reopen(), section):
            try:
                build = _repodata_file(_as_object(record), key + _ENDINGS[section], subdir)
                link = text_of(record.get("url")) or quote(build.name.rpartition("/")[2])
                build.url = public_url(urljoin(urljoin(url, folder), link))
                build.channel = channel_in(build.url, build)
                yield build
            except ValueError as error:
                reject(quoted(key), error)


class _Outline(NamedTuple):
    top_keys: set[str]
    sections: dict[str, str]
    """The first key in each section that would list archives."""
    not_objects: dict[str, bool]
    """The sections that are not JSON objects, each with whether it holds anything."""


def _outline(reopen: Callable[[], LimitedJson]) -> _Outline:
    outline, section = _Outline(set(), {}, {}), None
    for prefix, event, value in ijson.parse(reopen()):
        if event == "map_key" and not prefix:
            outline.top_keys.add(value)
            section = value if _SECTION.fullmatch(value) else None
        elif event == "map_key" and prefix == "v3":
            section = f"v3.{value}"
        elif section is None:
            continue
        elif event == "map_key" and prefix == section:
            outline.sections[section], section = value, None
        elif prefix == section and event in {"null", "start_array", "end_array"}:
            outline.not_objects[section] = False
        elif prefix == f"{section}.item" or event in {"string", "number", "boolean"}:
            outline.not_objects[section], section = True, None
    return outline


def _repodata_file(record: dict[str, Any], filename: str, subdir: str) -> Build:
    if not filename.endswith((*_ARCHIVES, ".whl")):
        raise InvalidValue("it is not the name of an archive")
    build = describe(record, filename, subdir)
    if filename.endswith(".whl"):
        # A wheel's key is made like a conda package's. Its real name is in the record.
        stated = text_of(record.get("fn")) or unquote(text_of(record.get("url")))
        _as_wheel(build, stated.rpartition("/")[2] if stated.endswith(".whl") else filename)
    return build


def _as_wheel(build: Build, filename: str) -> None:
    build.type, build.package, build.name = "wheel", name_key(build.package), filename
    build.platform = platform_of(filename)


def _as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidValue("it is not a JSON object")
    return value


def _read_anaconda(reopen: Callable[[], LimitedJson], reject: Reject) -> Iterator[Build]:
    name, summary, owner = (
        text_of(next(ijson.items(reopen(), key), None))
        for key in ("name", "summary", "owner.login")
    )
    # A package.json has a name and files too.
    first_file = next(ijson.items(reopen(), "files.item"), None)
    has_files = any(prefix == "files" for prefix, *_ in ijson.parse(reopen()))
    if not (
        name
        and has_files
        and (owner or (isinstance(first_file, dict) and "basename" in first_file))
    ):
        raise InvalidValue("it is neither a repodata.json nor a response of Anaconda's package API")
    for number, file in enumerate(ijson.items(reopen(), "files.item"), 1):
        try:
            build = _anaconda_file(_as_object(file), name)
            build.channel = parse_name(owner, "channel") if owner else None
            build.summary = summary
            yield build
        except ValueError as error:
            reject(f"file {number}", error)


def _anaconda_file(file: dict[str, Any], name: str) -> Build:
    subdir, _, filename = text_of(file.get("basename")).rpartition("/")
    if not filename:
        raise InvalidValue("it has no basename")
    stated = {key: file[key] for key in ("version", "size", "md5") if text_of(file.get(key))}
    build = describe(
        _as_object(file.get("attrs") or {}) | stated | {"name": name}, filename, subdir
    )
    build.sha256 = digest_of("sha256", file.get("sha256")) or build.sha256
    if filename.endswith(".whl"):
        _as_wheel(build, filename)
    else:
        build.type = text_of(file.get("type")) or build.type
    if isinstance(file.get("labels"), list):
        build.labels = labels_of(file["labels"])
    build.downloads = count_of(file.get("ndownloads"))
    if text_of(file.get("upload_time")):
        build.uploaded = parse_time(str(file["upload_time"])).seconds
    build.url = public_url(urljoin("https:", text_of(file.get("download_url"))))
    return build


def public_url(text: str) -> str:
    """Return an http or https URL without its credentials, query or conda token."""
    with suppress(InvalidValue):
        url = parse_given_url(text)
        path = url.given_path or quote_from_bytes(url.path)
        return f"{url.scheme}://{url.authority}{re.sub('^/t/[^/]+/', '/', path)}"
    return ""


def channel_in(url: str, build: Build) -> str | None:
    """Find the channel in a URL: …/CHANNEL/SUBDIR/FILE, or Anaconda's path for a release."""
    folder, _, subdir = unquote(url).rpartition("/")[0].rpartition("/")
    if not url or subdir != build.platform:
        return None
    folder = folder.removesuffix("/download").removesuffix(f"/{build.package}/{build.version}")
    match = re.search(r"//[^/]+(?:/[^/]+)*?/(\w[\w.-]{0,99})(?:/label/[^/]+)?$", folder, re.ASCII)
    return match[1] if match else None
