"""The sample catalogue: the installed packages' own manifests, and one made-up conda package."""

import hashlib
from collections.abc import Iterator
from email.parser import HeaderParser
from importlib import metadata

from search.demo.samples import ENVIRONMENTS
from search.packages.builds import Build
from search.packages.sources.wheel import compress_tags, platform_of, read_record
from search.values.times import DAY_SECONDS, now
from search.values.versions import name_key

CHANNEL = "sample"

# Left out, so that `packages missing` and the host pages have something to report.
_OMITTED = {"lark"}


def sample_builds() -> Iterator[Build]:
    for name in sorted({name for *_, names in ENVIRONMENTS for name in names} - _OMITTED):
        yield _installed_build(metadata.distribution(name))
    yield from _made_up_builds()


def _installed_build(distribution: metadata.Distribution) -> Build:
    members = read_record(distribution.read_text("RECORD") or "", lambda path: None)
    members = [member for member in members if not member.is_rewritten and member.path[:2] != ".."]
    folder = next(m.path for m in members if m.path.endswith(".dist-info/METADATA")).split("/")[0]
    wheel = HeaderParser().parsestr(distribution.read_text("WHEEL") or "")
    tag = compress_tags(wheel.get_all("Tag") or [])
    return Build(
        channel=CHANNEL,
        package=name_key(distribution.name),
        version=distribution.version,
        summary=distribution.metadata["Summary"] or "",
        name=f"{folder.removesuffix('.dist-info')}-{tag}.whl",
        type="wheel",
        platform=platform_of(tag),
        members=members,
        is_python=True,
        dist_info=folder,
    )


def _made_up_builds() -> Iterator[Build]:
    for number in range(30):
        version = f"0.48.00a{14 - number}" if number < 6 else f"0.{47 - (number - 6) // 2}.0"
        platform = "noarch" if number < 6 else ("linux-64", "osx-arm64")[number % 2]
        name = f"{platform}/example-lib-{version}-h687f018_0.conda"
        yield Build(
            channel=CHANNEL,
            package="example-lib",
            version=version,
            summary="A made-up package, to show a channel's metadata.",
            name=name,
            type="conda",
            build="h687f018_0",
            platform=platform,
            labels="dev,main" if 0 < number < 6 else "main",
            uploaded=now() - (1 + number * number) * DAY_SECONDS - 3600,
            size=42_383 - 97 * number,
            downloads=121 * (number + 1) % 1210,
            sha256=hashlib.sha256(name.encode()).digest(),
            md5=hashlib.md5(name.encode(), usedforsecurity=False).digest(),
            url=f"https://packages.sample.example/{CHANNEL}/{name}",
        )
