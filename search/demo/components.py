"""Sample components, which the inspector really reads, and made-up advisories for them."""

import io
import json
import zipfile
from collections.abc import Collection, Mapping
from typing import Any

from search.components.advisories import delete_advisories, store_advisories
from search.components.matching import update_matches
from search.components.osv import read_record
from search.demo.inspected import inspected_record
from search.demo.samples import DATA, INTRANET, SampleHost
from search.inspection.inspector import Inspector
from search.models import Advisory
from search.store.writer import Writer
from search.values.times import DAY_SECONDS, format_iso, now

_GROUP = "org.example.sample"
_SITE_PACKAGES = "reports/env/lib/python3.11/site-packages"
_UPGRADED = "portal/node_modules/sample-router/package.json"


def add_components(taken_hosts: Collection[str]) -> None:
    """Add the advisories and the files. One package is then upgraded, which fixes its finding."""
    store_advisories(map(read_record, _advisories()), is_sample=True)
    update_matches()
    inspector = Inspector()
    upgrade = [(INTRANET, _UPGRADED, _package_json("sample-router", "2.1.0"))]
    for files, seconds_ago in ((_files(), 120), (upgrade, 0)):
        records = [inspected_record(*file, inspector) for file in files]
        for record in records:
            record.first_seen = record.last_seen = record.last_seen - seconds_ago
        writer = Writer()
        writer.write(record for record in records if record.url.host not in taken_hosts)
        writer.finish()


def remove_advisories() -> None:
    if (samples := Advisory.objects.filter(is_sample=True)).exists():
        delete_advisories(samples)
        update_matches()


def _files() -> list[tuple[SampleHost, str, bytes]]:
    war = {
        "WEB-INF/lib/sample-logging-2.14.1.jar": _jar("sample-logging", "2.14.1"),
        "WEB-INF/lib/sample-json-3.2.0.jar": _jar("sample-json", "3.2.0"),
    }
    locked = {"sample-template": "4.17.20", "sample-router": "2.1.0"}
    lock = {"packages": {f"node_modules/{name}": {"version": v} for name, v in locked.items()}}
    php = {"sample/mailer": "7.x-dev", "sample/forms": "1.8.2"}
    installed = {"packages": [{"name": name, "version": v} for name, v in php.items()]}
    metadata = b"Metadata-Version: 2.1\nName: sample-http\nVersion: 1.26.4\n"
    template = _package_json("sample-template", "4.17.20")
    return [
        (INTRANET, "webapps/orders.war", _zip(war)),
        (INTRANET, "portal/node_modules/sample-template/package.json", template),
        (INTRANET, _UPGRADED, _package_json("sample-router", "2.0.3")),
        (INTRANET, "portal/package-lock.json", json.dumps(lock).encode()),
        (INTRANET, "wiki/vendor/composer/installed.json", json.dumps(installed).encode()),
        (DATA, "tools/lib/sample-logging-2.17.1.jar", _jar("sample-logging", "2.17.1")),
        (DATA, "tools/debian/sample-logging.jar", _jar("sample-logging", "debian")),
        (DATA, "tools/lib/converter.jar", _zip({"META-INF/MANIFEST.MF": b"Manifest-Version: 1\n"})),
        (DATA, f"{_SITE_PACKAGES}/sample_http-1.26.4.dist-info/METADATA", metadata),
        (
            DATA,
            "reports/env/conda-meta/sample-zip-1.2.13-0.json",
            _package_json("sample-zip", "1.2.13"),
        ),
        (DATA, "reports/requirements.txt", b"sample-http==1.26.5\n"),
    ]


def _advisories() -> list[dict[str, Any]]:
    logging = f"{_GROUP}:sample-logging"
    withdrawn = {"withdrawn": format_iso(now() - DAY_SECONDS)}
    return [
        _advisory(1, "Maven", logging, "2.15.0", "critical", "Log messages can run code")
        | {"aliases": ["SAMPLE-ALIAS-0001"]},
        _advisory(2, "Maven", logging, "2.16.0", "medium", "A long pattern exhausts memory"),
        _advisory(3, "npm", "sample-template", "4.17.21", "high", "Templates can run commands"),
        _advisory(4, "npm", "sample-router", "2.1.0", "medium", "Redirects can leave the site"),
        _advisory(5, "PyPI", "sample-http", "1.26.5", "high", "Cookies are sent to other hosts"),
        _advisory(6, "Packagist", "sample/mailer", "6.5.0", "high", "Addresses can add headers"),
        _advisory(7, "Packagist", "sample/forms", "2.0.0", "low", "Reported in error") | withdrawn,
    ]


def _advisory(
    number: int, ecosystem: str, name: str, fixed: str, severity: str, summary: str
) -> dict[str, Any]:
    ranges = [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": fixed}]}]
    return {
        "id": f"SAMPLE-{number:04}",
        "published": format_iso(now() - 20 * DAY_SECONDS),
        "modified": format_iso(now() - DAY_SECONDS),
        "summary": f"Sample: {summary}",
        "details": f"This advisory is made up, and so is {name}.\n\nUpgrade to {fixed} or later.",
        "references": [{"type": "WEB", "url": f"https://advisories.sample.example.org/{number}"}],
        "affected": [{"package": {"ecosystem": ecosystem, "name": name}, "ranges": ranges}],
        "database_specific": {"severity": severity},
    }


def _package_json(name: str, version: str) -> bytes:
    return json.dumps({"name": name, "version": version}).encode()


def _jar(artifact: str, version: str) -> bytes:
    properties = f"groupId={_GROUP}\nartifactId={artifact}\nversion={version}\n"
    return _zip({f"META-INF/maven/{_GROUP}/{artifact}/pom.properties": properties.encode()})


def _zip(members: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for path, data in members.items():
            archive.writestr(zipfile.ZipInfo(path), data)
    return output.getvalue()
