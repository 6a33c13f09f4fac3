"""Check the operator's own files of secret rules."""

from functools import cache
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def read_operator_rules(path: str) -> bytes:
    """Return the content of a file of rules, having checked that they compile."""
    try:
        content = Path(path).read_bytes()
        _check_rules(path, content)
    except (OSError, RuntimeError, ValueError) as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise ImproperlyConfigured(f"FILESEARCH_SECRET_RULES: {path}: {cause}") from None
    return content


@cache
def _check_rules(path: str, content: bytes) -> None:
    from kingfisher_sdk import Rules

    if not path.endswith(".toml"):
        _check_layout(content)
    if not len(Rules([path], builtins=False, confidence="low", cache=False)):
        raise ValueError("it holds no rules")


def _check_layout(content: bytes) -> None:
    """Kingfisher says only that a file could not be parsed, and not where or why."""
    import yaml

    try:
        document = yaml.safe_load(content)
    except yaml.YAMLError as error:
        raise ValueError(f"it is not YAML: {error}") from None
    if not (isinstance(document, dict) and isinstance(document.get("rules"), list)):
        raise ValueError('it needs a list under the key "rules"')
    for number, rule in enumerate(document["rules"], 1):
        for key in ("id", "name", "pattern"):
            if not (isinstance(rule, dict) and isinstance(rule.get(key), str)):
                raise ValueError(f'rule {number} needs text under the key "{key}"')
        if rule.get("confidence", "low") not in ("low", "medium", "high"):
            raise ValueError(f"the confidence of rule {number} is not low, medium or high")
