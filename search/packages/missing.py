"""Find the releases that are installed on indexed hosts but are missing from the catalogue."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, TextField, Value
from django.db.models.functions import Concat

from search.backends.suppression import exclude_suppressed
from search.db.lookups import Like
from search.ecosystems import manifest_at
from search.models import Directory, Host, Observation, PackageFile, PackageMember
from search.packages.install_paths import NPM_MANIFEST, release_of
from search.packages.npm_manifests import named_releases
from search.packages.sources.npm import is_pinned_spec
from search.values.record import Status
from search.values.versions import NPM, Release, version_key


def missing_releases(host: Host | None = None) -> list[Release]:
    """Return the missing Python releases, for one host or for all.

    A release counts as missing until the catalogue has a build with the same WHEEL file as the
    host, since a build for another platform has other files.
    """
    folders = Directory.objects.filter(Like(F("folded"), ("", ".dist-info/")))
    present = Observation.objects.filter(status=Status.PRESENT, directory__in=folders)
    present = exclude_suppressed(present.filter(host=host) if host else present, "id")
    paths = present.values_list("directory__text", flat=True).distinct()
    named = {
        r.identity: r for path in paths.order_by("directory__text") if (r := _release_at(path))
    }
    if not named:
        return []

    wheels = defaultdict(set)
    seen = present.filter(name__text="WHEEL", file__sha256__isnull=False)
    for path, sha256 in seen.values_list("directory__text", "file__sha256").distinct():
        if release := _release_at(path):
            wheels[release.identity].add(sha256)
    catalogued = PackageMember.objects.filter(
        sha256__in=seen.values("file__sha256"), path__endswith="/WHEEL"
    )
    for path, sha256 in catalogued.values_list("path", "sha256").distinct():
        if release := _release_at(path):
            wheels[release.identity].discard(sha256)

    read = PackageFile.objects.filter(has_contents=True).values_list("dist_info", flat=True)
    for release in filter(None, map(release_of, read.distinct())):
        if not wheels[release.identity]:
            named.pop(release.identity, None)
    return [named[identity] for identity in sorted(named)]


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
    present = Observation.objects.filter(
        ~Exists(shipped), status=Status.PRESENT, name__text=NPM_MANIFEST
    )
    present = exclude_suppressed(present.filter(host=host) if host else present, "id")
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
