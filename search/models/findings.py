"""Findings and their history. `search.findings.ledger` makes every change to them."""

import json
from typing import Any

from django.db import models
from django.urls import reverse

from search.models.host import Host
from search.models.monitoring import Target
from search.models.observation import Observation
from search.models.owners import Owner
from search.models.rules import Rule, Severity
from search.values.times import now


class State(models.TextChoices):
    OPEN = "open", "open"
    REMOVED = "removed", "removed"
    """The file is gone, but the credentials that it held have not been marked as changed."""
    FIXED = "fixed", "fixed"
    ACCEPTED = "accepted", "accepted"
    DISMISSED = "dismissed", "dismissed"


TO_DO = (State.OPEN, State.REMOVED)
"""The states in which someone still has to act, and which can be overdue."""
DECIDED = (State.ACCEPTED, State.DISMISSED)
ENDED = (State.REMOVED, State.FIXED)
FOLLOW_FILES_TASK = "findings"
"""Its jobs name the hosts whose files have changed since their findings were reviewed."""
INSPECTION_FOUND = "An inspection found"
"""How the reason of a finding starts that an inspection has closed."""


class CheckResult(models.TextChoices):
    FIXED = "fixed", "fixed"
    REACHABLE = "reachable", "still reachable"
    NOT_CHECKED = "not_checked", "not checked"


class DecisionPattern(models.Model):
    """One decision for every finding whose file matches a query, now and in future."""

    query = models.TextField()
    rule = models.ForeignKey(Rule, models.CASCADE, null=True, help_text="None for every rule.")
    state = models.CharField(
        max_length=10, choices=[(state.value, state.label) for state in DECIDED]
    )
    reason = models.TextField()
    accepted_until = models.DateField(null=True)
    who = models.TextField()
    created = models.BigIntegerField(default=now)

    def __str__(self) -> str:
        return f"{self.state}: {self.query}"


class Finding(models.Model):
    """One rule at one URL, or one affected copy of a component. Times are seconds since 1970."""

    class Basis(models.IntegerChoices):
        """Why the file counts under the rule."""

        RULE = 0, "it matches the rule"
        CONTENT = 1, "it has the content of a file that matched the rule"
        HAND = 2, "it was raised by hand"
        UNSEEN = 3, "it replaced a file that matched the rule, and has not been inspected in full"
        COMPONENT = 4, "an advisory affects a component in it"

    rule = models.ForeignKey(
        Rule, models.SET_NULL, null=True, db_index=False, help_text="None once it is deleted."
    )
    rule_name = models.CharField(max_length=50)
    severity = models.SmallIntegerField(choices=Severity)
    basis = models.SmallIntegerField(choices=Basis, default=Basis.RULE)
    query_key = models.BigIntegerField(default=0, help_text="Of the rule's query, as last matched.")
    observation = models.ForeignKey(
        Observation, models.CASCADE, help_text="The latest one that counted. It gives the URL."
    )
    host = models.ForeignKey(Host, models.DO_NOTHING, db_constraint=False)
    place_key = models.BigIntegerField(null=True, help_text="For a component: that of its copy.")
    component_json = models.TextField(
        null=True, help_text="For a component: it and its advisories, when last affected."
    )
    target = models.ForeignKey(
        Target, models.SET_NULL, null=True, help_text="The closest above it."
    )
    owner = models.ForeignKey(Owner, models.SET_NULL, null=True)
    owner_is_assigned = models.BooleanField(default=False, help_text="Or else it is the target's.")

    state = models.CharField(max_length=10, choices=State)
    reason = models.TextField(blank=True, help_text="For its state. It never names a URL.")
    is_closed_by_rule = models.BooleanField(
        default=False, help_text="It is dismissed because its rule was edited, disabled or deleted."
    )
    accepted_until = models.DateField(null=True, help_text="The last day (UTC) of its acceptance.")
    pattern = models.ForeignKey(DecisionPattern, models.SET_NULL, null=True)
    opened = models.BigIntegerField()
    last_opened = models.BigIntegerField(help_text="When it was opened or last reopened.")
    due = models.BigIntegerField()
    state_changed = models.BigIntegerField()
    closed = models.BigIntegerField(null=True, help_text="None while it is open or removed.")
    reopened = models.IntegerField(default=0)
    credential_changed = models.BigIntegerField(null=True)

    check_result = models.CharField(max_length=20, choices=CheckResult, blank=True)
    check_detail = models.TextField(blank=True)
    checked = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "-severity", "due", "id"], name="finding_to_do"),
            models.Index(fields=["rule", "state", "observation"], name="finding_by_state"),
            models.Index(fields=["rule", "basis"], name="finding_by_basis"),
            models.Index(fields=["state", "accepted_until"], name="finding_lapsing"),
        ]
        # The first release had models of these names, and users keep their permissions.
        permissions = [
            ("add_acceptance", "Can decide on findings"),
            ("add_check", "Can check findings again"),
        ]

    def __str__(self) -> str:
        return f"{self.pk} ({self.rule_name})"

    def get_absolute_url(self) -> str:
        return reverse("finding", args=[self.pk])

    @property
    def severity_word(self) -> str:
        return str(Severity(self.severity).label)

    @property
    def title(self) -> str:
        return self.rule.title if self.rule else self.rule_name

    @property
    def component(self) -> dict[str, Any] | None:
        return json.loads(self.component_json) if self.component_json else None

    @property
    def is_cleared(self) -> bool:
        """Whether an inspection showed that its rule does not apply."""
        return self.is_closed_by_rule and self.reason.startswith(INSPECTION_FOUND)

    @property
    def is_overdue(self) -> bool:
        return self.state in TO_DO and self.due < now()


