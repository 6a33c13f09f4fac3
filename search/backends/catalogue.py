"""Find the archives that a `package:` term names."""

from dataclasses import replace

from django.db.models import F, Q, QuerySet

from search.backends import notices
from search.db.lookups import Like
from search.models import Package, PackageFile
from search.query.conditions import All, AnyOf, Condition, Not, ShippedBy, Term
from search.values.versions import NPM, package_key, version_key

_ARCHIVES = {"": Q(), NPM: Q(type=NPM), "pypi": Q(is_python=True), "conda": Q(type="conda")}


def archives_of(shipped: ShippedBy) -> QuerySet[PackageFile]:
    packages = Package.objects.filter(_is_named(shipped, "") | _is_named(shipped, NPM))
    files = PackageFile.objects.filter(
        _ARCHIVES[shipped.ecosystem], package__in=packages, has_contents=True
    )
    if not (version := shipped.version):
        return files
    # As in pip, 2.8.0 also matches 2.8.0+cpu.
    return files.filter(Q(version_key=version_key(version)) | Q(version__startswith=f"{version}+"))


def _is_named(shipped: ShippedBy, ecosystem: str) -> Q:
    parts = tuple(package_key(part, ecosystem) for part in shipped.parts)
    return Q(Like(F("key"), parts) if parts[1:] else Q(key=parts[0]), ecosystem=ecosystem)


def warn_of_unknown_packages(condition: Condition) -> None:
    """Warn of each `package:` term that no archive answers to, since it can match nothing."""
    match condition:
        case All(members) | AnyOf(members):
            for member in members:
                warn_of_unknown_packages(member)
        case Not(inner) | Term(condition=inner):
            warn_of_unknown_packages(inner)
        case ShippedBy(parts, version, ecosystem) if (
            any(parts) and not archives_of(condition).exists()
        ):
            name, kind = "*".join(parts), f"{ecosystem} " if ecosystem else ""
            release = f"{name}=={version}" if version else name
            if version and archives_of(replace(condition, version=None)).exists():
                name = f"{name} {version}"
            notices.warn(
                f"The catalogue has read no {kind}archive of {name}, so package: finds none of its "
                f"files. To find where it is installed, use component:{release} instead."
            )
