"""Import some hosts, and time their matching and their findings apart. Its last line is JSON."""

import json
import os
import sys
import time
from collections.abc import Callable
from statistics import median
from unittest.mock import patch

import django

_ROUNDS = 5


def _seconds(action: Callable[[], None]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def step(path: str) -> dict[str, float]:
    from search.components import matching, ranges
    from search.findings import reconciler
    from search.ingest.context import Context
    from search.ingest.run import ingest
    from search.models import AdvisoryMatch, Component, ComponentCopy, Finding
    from search.store.outbox import SUBSCRIBERS

    with patch.dict(SUBSCRIBERS, {reconciler.COMPONENTS_SUBSCRIBER: lambda host_ids: None}):
        ingest([path], Context(print))
    rounds = []
    for _ in range(_ROUNDS):
        # As after a load that changed an advisory of every package.
        Component.objects.update(is_matched=False)
        ranges.cached_key.cache_clear()
        rounds.append(_seconds(matching.update_matches))
    before = Finding.objects.count()
    return {
        "matching_seconds": median(rounds),
        "findings_seconds": _seconds(reconciler.catch_up),
        "findings": Finding.objects.count() - before,
        "copies": ComponentCopy.objects.count(),
        "matches": AdvisoryMatch.objects.count(),
    }


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "filesearch.settings"
    django.setup()
    print(json.dumps(step(sys.argv[1])))
