"""Find the releases that are installed on indexed hosts but are missing from the catalogue."""

from collections import defaultdict
from operator import itemgetter
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat

from search.backends.database import matching_ids
from search.db import dialect
from search.db.lookups import AnyId
from search.ecosystems import manifest_at
from search.models import Host, Observation, PackageFile, PackageMember
from search.packages.install_paths import NPM_MANIFEST, release_of
from search.packages.npm_manifests import named_releases
from search.packages.sources.npm import is_pinned_spec
from search.query.conditions import IS_PRESENT, Attribute, Condition, Equals, InIds, Pattern, all_of
from search.values.versions import NPM, Release, version_key


def missing_releases(host: Host | None = None) -> list[Release]:
    """Return the missing Python releases, for one host or for all.

    A release counts as missing until the catalogue has a build with the same WHEEL file as the
    host, since a build for another platform has other files.
    """
    in_folders = _present_files(Pattern(Attribute.DIRECTORY, ("", ".dist-info/")), host)
    named, wheels = {}, defaultdict(set)
    rows = in_folders.values_list("directory__text", "name__text", "file__sha256").distinct()
    for path, name, sha256 in sorted(rows, key=itemgetter(0)):
        if release := _release_at(path):
            named[release.identity] = release
            if name == "WHEEL" and sha256:
                wheels[release.identity].add(bytes(sha256))
    if not named:
        return []

    hashes = [(sha256,) for sha256 in sorted(set().union(*wheels.values()))]
    members = PackageMember._meta.db_table
    for path, sha256 in dialect().select(members, ["path", "sha256"], ["sha256"], hashes):
        if path.endswith("/WHEEL") and (release := _release_at(path)):
            wheels[release.identity].discard(sha256)

    read = PackageFile.objects.filter(has_contents=True).values_list("dist_info", flat=True)
    for release in filter(None, map(release_of, read.distinct())):
        if not wheels[release.identity]:
            named.pop(release.identity, None)
    return [named[identity] for identity in sorted(named)]


def _present_files(condition: Condition, host: Host | None) -> QuerySet[Observation]:
    """This uses the planner, since the database would read every file of a large host."""
    on_host = [InIds(Attribute.HOST_ID, (host.pk,))] if host else []
    ids = matching_ids(all_of([condition, *on_host, IS_PRESENT])) or []
    return Observation.objects.filter(AnyId(F("id"), ids))


def _release_at(path: str) -> Release | None:
    """Return the release for the path of a `.dist-info` folder, or of a file in one."""
    return release_of(path.split("/")[-2])


class MissingFromNpm(NamedTuple):
    releases: list[Release]
    unread_folders: int
    """How many more are installed whose package.json has not been read, so has no known version."""


def missing_npm_releases(host: Host | None = None) -> MissingFromNpm:
    """Return the missing npm releases, for one host or for all.

    A copy inside a package that bundles it is not missing, since the catalogue has its files.
    """
    shipped = PackageMember.objects.alias(
        found_at=Concat(OuterRef("directory__text"), Value(NPM_MANIFEST), output_field=TextField()),
        bundled_at=Concat(
            "package_file__package__name", Value("/"), "path", output_field=TextField()
        ),
    ).filter(
        Q(path=NPM_MANIFEST) | Q(found_at__endswith=F("bundled_at")),
        sha256=OuterRef("file__sha256"),
    )
    is_manifest = Equals(Attribute.NAME_BYTES, NPM_MANIFEST.encode())
    present = _present_files(is_manifest, host).filter(~Exists(shipped))
    named = dict(named_releases(present))
    unread = present.filter(file__inspected=None).values_list("id", "directory__text")
    archives = PackageFile.objects.filter(type=NPM).values_list("package__name", "version")
    releases = set(named.values()) - {Release(*row, NPM) for row in archives if named}
    # The names come from strangers, and npm takes some texts for a repository or a file.
    safe = (each for each in releases if is_pinned_spec(str(each)))
    return MissingFromNpm(
        sorted(safe, key=lambda release: (release.name, version_key(release.version))),
        sum(i not in named and bool(manifest_at(path + NPM_MANIFEST)) for i, path in unread),
    )
