"""What a digest of findings says, to people and to a webhook."""

from typing import Any

from search.alerts.messages import (
    ROWS_SENT,
    Message,
    Payload,
    Section,
    message_of,
    payload_of,
    site_link,
)
from search.findings.services import Item
from search.models import FindingDigest, Scan, Target
from search.models.findings import TO_DO
from search.models.owners import DigestRecipient
from search.models.rules import Severity
from search.owners.contents import Contents, Part, contents_of, summary_of
from search.values.times import format_iso, now, to_datetime


def finding_line(item: Item) -> str:
    """Describe one finding in mail and chat. Each channel makes the text safe for itself."""
    finding, record = item
    due = f"due {to_datetime(finding.due).date()}"
    detail = due if finding.state in TO_DO else finding.reason or finding.state
    component = finding.component
    title = finding.title + (f", {component['name']} {component['version']}" if component else "")
    return f"{finding.severity_word}, {title}: {record.url} ({detail})"


def _line(row: Item | Scan | Target, names_owner: bool) -> str:
    owner: object
    if isinstance(row, Item):
        line, owner = finding_line(row), row.finding.owner
    elif isinstance(row, Scan):
        line, owner = f"{row.url} ({row.cause})", row.target and row.target.owner
    else:
        detail = "not scanned since it ended on" if row.is_expired else "authorised until"
        line, owner = f"{row.url} ({detail} {row.authorised_until})", row.owner
    return f"{line} [{owner or 'no owner'}]" if names_owner else line


def _message_section(contents: Contents, names_owner: bool) -> Section:
    rows = contents.load(0, ROWS_SENT)
    lines = [_line(row, names_owner) for row in rows]
    # A fix needs no explaining.
    explains = contents.part.has_findings and contents.part != Part.FIXED
    details = [row.why.lines() for row in rows if explains]
    return Section(contents.heading, lines, contents.total, details)


@message_of.register
def _message(digest: FindingDigest) -> Message | None:
    if not (contents := contents_of(digest)):
        return None
    sections = [_message_section(each, names_owner=digest.owner is None) for each in contents]
    link = site_link(digest.get_absolute_url())
    return Message(f"{digest} ({summary_of(contents)})", sections, "See it all", link)


@payload_of.register
def _payload(digest: FindingDigest) -> Payload | None:
    if not (contents := contents_of(digest)):
        return None
    payload = sample_payload(digest.recipient) | {
        "id": digest.pk,
        "created": format_iso(digest.created),
        "url": site_link(digest.get_absolute_url()),
    }
    return payload | {each.part.value: _section(each.part, each) for each in contents}


def sample_payload(recipient: DigestRecipient) -> Payload:
    """Return a digest's webhook body, with every section empty."""
    return {
        "id": 0,
        "created": format_iso(now()),
        "owner": recipient.owner.name if recipient.owner else None,
        "url": site_link(recipient.deliveries_url),
        **{part.value: _section(part, None) for part in Part},
    }


def _section(part: Part, contents: Contents | None) -> Payload:
    section: Payload = {"count": contents.total if contents else 0}
    if part.has_findings:
        counts = contents.severities if contents else {}
        section["severities"] = {str(s.label): counts.get(s, 0) for s in reversed(Severity)}
    rows = contents.load(0, ROWS_SENT) if contents else []
    return section | {"results": [_as_dict(row) for row in rows]}


def _as_dict(row: Item | Scan | Target) -> dict[str, Any]:
    if isinstance(row, Item):
        return row.as_dict()
    if isinstance(row, Scan):
        owner = row.target and row.target.owner
        scanned = format_iso(row.started)
        return {"url": row.url, "owner": owner, "cause": row.cause, "scanned": scanned}
    until = row.authorised_until.isoformat()
    return {"url": row.url, "owner": row.owner, "authorised_until": until, "ended": row.is_expired}
