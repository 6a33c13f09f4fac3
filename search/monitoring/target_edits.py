"""Adding, updating and removing targets by URL, for the command, the API and files."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django.utils.timezone import localdate

from search.models import Target
from search.models.suppression import Suppressed
from search.monitoring.forms import TargetForm
from search.monitoring.targets import key_of, request_scans, save_target
from search.store.audit import record
from search.store.outbox import write_transaction
from search.values import InvalidValue
from search.values.urls import parse_url
from search.web.edits import BadFields, Result, audit_edit, result_of, valid_edit

AUDITED_ON_DELETION = ("owner", "authorised_by", "authorised_until")
COVERAGE_KEYS = (
    *("id", "state", "is_expired", "exposed_files"),
    *("last_scan", "next_scan", "problem"),
)
"""What a list of targets has besides their settings. It is ignored when it is sent back."""


class Row(NamedTuple):
    """The fields that were given for one target."""

    place: str
    """What goes before a field's name in an error, such as "Line 2, "."""
    values: Mapping[str, Any]


class Edit(NamedTuple):
    """A checked change to one target."""

    form: TargetForm
    result: Result

    @property
    def target(self) -> Target:
        return self.form.instance

    @property
    def warnings(self) -> list[str]:
        until = self.target.authorised_until
        expired = f"{self.target}: its authorisation ended on {until}, so it is not scanned."
        return [expired] * (until < localdate())


def key_in(row: Row) -> int | None:
    """Return the key of a row's URL, or None if it has no valid one."""
    try:
        return key_of(parse_url(str(row.values.get("url") or "")))
    except InvalidValue:
        return None


def check_edit(target: Target, values: Mapping[str, Any], suppressed: Suppressed) -> Edit:
    """Check new values for a target, and set them on the instance. Raises `BadFields`."""
    form = valid_edit(TargetForm, target, values)
    if suppressed.hides(target.start):
        raise BadFields(["url: It is suppressed, so it cannot be scanned."])
    return Edit(form, result_of(form))


def check_rows(rows: Iterable[Row]) -> list[Edit]:
    """Return the edit that adds or updates each row's target. Raises `BadFields` for all bad rows.

    A URL may be repeated only with the same values, since it is unclear which row should win.
    """
    edits, problems, suppressed = [], [], Suppressed.load()
    seen: dict[int, Row] = {}
    for row in rows:
        key = key_in(row)
        if key is not None and (first := seen.setdefault(key, row)) is not row:
            if {**first.values, "url": None} != {**row.values, "url": None}:
                problems.append(
                    f"{row.place}url: {first.place.rstrip(',. ')} has it too, with other values."
                )
            continue
        target = Target() if key is None else Target.objects.filter(key=key).first() or Target()
        values = dict(row.values)
        # Another spelling of the URL is no change. One with a password must still be refused.
        if target.pk and "@" not in values["url"]:
            del values["url"]
        try:
            edits.append(check_edit(target, values, suppressed))
        except BadFields as error:
            problems += [row.place + problem for problem in error.problems]
    if problems:
        raise BadFields(problems)
    return edits


def store_edits(edits: Iterable[Edit], who: object) -> None:
    with write_transaction():
        for edit in edits:
            if edit.result is not Result.UNCHANGED:
                audit_edit(edit.form, who)
                save_target(edit.target)


def remove_target(target: Target, who: object) -> None:
    """Delete a target. Its files, scans and findings stay."""
    with write_transaction():
        record(who, "deleted", target, {f: (getattr(target, f), None) for f in AUDITED_ON_DELETION})
        target.delete()


class NotScannable(Exception):
    """A target may not be scanned. The message says why."""


def request_scan(target: Target, who: object) -> None:
    """Make a target due now. Asking again before a worker has taken it changes nothing."""
    with write_transaction():
        if not request_scans(Target.objects.filter(pk=target.pk)):
            if target.is_sample:
                raise NotScannable("It is one of the demo's samples, which are never scanned.")
            if target.is_expired:
                raise NotScannable(f"Its authorisation ended on {target.authorised_until}.")
            raise NotScannable("It is suppressed.")
        if not target.is_requested:
            record(who, "asked to scan", str(target))
