"""A rule's files are looked up among the findings, and that must equal testing its query."""

from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils.timezone import localdate
from hypothesis import given, settings
from hypothesis import strategies as st

from search.backends.facets import facets
from search.backends.rule_counts import count_by_rule
from search.curation.suppressions import lift, suppress
from search.findings import reconciler
from search.findings.decisions import Action, Decision, decide
from search.hosts.summary import host_query
from search.models import Finding, Host, Rule, Suppression
from search.models.suppression import parse_target
from search.query.reader import read_query
from search.query.rules import active_rules
from search.store.deleting import delete_hosts
from search.store.writer import Writer
from tests.support.index import found, hashes, names, record, store

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("rules")]

URLS = st.sampled_from(
    [f"https://{h}.example/{n}" for h in "ab" for n in ("a.sql", "id_rsa", "b.log", "c.txt")]
)
STEPS = st.one_of(
    st.tuples(st.sampled_from(["store", "store", "write", "remove", "refuse"]), URLS),
    st.tuples(st.sampled_from(["accept", "dismiss", "lapse", "suppress"]), st.integers(0, 3)),
)


def take(step, subject, number):
    findings = list(Finding.objects.filter(state="open").order_by("id"))
    row = {"url": subject, **hashes(str(number % 2))}
    if step == "write":
        Writer().write([record(row)])
    elif isinstance(subject, str):
        store(row | {"remove": {"status": "gone"}, "refuse": {"refused": True}}.get(step, {}))
    elif findings and step == "suppress":
        suppress(parse_target(str(findings[subject % len(findings)].observation.url)), "", "")
    elif findings:
        action = Action.DISMISS if step == "dismiss" else Action.ACCEPT
        chosen = findings[subject % len(findings)].pk
        decide([chosen], Decision(action, "A reason.", localdate()), "analyst")
        if step == "lapse":
            Finding.objects.filter(pk=chosen).update(accepted_until=localdate() - timedelta(1))


def answers():
    everything = read_query("")
    return (
        [found(text) for text in ("severity:>=high", "-exposure:log", "exposure:* host:a.example")],
        facets(read_query("status:any")).buckets["exposure"],
        count_by_rule(everything),
        [count_by_rule(host_query(host)) for host in Host.objects.order_by("id")[:1]],
    )


@settings(max_examples=8)
@given(st.lists(STEPS, min_size=4, max_size=9))
def test_findings_give_what_the_queries_would(steps):
    for suppression in Suppression.objects.all():
        lift(suppression, "")
    delete_hosts(Host.objects.all())
    store("https://a.example/a.sql", "https://b.example/id_rsa")
    assert active_rules().followed == active_rules().rules
    for number, (step, subject) in enumerate(steps):
        take(step, subject, number)
    with patch("search.query.rules.is_steady", lambda rule: False):
        expected = answers()
    assert answers() == expected


def test_many_findings_are_counted_and_sorted_without_their_ids(monkeypatch):
    store(*({"url": f"/{n}.sql", "size": n + 1} for n in range(12)), "/other")
    monkeypatch.setattr("search.backends.sql.clauses._FEW_IDS", 3)
    for most in (5, 50):
        monkeypatch.setattr("search.backends.base.MAX_COUNT", most)
        assert [row["size"] for row in found("severity:high", "-size")] == [*range(12, 0, -1)]
        assert names("-severity:high") == ["other"]
        assert names("severity:high size:3") == ["2.sql"]


def test_edit_that_is_undone_before_the_worker_comes_hides_nothing():
    rule = Rule.objects.filter(name="log")
    rule.update(is_enabled=False)
    store("/a.log")
    rule.update(is_enabled=True)
    assert names("exposure:log") == ["a.log"]
    reconciler.apply_edits()
    assert (names("exposure:log"), Finding.objects.count()) == (["a.log"], 1)
