"""Install the built-in exposure rules from `builtin_rules.toml`, and keep them up to date."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

from django.forms import model_to_dict

from search.models.rules import BuiltInRule, Rule, Severity

RULES_FILE = Path(__file__).with_suffix(".toml")

Definition = dict[str, Any]
"""The value of each of a rule's fields."""


def install_rules() -> Iterator[str]:
    """Apply what has changed in the file since the last time. Yield a line about each rule.

    A rule is updated only while it still equals the definition that was last shipped. A name that
    was shipped before is never added again, so a deleted or renamed rule stays away.
    """
    for name, definition in changed_definitions().items():
        previous = BuiltInRule.objects.filter(name=name).first()
        rule = Rule.objects.filter(name=name).first()
        if not previous and not rule:
            Rule.objects.create(**definition)
            yield f"Added the rule {name}."
        elif previous and rule and is_unchanged(rule, previous):
            Rule.objects.filter(pk=rule.pk).update(**definition)
            yield f"Updated the rule {name}."
        elif rule:
            yield f"Kept your rule {name}. Its page in the admin shows the new built-in version."
        BuiltInRule.objects.update_or_create(name=name, defaults={"definition": definition})


def changed_definitions() -> dict[str, Definition]:
    """The file's rules that are new to this database, or that differ from last time, by name."""
    previous = dict(BuiltInRule.objects.values_list("name", "definition"))
    entries = tomllib.loads(RULES_FILE.read_text("utf-8"))
    parts, shipped = entries.pop("parts", {}), {}
    for name, entry in entries.items():
        entry["severity"] = Severity[entry["severity"].upper()]
        entry["query"] = Template(entry["query"]).substitute(parts)
        shipped[name] = _definition_of(Rule(name=name, **entry))
    return {name: new for name, new in shipped.items() if new != previous.get(name)}


def is_unchanged(rule: Rule, built_in: BuiltInRule) -> bool:
    """Whether the rule equals its built-in definition. A field added since then is ignored."""
    fields = _definition_of(rule)
    return all(built_in.definition.get(name, value) == value for name, value in fields.items())


def _definition_of(rule: Rule) -> Definition:
    return model_to_dict(rule, exclude=["id", "former_names", "applied_version"])
