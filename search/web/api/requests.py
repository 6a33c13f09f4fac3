"""Reading and validating the parameters and the body of an API request."""

from collections.abc import Collection
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict
from rest_framework.request import Request

from search.query.errors import QueryError
from search.values.text import quoted, storable, whole_number
from search.web.forms import first_error

F = TypeVar("F", bound=forms.BaseForm)


def int_param(request: Request, name: str, default: int, lowest: int, highest: int) -> int:
    text = request.query_params.get(name) or str(default)
    if (number := whole_number(text, lowest, highest)) is None:
        raise QueryError(
            f"Bad {name} {quoted(text)}", advice=f"Give a whole number from {lowest} to {highest}."
        )
    return number


def body_of(request: Request) -> dict[str, Any]:
    """Return the fields of the request's body. One that a form repeats becomes a list."""
    data: Any = request.data
    if isinstance(data, QueryDict):
        return {name: values if values[1:] else values[0] for name, values in data.lists()}
    if not isinstance(data, dict):
        raise QueryError("The request is not a JSON object")
    return data


def form_data(request: Request, but: Collection[str] = ("hashes",)) -> dict[str, Any]:
    """Return the request's body as a dict of strings, ready for a Django form."""
    data: Any = request.data
    given = {name: data.get(name) for name in body_of(request) if name not in but}
    for name, value in given.items():
        if isinstance(value, list | dict):
            raise QueryError(f"{quoted(name)} takes one value")
    return {name: storable(str(value)) for name, value in given.items() if value is not None}


def validated(form: F) -> F:
    if not form.is_valid():
        raise QueryError(first_error(form).removesuffix("."))
    return form
