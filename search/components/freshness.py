"""Which ecosystems have advisories and how old they are, so that no silence reads as safety."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.text import get_text_list

from search.ecosystems import ECOSYSTEMS
from search.ecosystems.base import Ecosystem
from search.models import AdvisoryRefresh, AdvisoryTotal
from search.values.text import counted
from search.values.times import DAY_SECONDS, format_iso, now

OLD_LOAD_DAYS = 7
OLD_ADVISORY_DAYS = 30


@dataclass(frozen=True)
class Coverage:
    """One ecosystem's advisories. Times are seconds since 1970, or None if it has none."""

    ecosystem: str
    """Its key in `ECOSYSTEMS`."""
    advisories: int = 0
    """Without those that are withdrawn, and with the samples."""
    samples: int = 0
    newest_modified: int | None = None
    loaded: int | None = None

    @property
    def title(self) -> str:
        return ECOSYSTEMS[self.ecosystem].title


def coverage() -> list[Coverage]:
    """Return one for each ecosystem. Its times are of samples only if it has nothing else."""
    totals = {(t.ecosystem, t.is_sample): t for t in AdvisoryTotal.objects.filter(advisories__gt=0)}
    return [_sum(name, totals.get((name, False)), totals.get((name, True))) for name in ECOSYSTEMS]


def _sum(name: str, real: AdvisoryTotal | None, samples: AdvisoryTotal | None) -> Coverage:
    if (dated := real or samples) is None:
        return Coverage(name)
    real_count, sample_count = (total.advisories if total else 0 for total in (real, samples))
    return Coverage(
        name, real_count + sample_count, sample_count, dated.newest_modified, dated.loaded
    )


def warnings(ecosystems: Iterable[str] | None = None) -> list[str]:
    """Say what the advisories cannot tell about the ecosystems of these names, or about all.

    Any user may be shown the sentences, since they name no source.
    """
    wanted = set(ECOSYSTEMS if ecosystems is None else ecosystems)
    asked = [each for each in coverage() if each.ecosystem in wanted]
    in_osv = [each for each in asked if ECOSYSTEMS[each.ecosystem].osv_name]
    sentences = []
    if empty := [each.title for each in in_osv if not each.advisories]:
        sentences.append(
            f"No advisories are loaded for {get_text_list(empty, 'or')}, so nothing is known of "
            f"{'their' if empty[1:] else 'its'} vulnerabilities."
        )
    if sampled := [each.title for each in in_osv if 0 < each.advisories == each.samples]:
        sentences.append(
            f"Only sample advisories are loaded for {get_text_list(sampled, 'and')}, so nothing is "
            f"known of {'their' if sampled[1:] else 'its'} real vulnerabilities."
        )
    sentences += filter(None, (_age(each) for each in in_osv if each.advisories > each.samples))
    if in_osv and refresh_failures():
        sentences.append("A daily refresh of the advisories is failing, so some may be missing.")
    return sentences + [_not_in_osv(ECOSYSTEMS[e.ecosystem]) for e in asked if e not in in_osv]


def refresh_failures() -> list[str]:
    """Say why each daily refresh is failing. These are for staff, since they name the sources."""
    return [
        f"The advisories from {each} could not be refreshed ({counted(each.failures, 'attempt')}, "
        f"the last at {format_iso(each.tried)}): {each.error}. It will be tried again."
        for each in AdvisoryRefresh.objects.exclude(error="").order_by("source")
    ]


def _age(each: Coverage) -> str:
    for time, days, what in (
        (each.loaded, OLD_LOAD_DAYS, "they were last loaded"),
        (each.newest_modified, OLD_ADVISORY_DAYS, "the newest was modified"),
    ):
        if time is not None and time < now() - days * DAY_SECONDS:
            return (
                f"The advisories for {each.title} are old: {what} on {format_iso(time)[:10]}, "
                "so later vulnerabilities are not known."
            )
    return ""


def _not_in_osv(ecosystem: Ecosystem) -> str:
    return (
        f"OSV has no advisories for {ecosystem.title}, so nothing is known of the vulnerabilities "
        f"of {ecosystem.title} packages."
    )
