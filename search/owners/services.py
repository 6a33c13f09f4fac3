"""Saving and deleting owners, and the estate's settings. The admin and the API both use these."""

import re
from typing import Any

from django.db import IntegrityError
from django.http import QueryDict

from search.alerts.channels import NO_ADDRESS
from search.alerts.forms import RecipientForm, without_path
from search.findings.ledger import Kind, changing_findings
from search.findings.owners import set_owners
from search.models import DecisionPattern, Finding, Owner, Rule, SavedSearch
from search.models.owners import DigestRecipient
from search.owners.digests import last_event_id
from search.owners.forms import SCHEDULE_FIELDS
from search.query.errors import QueryError
from search.store.audit import record
from search.store.outbox import write_transaction
from search.values.text import counted, fold, quoted
from search.values.times import now

_OWNER_TERM = re.compile(r'\bowner:(=?)(?:"([^"]*)"|([^\s()]+))', re.IGNORECASE)


def save_recipient(form: RecipientForm, who: object) -> list[str]:
    """Store a valid form, and audit what it changes. Return warnings for whoever saved it."""
    recipient, changes = form.instance, form.changes()
    is_new = recipient._state.adding
    if not changes:
        return []
    try:
        with write_transaction():
            if is_new:
                recipient.save()
            else:
                form.store_changes()
            if "name" in changes:
                recipient.targets.update(owner=recipient.name, owner_folded=recipient.key)
            _reschedule(recipient, is_edited=bool(changes.keys() & SCHEDULE_FIELDS))
            audited = {
                str(form[name].label): (None if is_new else _shown(name, old), _shown(name, new))
                for name, (old, new) in changes.items()
            }
            record(who, "added" if is_new else "changed", recipient, audited)
    except IntegrityError:
        raise QueryError("name: Another owner has just been given this name") from None
    return _rename_warnings(*changes["name"]) if "name" in changes and not is_new else []


def _shown(name: str, value: Any) -> Any:
    return without_path(value) if name.endswith("_url") else value


def _reschedule(recipient: DigestRecipient, *, is_edited: bool) -> None:
    if is_edited or recipient.next_digest is None or not recipient.addresses:
        recipient.next_digest = recipient.next_scheduled_time()
    if not recipient.addresses:
        recipient.start_event_id = None
    elif recipient.start_event_id is None:
        recipient.start_event_id = last_event_id()
    recipient.save(update_fields=["next_digest", "start_event_id"])


def _rename_warnings(old: str, new: str) -> list[str]:
    """Count the stored queries with an `owner:` term that only the old name matches."""

    def is_broken(query: str) -> bool:
        def matches(name: str, is_exact: str, text: str) -> bool:
            return fold(text) == fold(name) if is_exact else fold(text) in fold(name)

        terms = [(exact, phrase or word) for exact, phrase, word in _OWNER_TERM.findall(query)]
        return any(matches(old, *term) and not matches(new, *term) for term in terms)

    saved = SavedSearch.objects.values_list("parameters", flat=True)
    queries = {
        ("saved search", "saved searches"): [QueryDict(text).get("q", "") for text in saved],
        ("rule", "rules"): list(Rule.objects.values_list("query", flat=True)),
        ("pattern", "patterns"): list(DecisionPattern.objects.values_list("query", flat=True)),
    }
    counts = {words: sum(map(is_broken, texts)) for words, texts in queries.items()}
    broken = ", ".join(counted(count, *words) for words, count in counts.items() if count)
    return [f"These search for the old name, {quoted(old)}: {broken}."] if broken else []


def send_now(recipient: DigestRecipient, who: object) -> None:
    """Make the next digest due now. Raises `QueryError` if it could go nowhere."""
    if not recipient.addresses:
        raise QueryError(NO_ADDRESS)
    with write_transaction():
        type(recipient)._default_manager.filter(pk=recipient.pk).update(next_digest=now())
        record(who, "asked for a digest", recipient)


def delete_owner(owner: Owner, who: object) -> None:
    """Delete an owner that has no targets. What was assigned to it goes to each target's owner."""
    with write_transaction():
        if count := owner.targets.count():
            raise QueryError(
                f"{quoted(owner)} still has {counted(count, 'target')}",
                advice="Give its targets to another owner first.",
            )
        with changing_findings(who) as ledger:
            findings = list(Finding.objects.filter(owner=owner, owner_is_assigned=True))
            for finding in findings:
                finding.owner_id, finding.owner_is_assigned = None, False
            set_owners(findings)
            for finding in findings:
                note = f"To the owner of its target, since {owner} was deleted."
                ledger.note(finding, Kind.ASSIGNED, note)
        record(who, "deleted", owner, {"Email address": (owner.email, None)})
        owner.delete()
