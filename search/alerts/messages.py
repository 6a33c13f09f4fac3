"""What a digest says: a `Message` for people, and a payload for a webhook.

Both are made when a delivery is attempted, so they leave out whatever is suppressed by then.
A feature with another kind of digest registers it with `message_of` and `payload_of`.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

from django.conf import settings

from search.alerts.digests import records_of
from search.backends.database import rules_matching
from search.backends.loading import load_records
from search.backends.suppression import exclude_suppressed
from search.models import AlertDigest, SavedSearch
from search.models.rules import Severity
from search.results.why import explain
from search.values.text import counted, printable
from search.values.times import format_iso, now

ROWS_SENT = 100
_BATCH_SIZE = 5000

Payload = dict[str, Any]


class Section(NamedTuple):
    heading: str
    lines: Sequence[str]
    """The first of them. They may hold any text, which each channel must make safe."""
    total: int
    details: Sequence[Sequence[str]] = ()
    """For each line, what stands below it. This too may hold any text."""

    def entries(self) -> Iterator[tuple[str, Sequence[str]]]:
        return zip(self.lines, self.details or [()] * len(self.lines), strict=True)


class Message(NamedTuple):
    title: str
    sections: Sequence[Section]
    link_text: str
    link: str

    def as_text(self) -> str:
        lines = [f"{self.title}:", ""]
        for section in self.sections:
            lines.append(section.heading)
            for line, details in section.entries():
                lines += [f"  {line}", *(f"    {detail}" for detail in details)]
            if more := section.total - len(section.lines):
                lines.append(f"  and {more:,} more: {self.link}")
            lines.append("")
        lines.append(f"{self.link_text}: {self.link}")
        return "".join(f"{printable(line)}\n" for line in lines)


def site_link(path: str) -> str:
    return settings.SITE_URL + path


def severities_in_words(counts: Mapping[int, int]) -> str:
    """Write counts by severity as "1 critical, 2 low"."""
    levels = (level for level in reversed(Severity) if counts.get(level))
    return ", ".join(f"{counts[level]:,} {level.label}" for level in levels)


@singledispatch
def message_of(digest: object) -> Message | None:
    """Return the message for email and chat, or None if nothing is left to tell."""
    raise NotImplementedError


@singledispatch
def payload_of(digest: object) -> Payload | None:
    """Return a webhook's body, or None if nothing is left to tell."""
    raise NotImplementedError


@message_of.register
def _alert_message(digest: AlertDigest) -> Message | None:
    matches = exclude_suppressed(digest.matches.order_by("id"))
    ids = list(matches.values_list("observation_id", flat=True))
    if not ids:
        return None
    reporting = {
        row_id: rules
        for start in range(0, len(ids), _BATCH_SIZE)
        for row_id, rules in rules_matching(ids[start : start + _BATCH_SIZE]).items()
        if rules
    }
    worst = {row_id: max(rules, key=lambda r: r.severity) for row_id, rules in reporting.items()}
    ids.sort(key=lambda row_id: -worst[row_id].severity if row_id in worst else 0)
    records, lines = load_records(ids[:ROWS_SENT]), []
    shown = [records[row_id] for row_id in ids if row_id in records]
    details = [why.lines() for why in explain(shown, reporting)]
    for record in shown:
        url, rule = record.url, worst.get(record.id)
        lines.append(f"{rule.severity_word}, {rule.title}: {url}" if rule else str(url))
    unrated = len(ids) - len(worst)
    parts = [severities_in_words(Counter(rule.severity for rule in worst.values()))]
    parts += [f"{unrated:,} that no rule reports"] * bool(unrated)
    return Message(
        f"{counted(len(ids), 'new match', 'new matches')} for {digest.saved_search.name}",
        [Section(f"Severity: {', '.join(filter(None, parts))}", lines, len(ids), details)],
        "See them all, or stop these messages",
        site_link(digest.get_absolute_url()),
    )


@payload_of.register
def _alert_payload(digest: AlertDigest) -> Payload | None:
    if not digest.total:
        return None
    return sample_payload(digest.saved_search) | {
        "id": digest.pk,
        "created": format_iso(digest.created),
        "url": site_link(digest.get_absolute_url()),
        "count": digest.total,
        "results": [record.as_dict() for record in records_of(digest, 0, ROWS_SENT).records],
    }


def sample_payload(saved: SavedSearch) -> Payload:
    """Return a saved search's webhook body, with no matches."""
    return {
        "id": 0,
        "created": format_iso(now()),
        "search": {"id": saved.pk, "name": saved.name},
        "url": site_link(saved.get_absolute_url()),
        "count": 0,
        "results": [],
    }
