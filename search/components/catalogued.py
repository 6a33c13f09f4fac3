"""The components that the package catalogue has identified by the hashes of their files."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import F, QuerySet

from search.db.lookups import AnyId
from search.models import Installation
from search.packages.install_paths import release_of
from search.values.components import Basis, Entry
from search.values.text import decode
from search.values.urls import parse_url


class Catalogued(NamedTuple):
    observation_id: int
    root: str
    """The path of the folder that it is installed in."""
    entry: Entry


def certain_installations(host_ids: list[int]) -> QuerySet[Installation]:
    return Installation.objects.filter(AnyId(F("host_id"), host_ids), witness_id__isnull=False)


def catalogued_on(host_ids: list[int]) -> Iterator[Catalogued]:
    columns = ("package__name", "version", "type", "dist_info")
    rows = certain_installations(host_ids).values_list(
        "witness_id", "root", *(f"package_file__{column}" for column in columns)
    )
    for witness_id, root, name, version, archive_type, dist_info in rows:
        ecosystem = "pypi" if archive_type == "wheel" else archive_type
        # The same files may have come from a wheel, and conda may have another name for them.
        if archive_type == "conda" and (release := release_of(dist_info)):
            ecosystem, name, version = "pypi", release.name, release.version
        entry = Entry(ecosystem, name, version, is_installed=True, basis=Basis.CATALOGUE)
        yield Catalogued(witness_id, decode(parse_url(root).directory), entry)
