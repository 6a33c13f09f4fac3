"""The inspector that a crawl or an import uses."""

import hashlib
import hmac
from collections.abc import Callable, Iterable
from importlib import metadata

from django.conf import settings

from search.db import dialect
from search.ecosystems.base import ManifestKind
from search.inspection.engine import RULES_FILE, Engine
from search.inspection.operator_rules import read_operator_rules
from search.inspection.results import Results
from search.inspection.walk import Walk
from search.models import File, FingerprintKey
from search.values.inspection import FULL, Inspection

REVISION = 1
"""Raise this when the code judges the same bytes differently. Files are then read once more."""

_FINGERPRINT_BYTES = 12
_GUESSABLE_BYTES = 20
_RECENT_CONTENTS = 10_000


class Inspector:
    """Make one for each crawl or import. `inspect` may run on several threads at once."""

    def __init__(self, *, dry_run: bool = False) -> None:
        paths = tuple(settings.SECRET_RULES)
        parts = [f"{REVISION} {metadata.version('kingfisher-secret-scanner')}".encode()]
        parts += [RULES_FILE.read_bytes(), *map(read_operator_rules, paths)]
        self.version = int.from_bytes(hashlib.sha256(b"\0".join(parts)).digest()[:7])
        self._engine = Engine(paths, self.version)
        self._key = b"dry run" if dry_run else FingerprintKey.load()
        self._recent: dict[bytes, Inspection] = {}

    def has_judged(self, sha256: bytes) -> bool:
        """Whether the index has this version's full inspection of a content."""
        rows = dialect().select(
            File._meta.db_table, ["inspector", "inspected"], ["sha256"], [(sha256,)]
        )
        return (self.version, FULL) in map(tuple, rows)

    def inspect(
        self,
        chunks: Iterable[bytes],
        sha256: bytes | None = None,
        is_cancelled: Callable[[], bool] = lambda: False,
        kind: ManifestKind | None = None,
    ) -> Inspection:
        """Inspect some bytes. If their hash is known, a copy that was just inspected stands in.

        With a `kind`, they are also read as such a manifest, which has no bearing on the rest.
        """
        if sha256 and not kind and (known := self._recent.get(sha256)):
            return known
        results = Results(self._fingerprint)
        is_recognised = Walk(self._engine, results, is_cancelled).run(chunks, kind)
        inspection = results.as_inspection(self.version, is_recognised=is_recognised)
        if sha256 and not (inspection.members or inspection.gap or kind):
            if len(self._recent) >= _RECENT_CONTENTS:
                self._recent = {}
            self._recent[sha256] = inspection
        return inspection

    def _fingerprint(self, value: bytes) -> bytes:
        if len(value) > _GUESSABLE_BYTES:
            return hmac.digest(self._key, value, "sha256")[:_FINGERPRINT_BYTES]
        # Whoever has the database has the key too, so make each guess at a password costly.
        return hashlib.scrypt(value, salt=self._key, n=2**10, r=8, p=1, dklen=_FINGERPRINT_BYTES)
