"""Write findings as a SARIF 2.1.0 log, a result at a time."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from filesearch import __version__
from search.findings.services import Item
from search.models import Finding, Rule
from search.models.findings import DECIDED, State
from search.models.rules import Severity
from search.output import to_json
from search.values.text import printable
from search.values.urls import Url

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


class _Rating(NamedTuple):
    level: str
    score: float
    """Within the CVSS range of the same name, which is how readers get the severity back."""


_RATINGS: dict[int, _Rating] = {
    Severity.CRITICAL: _Rating("error", 9.5),
    Severity.HIGH: _Rating("error", 8.0),
    Severity.MEDIUM: _Rating("warning", 5.5),
    Severity.LOW: _Rating("note", 2.0),
}
_MESSAGES = {
    State.FIXED: "{title} at {url} is fixed.",
    State.REMOVED: "{title} at {url} is gone, but its credentials are not marked as changed.",
}


def sarif_lines(items: Iterable[Item], warnings: Sequence[str]) -> Iterator[str]:
    """Yield a log with one run. Its rules come last, since a result may name a deleted one."""
    rules = {rule.name: rule for rule in Rule.objects.filter(is_enabled=True)}
    indexes = {name: index for index, name in enumerate(rules)}
    yield f'{{"$schema":"{_SCHEMA}","version":"2.1.0","runs":[{{"results":['
    separator = "\n"
    for item in items:
        name = item.finding.rule_name
        if name not in rules:
            rules[name], indexes[name] = _rule_of(item.finding), len(indexes)
        yield separator + to_json(_result(item, indexes[name]))
        separator = ",\n"
    driver = {
        "name": "File Search Engine",
        "version": __version__,
        "rules": [_descriptor(name, rule) for name, rule in rules.items()],
    }
    invocation = {
        "executionSuccessful": True,
        "toolExecutionNotifications": [
            {"level": "warning", "message": _message(warning)} for warning in warnings
        ],
    }
    yield f'\n],"tool":{to_json({"driver": driver})},\n"invocations":{to_json([invocation])}}}]}}\n'


def _rule_of(finding: Finding) -> Rule:
    deleted = "This rule has been deleted."
    return finding.rule or Rule(
        title=finding.rule_name, severity=finding.severity, reason=deleted, is_enabled=False
    )


def _descriptor(name: str, rule: Rule) -> dict[str, Any]:
    level, score = _RATINGS[rule.severity]
    return {
        "id": name,
        "name": name.title().replace("-", ""),
        "shortDescription": _message(rule.title),
        "fullDescription": _message(rule.reason),
        "help": _message(f"{rule.reason}\n\n{rule.fix}".strip()),
        "defaultConfiguration": {"level": level, "enabled": rule.is_enabled},
        "properties": {"tags": ["security"], "security-severity": str(score)},
    }


def _result(item: Item, rule_index: int) -> dict[str, Any]:
    finding, values, uri = item.finding, item.as_dict(), _uri(item.record.url)
    level, score = _RATINGS[finding.severity]
    is_fixed = finding.state == State.FIXED
    text = _MESSAGES.get(State(finding.state), "{title} is exposed at {url}")
    text = text.format(title=finding.title, url=uri)
    if values["why"] and not is_fixed:
        text += f" ({printable(values['why'])})"
    # Unlike the finding's id, this is the same in a pipeline's new index.
    identity = f"{finding.rule_name} {uri}"
    if component := values["component"]:
        identity += f" {component['purl']} {component['member']}"
    fingerprints = {"ruleAndUrl/v1": hashlib.sha256(identity.encode()).hexdigest()}
    suppression = {
        "kind": "external",
        "status": "accepted",
        "justification": finding.reason,
        "properties": {key: values[key] for key in ("state", "accepted_until")},
    }
    return {
        "ruleId": finding.rule_name,
        "ruleIndex": rule_index,
        "kind": "pass" if is_fixed else "fail",
        "level": "none" if is_fixed else level,
        "message": _message(text),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}}}],
        "fingerprints": fingerprints,
        "partialFingerprints": fingerprints,
        "suppressions": [suppression] if finding.state in DECIDED else [],
        "provenance": {"firstDetectionTimeUtc": values["opened"]},
        "properties": values | {"security-severity": str(score)},
    }


def _uri(url: Url) -> str:
    """Encode what a query string may hold but a URI may not, such as a bracket or a lone %."""
    start, mark, query = str(url).partition("?")
    query = re.sub("%(?![0-9A-Fa-f]{2})", "%25", query)
    return start + mark + quote(query, safe="%!$&'()*+,/:;=?@")


def _message(text: str) -> dict[str, str]:
    """Keep text as text. In a SARIF message, brackets make links, and braces make placeholders."""
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", re.sub("[{}]", r"\g<0>\g<0>", text))}