class FindingEvent(models.Model):
    """One thing that happened to a finding. Rows never change, and their ids commit in order."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        REOPENED = "reopened"
        MOVED = "moved"
        UPDATED = "updated", "Component changed"
        CHECKED = "checked"
        REMOVED = "removed"
        FIXED = "fixed"
        DECIDED = "decided"
        CLOSED = "closed", "Closed with its rule"
        CLEARED = "cleared", "Closed by an inspection"
        CHANGED = "changed", "Credential changed"
        ASSIGNED = "assigned"
        COMMENTED = "commented"

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="events")
    time = models.BigIntegerField(db_index=True)
    kind = models.CharField(max_length=10, choices=Kind)
    who = models.TextField(blank=True, help_text="Blank if the index itself showed it.")
    note = models.TextField(blank=True)
    before = models.CharField(max_length=10, choices=State, blank=True)
    after = models.CharField(max_length=10, choices=State)
    seconds_open = models.BigIntegerField(null=True, help_text="For a fix: since it last opened.")
    observation_id = models.BigIntegerField(help_text="The finding's at the time. It may be gone.")

    def __str__(self) -> str:
        return f"Finding {self.finding_id} {self.kind}"


STILL_CURRENT = 2**31 - 1


class FindingPeriod(models.Model):
    """One stretch of time for which a finding kept its state, severity, owner and due time.

    Months are a `Month.number`. It held at the end of each month from `month` to before `until`.
    """

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="periods")
    month = models.IntegerField(help_text="In which it began.")
    until = models.IntegerField(help_text="The month in which it ended, or STILL_CURRENT.")
    cause = models.CharField(
        max_length=10, blank=True, help_text="The kind of event that changed the state, if any."
    )
    state = models.CharField(max_length=10, choices=State)
    seconds_open = models.BigIntegerField(null=True, help_text="For a fix: since it last opened.")
    severity = models.SmallIntegerField(choices=Severity)
    owner = models.ForeignKey(Owner, models.SET_NULL, null=True, db_index=False)
    due = models.BigIntegerField()

    class Meta:
        # Each covers a query of the monthly summary, in the order in which that groups its rows.
        indexes = [
            models.Index(
                fields=["owner", "severity", "state", "until", "month", "due", "finding"],
                name="period_by_owner",
            ),
            models.Index(
                fields=["month", "cause", "state", "until", "owner", "severity", "finding"],
                name="period_by_month",
            ),
        ]

    def __str__(self) -> str:
        return f"Finding {self.finding_id} {self.state}"
