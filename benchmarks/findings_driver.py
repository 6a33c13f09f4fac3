"""Do one step of the findings benchmark inside the product, with the findings' clock put back.

It needs a process of its own, since Django serves one database at a time. Its last line is JSON.
"""

import json
import os
import random
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from unittest.mock import patch

import django

from search.values.times import DAY_SECONDS, now

_OWNERS = 50
_SHARE_DECIDED = 0.02
_FAR_AHEAD = date(2999, 1, 1)


def _days_ago(days: str) -> AbstractContextManager[object]:
    return patch("search.findings.ledger.now", lambda: now() - int(days) * DAY_SECONDS)


def targets(path: str) -> dict[str, int]:
    """Give every server a target. They are samples, so that nothing can scan them."""
    from django.db import transaction

    from search.models import Target
    from search.monitoring.targets import save_target

    with transaction.atomic():
        for number, url in enumerate(Path(path).read_text().split()):
            owner = f"Team {number % _OWNERS}"
            save_target(Target(url=url, owner=owner, authorised_until=_FAR_AHEAD, is_sample=True))
    return {"targets": Target.objects.count()}


def ingest(path: str, days: str) -> dict[str, float]:
    """Run `ingest`, and time the reconciler within it.

    Two imports, one with it and one without, would differ by more than that from noise alone.
    """
    from filesearch import cli
    from search.findings.reconciler import SUBSCRIBER
    from search.store.outbox import SUBSCRIBERS

    follow, spent = SUBSCRIBERS[SUBSCRIBER], []

    def timed(host_ids: set[int]) -> None:
        began = time.perf_counter()
        follow(host_ids)
        spent.append(time.perf_counter() - began)

    SUBSCRIBERS[SUBSCRIBER], sys.argv[1:] = timed, ["ingest", path]
    began = time.perf_counter()
    with _days_ago(days):
        cli.main()
    seconds = time.perf_counter() - began
    return {"seconds": round(seconds, 2), "following_seconds": round(sum(spent), 2)}


def triage(days: str) -> dict[str, int]:
    """Accept, dismiss and comment on some open findings, and change most leaked credentials."""
    from search.findings.decisions import Action, Decision, decide
    from search.models import Finding, FindingEvent, Observation

    rng = random.Random(days)
    with _days_ago(days):
        for action, state, share in (
            (Action.ACCEPT, "open", _SHARE_DECIDED),
            (Action.DISMISS, "open", _SHARE_DECIDED),
            (Action.COMMENT, "open", _SHARE_DECIDED),
            (Action.CHANGED, "removed", 0.7),
        ):
            ids = sorted(Finding.objects.filter(state=state).values_list("id", flat=True))
            chosen = sorted(rng.sample(ids, round(len(ids) * share)))
            decide(chosen, Decision(action, "A reason.", _FAR_AHEAD), "analyst")
    return {
        "files": Observation.objects.count(),
        "findings": Finding.objects.count(),
        "events": FindingEvent.objects.count(),
    }


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "filesearch.settings"
    django.setup()
    steps: dict[str, Callable[..., object]] = {
        "targets": targets,
        "ingest": ingest,
        "triage": triage,
    }
    print(json.dumps(steps[sys.argv[1]](*sys.argv[2:])))


if __name__ == "__main__":
    main()
