"""The field types of declared columns."""

from search.query.conditions import Attribute, Equals, HasValue, Pattern, Term, all_of
from search.query.field_types import FieldType, boolean_type, in_quotes
from search.query.field_types.ordered import number_type
from search.query.syntax import Value
from search.values.columns import Choice, Column, Flag, Labels, Number


def column_type(column: Column) -> FieldType:
    attribute = Attribute(column.name)
    match column:
        case Flag():
            return boolean_type(column.key, Equals(attribute, True))
        case Number():
            return number_type(attribute, column.parse)
        case Choice():
            return _choice_type(attribute, column)
        case Labels():
            return _labels_type(attribute, column)
    raise TypeError(f"{type(column).__name__} has no field type")


def _choice_type(attribute: Attribute, column: Choice) -> FieldType:
    as_boolean = boolean_type(column.true_means, Equals(attribute, column.true_means))

    def read(subject: str, value: Value) -> Term:
        if column.true_means and value.text.lower() in {"true", "yes", "false", "no"}:
            return as_boolean.read(subject, value)
        choice = column.parse(value.text)
        return Term(subject, "is", choice, Equals(attribute, choice))

    return FieldType("choice", read, HasValue(attribute))


def _labels_type(attribute: Attribute, column: Labels) -> FieldType:
    def read(subject: str, value: Value) -> Term:
        label = column.parse_label(value.text)
        # `HasValue` lets the database use the index of the rows that have any label.
        has_label = all_of([HasValue(attribute), Pattern(attribute, ("", f" {label} ", ""))])
        return Term(subject, "is", f"labelled {in_quotes(label)}", has_label)

    return FieldType("name", read, HasValue(attribute))
