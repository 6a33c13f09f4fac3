"""What the index shows to be installed, and the catalogue lacks."""

from django.db.models import Exists, F, OuterRef, QuerySet

from search.database.lookups import IndexedLike
from search.models import Directory, Host, Observation, PackageFile
from search.packages.layout import release_of
from search.values.record import Status
from search.values.versions import Release


def missing_releases(host: Host | None = None) -> list[Release]:
    present: QuerySet[Observation] = Observation.objects.filter(status=Status.PRESENT)
    folders = Directory.objects.filter(IndexedLike(F("folded"), ("", ".dist-info/")))
    if host:
        folders = folders.filter(id__in=present.filter(host=host).values("directory"))
    else:
        folders = folders.filter(Exists(present.filter(directory=OuterRef("id"))))
    names = {path.split("/")[-2] for path in folders.values_list("text", flat=True).iterator()}
    named = {release.identity: release for release in filter(None, map(release_of, sorted(names)))}
    held = PackageFile.objects.filter(has_contents=True).values_list("dist_info", flat=True)
    for release in filter(None, map(release_of, held.distinct() if named else [])):
        named.pop(release.identity, None)
    return [named[identity] for identity in sorted(named)]
