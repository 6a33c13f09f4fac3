"""The jobs of components and advisories."""

import hashlib
import re
from collections import deque

from django.conf import settings

from search.components import matching
from search.jobs.registry import Retry, Run, task
from search.models import AdvisoryRefresh
from search.values.text import storable
from search.values.times import DAY_SECONDS, now

_FIRST_RETRY_SECONDS = 300
_LONGEST_RETRY_SECONDS = 3600
_MOST_LINES_LOGGED = 100


@task("match-components", find_due=lambda: [""] * matching.has_outdated_matches())
def match_components(run: Run) -> None:
    """Finish the matching of a load of advisories that was interrupted."""
    matching.update_matches()


def _sources() -> dict[str, str]:
    """Return the sources by their keys, which are stored and so leave out any password."""
    return {
        hashlib.sha256(storable(re.sub("://[^/?#]*@", "://", source)).encode()).hexdigest(): source
        for source in settings.ADVISORY_SOURCES
    }


def _due_keys() -> list[str]:
    if not (sources := _sources()):
        return []
    fresh = set(AdvisoryRefresh.objects.filter(due__gt=now()).values_list("key", flat=True))
    return [key for key in sources if key not in fresh]


@task("refresh-advisories", find_due=_due_keys)
def refresh_advisories(run: Run) -> None:
    """Load one of the sources that the setting names. The job stays until that succeeds."""
    sources, key = _sources(), run.job.key or ""
    AdvisoryRefresh.objects.exclude(key__in=sources).delete()
    if key not in _due_keys():
        return
    name, error = _load(sources[key], run)
    matching.update_matches()
    AdvisoryRefresh.objects.update_or_create(
        key=key,
        defaults={
            "source": name,
            "tried": now(),
            "due": now() + (0 if error else DAY_SECONDS),
            "failures": run.job.attempts if error else 0,
            "error": storable(error),
        },
    )
    if error:
        seconds = _FIRST_RETRY_SECONDS * 2 ** min(run.job.attempts - 1, 10)
        raise Retry(f"{name}: {storable(error)}", min(seconds, _LONGEST_RETRY_SECONDS))


def _load(source: str, run: Run) -> tuple[str, str]:
    """Return the source's public name, and why it failed. A few bad records are no failure."""
    # The readers are slow to import, and most workers never need them.
    from search.components.loading import load_advisories
    from search.components.sources.files import public_name

    name, last, lines = public_name(source), deque[str](maxlen=1), 0

    def log(line: str) -> None:
        nonlocal lines
        last.append(line)
        if (lines := lines + 1) <= _MOST_LINES_LOGGED:
            run.log(line)
        run.stop_if_asked()

    load = load_advisories([source], "the daily refresh", log, lambda _: run.stop_if_asked())
    run.log(f"{name}: {load}")
    if load.failures:
        return name, load.failures[0]
    if load.rejected > load.outcomes.total():
        return name, f"most of it was rejected, as in: {last[0]}"
    return name, ""
