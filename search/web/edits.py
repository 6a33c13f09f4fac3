"""Editing a row through its model form, with only the fields that a script gives."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, TypeVar

from django import forms
from django.core.files.uploadedfile import UploadedFile

from search.query.errors import QueryError
from search.store.audit import Changes, record
from search.values import InvalidValue
from search.values.text import quoted, storable

F = TypeVar("F", bound=forms.ModelForm[Any])

_MAX_PROBLEMS_SHOWN = 20
_BOOLEANS = {
    **dict.fromkeys(["true", "yes", "on", "1"], True),
    **dict.fromkeys(["false", "no", "off", "0"], False),
}


class Result(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"


class BadFields(QueryError):
    """A write that is refused. Each of its `problems` starts with the field or place at fault."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = [p if p.endswith((".", "?")) else f"{p}." for p in problems]
        Exception.__init__(self, " ".join(self.shown()))
        self.position = None

    def shown(self) -> list[str]:
        more = len(self.problems) - _MAX_PROBLEMS_SHOWN
        return self.problems[:_MAX_PROBLEMS_SHOWN] + [f"And {more:,} more."] * (more > 0)


def unknown_fields(given: Iterable[str], known: Collection[str]) -> list[str]:
    """Return a problem for each name that is not known."""
    problems = []
    for name in given:
        if name not in known:
            close = get_close_matches(name[:100], known, 1)
            advice = f" Did you mean {quoted(close[0])}?" if close else ""
            problems.append(f"{quoted(name)}: There is no such field.{advice}")
    return problems


def valid_edit(form_class: type[F], instance: Any, given: Mapping[str, Any]) -> F:
    """Return a valid form for the instance, in which what is not given stays as it is.

    Values are text or JSON values, and None clears a field. Raises `BadFields`.
    """
    blank = form_class(instance=instance)
    data, problems = dict(blank.initial), unknown_fields(given, blank.fields)
    unreadable = set()
    for name in filter(given.__contains__, blank.fields):
        try:
            data[name] = _form_value(blank.fields[name], given[name])
        except InvalidValue as error:
            unreadable.add(name)
            problems.append(f"{name}: {error}")
    form = form_class(data, instance=instance)
    problems += [f"{n}: {errors[0]}" for n, errors in form.errors.items() if n not in unreadable]
    if problems:
        raise BadFields(problems)
    return form


def _form_value(field: forms.Field, value: Any) -> Any:
    if isinstance(field, forms.BooleanField):
        # A form would take any other text for true.
        if (flag := _BOOLEANS.get(str(value).lower())) is None:
            raise InvalidValue("Give true or false.")
        return flag
    has_lines = isinstance(field.widget, forms.Textarea)
    if has_lines and isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if isinstance(value, bool | list | dict | UploadedFile):
        kind = "a number" if isinstance(field, forms.IntegerField) else "text"
        raise InvalidValue(f"Give {kind}{', or a list of texts' * has_lines}.")
    text = "" if value is None else storable(str(value))
    if not has_lines and "\n" in text.strip():
        raise InvalidValue("Give one line.")
    return text


def changes_of(form: forms.ModelForm[Any]) -> Changes:
    """Return what a valid form changes. A browser's line ends are the same as a script's."""
    is_new, changes = form.instance._state.adding, {}
    for name, field in form.fields.items():
        old, new = form.initial.get(name), form.cleaned_data[name]
        if _lines(old) != _lines(new):
            words = dict(getattr(field, "choices", ()))
            changes[str(form[name].label)] = (
                None if is_new else words.get(old, old),
                words.get(new, new),
            )
    return changes


def _lines(value: object) -> list[str]:
    lines = [] if value is None else str(value).splitlines()
    return list(filter(None, map(str.strip, lines)))


def result_of(form: forms.ModelForm[Any]) -> Result:
    """Say what saving a valid form will do."""
    if form.instance._state.adding:
        return Result.ADDED
    return Result.UPDATED if changes_of(form) else Result.UNCHANGED


def audit_edit(form: forms.ModelForm[Any], who: object) -> None:
    """Record a form's changes as the admin would. Call it before the form is saved."""
    action = "added" if form.instance._state.adding else "changed"
    record(who, action, form.instance, changes_of(form))
