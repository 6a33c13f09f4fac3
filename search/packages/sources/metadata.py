"""What channels publish about their archives: repodata.json, and Anaconda's package API."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urljoin

import ijson

from search.packages.builds import Build, count_of, digest_of, labels_of, text_of
from search.packages.sources.conda import describe
from search.packages.sources.wheel import platform_of
from search.values import InvalidValue
from search.values.json_limits import LimitedJson
from search.values.text import quoted
from search.values.times import parse_time
from search.values.urls import Url, parse_url
from search.values.versions import name_key, parse_name

Reject = Callable[[str, object], None]


def read_metadata(reopen: Callable[[], LimitedJson], url: str, reject: Reject) -> Iterator[Build]:
    """Streamed, in a pass for each part. `reopen` gives the document as UTF-8, from its start."""
    info = next(ijson.items(reopen(), "info"), None)
    is_repodata = isinstance(info, dict)
    info = info if isinstance(info, dict) else {}
    subdir = text_of(info.get("subdir"))
    base_url = text_of(info.get("base_url"))
    for part in ("packages", "packages.conda"):
        for filename, record in ijson.kvitems(reopen(), part):
            is_repodata = True
            try:
                build = describe(_as_object(record), filename, subdir)
                folder = base_url.removesuffix("/") + "/" if base_url else ""
                build.url = public_url(urljoin(url, folder + quote(filename)))
                build.channel = channel_in(build.url, build)
                yield build
            except ValueError as error:
                reject(quoted(filename), error)
    if not is_repodata:
        yield from _read_anaconda(reopen, reject)


def _as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidValue("it is not a JSON object")
    return value


def _read_anaconda(reopen: Callable[[], LimitedJson], reject: Reject) -> Iterator[Build]:
    name, summary, owner = (
        text_of(next(ijson.items(reopen(), key), None))
        for key in ("name", "summary", "owner.login")
    )
    if not name or not any(prefix == "files" for prefix, *_ in ijson.parse(reopen())):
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
        build.type, build.package, build.name = "wheel", name_key(name), filename
        build.platform = platform_of(filename)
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
    """A URL that is fit to show: http or https, without credentials, query or conda's token."""
    with suppress(InvalidValue):
        url = parse_url(text)
        return str(Url(*url[:3], re.sub(b"^/t/[^/]+/", b"/", url.directory), url.name))
    return ""


def channel_in(url: str, build: Build) -> str | None:
    """A conda archive is published at …/CHANNEL/SUBDIR/FILE, or by Anaconda under its release."""
    folder, _, subdir = url.rpartition("/")[0].rpartition("/")
    if not url or subdir != build.platform:
        return None
    folder = folder.removesuffix("/download").removesuffix(
        quote(f"/{build.package}/{build.version}")
    )
    match = re.search(r"//[^/]+(?:/[^/]+)*?/(\w[\w.-]{0,99})(?:/label/[^/]+)?$", folder, re.ASCII)
    return match[1] if match else None
