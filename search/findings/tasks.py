"""The jobs of findings: following rules and dates, checking fixes, and deciding on many."""

import time
from typing import Any

from django.db.models import F, QuerySet
from django.urls import reverse

from search.db.lookups import AnyId
from search.findings import reconciler
from search.findings.checks import FixCheck
from search.findings.decisions import Snapshot, decide, summary_of
from search.findings.forms import DecisionForm
from search.findings.services import visible_findings
from search.jobs import queue
from search.jobs.registry import Failed, Run, task
from search.models import Finding, Host, Job
from search.models.findings import DECIDED
from search.store import audit
from search.values.text import counted
from search.web.forms import first_error


@task("apply-rule-edits", find_due=lambda: [""] * reconciler.has_edits())
def apply_rule_edits(run: Run) -> None:
    reconciler.apply_edits()


@task("refresh-findings", every_seconds=300)
def refresh_findings(run: Run) -> None:
    reconciler.refresh_unsteady_rules()


@task("decide-findings")
def decide_findings(run: Run) -> str:
    arguments = run.job.arguments
    ids, form = arguments["ids"], DecisionForm(arguments["form"])
    if not form.is_valid():
        raise Failed(first_error(form))

    def progress(done: int) -> None:
        run.set_progress(f"{done:,} of {len(ids):,} findings", done, len(ids))
        run.stop_if_asked()

    return summary_of(decide(ids, form.decision(), arguments["who"], progress))


def queue_decision(ids: list[int], form: DecisionForm, user: Any) -> Job:
    given = {name: form.data.get(name) for name in form.fields}
    return queue.enqueue(
        decide_findings,
        arguments={"ids": ids, "form": given, "who": str(user)},
        title=f"Decide on {counted(len(ids), 'finding')}",
        user=user,
        link=reverse("findings"),
    )


@task("check-findings", threads=4)
def check_findings(run: Run) -> str:
    def goes_on(done: int, total: int) -> bool:
        run.set_progress(f"{done:,} of {total:,} files checked", done, total)
        return not run.stopping.is_set()

    check = _check_of(run.job.arguments)
    if not check.run(goes_on):
        run.stop_if_asked()
    return check.summary()


def _check_of(arguments: dict[str, Any]) -> FixCheck:
    findings: QuerySet[Finding] = visible_findings()
    if "host" in arguments:
        findings = findings.filter(host=arguments["host"]).exclude(state__in=DECIDED)
    else:
        findings = findings.filter(AnyId(F("id"), arguments["ids"]))
    return FixCheck(findings, arguments["since"], arguments["who"])


def _begin_check(user: Any, subject: Host | str, **chosen: Any) -> dict[str, Any]:
    audit.record(user, "checked", subject)
    return {**chosen, "since": Snapshot.take().event_id, "who": str(user)}


def check_chosen(ids: list[int], user: Any, link: str) -> Job:
    what = f"finding {ids[0]}" if len(ids) == 1 else counted(len(ids), "finding")
    arguments = _begin_check(user, what, ids=ids)
    return queue.enqueue(
        check_findings, arguments=arguments, title=f"Check {what}", user=user, link=link
    )


def check_host(host: Host, user: Any) -> Job:
    return _queue_for_host(host, user, _begin_check(user, host, host=host.pk))


def check_host_now(host: Host, user: Any, seconds: float) -> Job | None:
    """Check for some seconds in this thread, and queue a job for the rest, if any is left."""
    reconciler.refresh_host(host)
    arguments, deadline = _begin_check(user, host, host=host.pk), time.monotonic() + seconds
    is_done = _check_of(arguments).run(lambda done, total: time.monotonic() < deadline)
    return None if is_done else _queue_for_host(host, user, arguments)


def _queue_for_host(host: Host, user: Any, arguments: dict[str, Any]) -> Job:
    return queue.enqueue(
        check_findings,
        f"{host.pk}:{user.pk}",
        group=str(host.pk),
        arguments=arguments,
        title=f"Check the findings on {host}"[:300],
        user=user,
        link=reverse("host-report", args=[host.name]),
    )
