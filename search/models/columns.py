"""The model fields and indexes of declared columns."""

from collections.abc import Iterable
from typing import Any

from django.db import models

from search.values.columns import Choice, Column, Flag, Labels, Number

_FIELD_TYPES: dict[type[Column], type["models.Field[Any, Any]"]] = {
    Flag: models.BooleanField,
    Number: models.BigIntegerField,
    Choice: models.TextField,
    Labels: models.TextField,
}


def add_fields(model: type[models.Model], columns: Iterable[Column]) -> None:
    """Give the model a field for each column, unless it defines one of that name itself.

    The fields allow NULL, so that a migration need not rewrite a large table.
    """
    own = {field.name for field in model._meta.local_fields}
    for column in columns:
        if column.name not in own:
            field = _FIELD_TYPES[type(column)](null=True, editable=False)
            field.contribute_to_class(model, column.name)


def indexes_for(prefix: str, columns: Iterable[Column]) -> list[models.Index]:
    """Return an index for each column, of only those rows that have a value in it."""
    return [
        models.Index(
            # A set of labels can be too long for an index entry, and is never looked up whole.
            fields=["id" if isinstance(column, Labels) else column.name],
            name=f"{prefix}_{column.name}",
            condition=models.Q(
                (column.name, True)
                if isinstance(column, Flag)
                else (f"{column.name}__isnull", False)
            ),
        )
        for column in columns
    ]
