"""Make up manifests and advisories."""

import json

from search.components.advisories import store_advisories
from search.components.osv import read_record
from search.findings import reconciler
from search.models import ComponentCopy
from search.values.times import format_iso, now
from tests.support.inspection import ingest_files, zipped


def package_json(name, version):
    return json.dumps({"name": name, "version": version})


def metadata(name, version):
    return f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n\nVersion: 9\n"


def jar(*coordinates, **members):
    """Each of the coordinates is `group:artifact:version`."""
    for group, artifact, version in (each.split(":") for each in coordinates):
        properties = f"#Made up\nversion={version}\ngroupId={group}\nartifactId={artifact}\n"
        members[f"META-INF/maven/{group}/{artifact}/pom.properties"] = properties
    return zipped({"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\n", **members})


def advisory(osv_id, ecosystem, name, fixed, severity=None, **fields):
    """An OSV record that affects every version before `fixed`."""
    events = [{"introduced": "0"}, *[{"fixed": fixed}] * bool(fixed)]
    package = {"ecosystem": ecosystem, "name": name}
    return {
        "id": osv_id,
        "modified": "2025-01-01T00:00:00Z",
        "affected": [{"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}]}],
        "database_specific": {"severity": severity},
    } | fields


def load(*records):
    outcomes = store_advisories(map(read_record, records))
    reconciler.catch_up()
    return outcomes


def copies():
    return sorted(
        f"{copy.component.ecosystem} {copy.component}" for copy in ComponentCopy.objects.all()
    )


def serve_estate(folder):
    """Serve a copy in each status and a broken manifest, and load advisories for npm and Maven."""
    files = {
        "app/node_modules/lib/package.json": package_json("lib", "1.9.0"),
        "app/next/node_modules/lib/package.json": package_json("lib", "1.10.0"),
        "odd/node_modules/lib/package.json": package_json("lib", "next"),
        "odd/node_modules/broken/package.json": "{",
        "shop.war": jar(**{"WEB-INF/lib/core-2.0.jar": jar("org.example:core:2.0")}),
        "requirements.txt": "web==1.0\n",
    }
    ingest_files(folder, files)
    recent = {"modified": format_iso(now())}
    load(
        advisory("GHSA-1", "npm", "lib", "1.9.1", "high", aliases=["CVE-1"], **recent),
        advisory("OSV-1", "npm", "lib", "1.9.1", aliases=["CVE-1"], **recent),
        advisory("GHSA-2", "npm", "lib", "1.9.5", "low", summary="Slow", **recent),
        advisory("GHSA-3", "Maven", "org.example:core", None, "critical", **recent),
    )
