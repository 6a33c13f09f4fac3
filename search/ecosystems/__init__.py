"""The package ecosystems: their names, their order of versions, and their manifests.

Each module here describes one. To add an ecosystem, write another and list it below.
"""

from collections.abc import Iterator

from search.ecosystems import composer, conda, maven, npm, pypi
from search.ecosystems.base import Ecosystem, ManifestKind
from search.values.components import Basis, Entry

ECOSYSTEMS: dict[str, Ecosystem] = {
    module.ECOSYSTEM.name: module.ECOSYSTEM for module in (pypi, conda, npm, maven, composer)
}
BY_OSV_NAME = {each.osv_name: each for each in ECOSYSTEMS.values() if each.osv_name}

# Nearly every path fails this test, which is much quicker than the patterns.
_ENDINGS = tuple(ending for each in ECOSYSTEMS.values() for ending in each.manifest_endings)


def manifest_at(path: str) -> ManifestKind | None:
    """Return the kind of manifest that a file is, by its path. `!/` leads into an archive."""
    if not path.endswith(_ENDINGS):
        return None
    kinds = (kind for each in ECOSYSTEMS.values() for kind in each.manifests)
    return next((kind for kind in kinds if kind.is_at(f"/{path}")), None)


def proved_by(path: str) -> Iterator[Entry]:
    """Yield the installed component that a path alone shows, if any."""
    for ecosystem in ECOSYSTEMS.values():
        if (release := ecosystem.named_by_path(f"/{path}")) and release.is_well_formed:
            yield Entry(ecosystem.name, *release, is_installed=True, basis=Basis.PATH)
