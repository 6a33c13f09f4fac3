"""Give a benchmark's index inspections and advisories, which an import does not bring.

It needs a process of its own, since Django serves one database at a time. It prints the totals.
"""

import hashlib
import json
import os
import sys
import tempfile
from dataclasses import replace

import django

_CLEAN_FILES = 50_000
_SHARE_OF_COMPONENTS_AFFECTED = 5


def _inspect() -> None:
    """Find something in each file that is named like a secret or a dump, and nothing in others."""
    from search.backends.searches import all_matches
    from search.query.reader import read_query
    from search.store.writer import Writer
    from search.values.inspection import Evidence, Inspection, Label

    clean = Inspection(1, is_recognised=True)
    rows = replace(clean, evidence=(Evidence(Label.DATABASE_ROWS),), labels=(Label.DATABASE_ROWS,))
    writer = Writer()
    for text, limit in (
        ("exposure:(credentials database-dump)", None),
        ("extension:h", _CLEAN_FILES),
    ):
        records = list(all_matches(read_query(f"{text} sha256:*"), limit=limit))
        for record in records:
            secret = Evidence("password", None, 1, hashlib.sha256(record.hashes.best).digest()[:16])
            secrets = replace(clean, evidence=(secret,), labels=(Label.CREDENTIALS,))
            record.set_inspection(
                clean if limit else rows if b".sql" in record.url.name else secrets
            )
        writer.write(records)
    writer.finish()


def _add_advisories() -> None:
    from django.core.management import call_command

    from search.models import Component

    names = Component.objects.filter(ecosystem="pypi").values_list("name", flat=True).distinct()
    every_version = [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}]}]
    advisories = [
        {
            "id": f"SAMPLE-{number}",
            "modified": "2025-06-01T12:00:00Z",
            "affected": [{"package": {"ecosystem": "PyPI", "name": name}, "ranges": every_version}],
        }
        for number, name in enumerate(sorted(names)[::_SHARE_OF_COMPONENTS_AFFECTED])
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(advisories, file)
        file.flush()
        call_command("advisories", "add", file.name, stdout=sys.stderr)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "filesearch.settings"
    django.setup()
    from search.findings.reconciler import catch_up
    from search.models import ComponentCopy, File, Finding

    _inspect()
    _add_advisories()
    catch_up()
    inspected = File.objects.filter(inspected__isnull=False).count()
    print(
        f"{Finding.objects.count():,} findings, {inspected:,} inspected contents and "
        f"{ComponentCopy.objects.count():,} copies of components"
    )


if __name__ == "__main__":
    main()
