"""What is known of the package.json files under node_modules, apart from their hashes."""

import json
from collections.abc import Iterator

from django.db.models import F, QuerySet

from search.db.lookups import AnyId
from search.ecosystems import manifest_at, proved_by
from search.models import Manifest, Observation
from search.packages.install_paths import NPM_MANIFEST
from search.values.components import Entry
from search.values.record import Status
from search.values.versions import NPM, Release


def named_releases(observations: QuerySet[Observation]) -> Iterator[tuple[int, Release]]:
    """Yield the id of each served package.json whose content or path names a release, with that."""
    served = observations.filter(status=Status.PRESENT, name__text=NPM_MANIFEST)
    rows = list(served.values_list("id", "directory__text", "file_id"))
    file_ids = sorted({file_id for *_, file_id in rows if file_id})
    manifests = Manifest.objects.filter(AnyId(F("file_id"), file_ids), kind=NPM_MANIFEST)
    read = {
        file_id: [Entry._make(entry) for entry in json.loads(entries)]
        for file_id, entries in (manifests.values_list("file_id", "entries") if file_ids else ())
    }
    for row_id, directory, file_id in rows:
        if manifest_at(path := directory + NPM_MANIFEST):
            for entry in read.get(file_id) or proved_by(path):
                yield row_id, Release(entry.name, entry.version, NPM)
