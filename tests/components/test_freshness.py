"""Totals follow each load, and a lack of advisories never reads as a lack of vulnerabilities."""

import pytest

from search.components import freshness
from search.components.advisories import delete_advisories, store_advisories
from search.components.osv import read_record
from search.models import Advisory, AdvisoryTotal
from search.values.times import DAY_SECONDS, format_iso, now
from tests.support.components import advisory

pytestmark = pytest.mark.django_db


def keep(*records, **options):
    store_advisories(map(read_record, records), **options)


def recent(osv_id, ecosystem, days=0, **fields):
    modified = format_iso(now() - days * DAY_SECONDS)
    return advisory(osv_id, ecosystem, "a", "2", modified=modified, **fields)


def counts():
    return {c.ecosystem: (c.advisories, c.samples) for c in freshness.coverage() if c.advisories}


def test_totals_follow_additions_updates_withdrawals_and_deletions(django_assert_num_queries):
    both = recent("A-1", "npm", 9)
    both["affected"] = both["affected"] * 2 + recent("A-1", "PyPI")["affected"]
    keep(both, recent("A-2", "npm", 5), recent("A-3", "npm", 8))
    keep(recent("S-1", "npm"), is_sample=True)
    keep(both)
    with django_assert_num_queries(1):
        assert counts() == {"pypi": (1, 0), "npm": (4, 1)}

    keep(recent("A-1", "Maven", 3), recent("A-3", "npm", 1, withdrawn="2025-02-02T00:00:00Z"))
    assert counts() == {"npm": (2, 1), "maven": (1, 0)}

    assert delete_advisories(Advisory.objects.filter(osv_id__in=["A-1", "A-3", "S-1"])) == 3
    assert counts() == {"npm": (1, 0)}
    [npm] = (each for each in freshness.coverage() if each.loaded)
    assert round((npm.loaded - npm.newest_modified) / DAY_SECONDS) == 5


@pytest.mark.once
def test_warnings_name_each_ecosystem_that_nothing_is_known_of():
    keep(recent("A-1", "npm"))
    keep(recent("S-1", "PyPI"), is_sample=True)

    none, samples, conda = freshness.warnings()

    assert none.startswith("No advisories are loaded for Maven or Composer, so nothing is known")
    assert samples.startswith("Only sample advisories are loaded for PyPI")
    assert conda.startswith("OSV has no advisories for conda")
    assert freshness.warnings(["npm"]) == freshness.warnings([]) == []


@pytest.mark.once
def test_old_advisories_are_called_old_whatever_the_samples_say():
    keep(recent("A-1", "npm", 40), recent("A-2", "PyPI"))
    keep(recent("S-1", "npm"), is_sample=True)
    AdvisoryTotal.objects.filter(ecosystem="pypi").update(loaded=now() - 8 * DAY_SECONDS)

    pypi, npm = freshness.warnings(["npm", "pypi"])

    assert "PyPI are old: they were last loaded on" in pypi
    assert "npm are old: the newest was modified on" in npm
    keep(recent("A-2", "PyPI", 1))
    assert freshness.warnings(["pypi"]) == []
