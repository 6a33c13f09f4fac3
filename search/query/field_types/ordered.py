"""Field types that can be compared: numbers, sizes and times."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from search.query.conditions import Attribute, Between, HasValue, Term
from search.query.field_types import COMPARISONS, FieldType
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.hosts import parse_asn
from search.values.sizes import MAX_SIZE_BYTES, parse_amount
from search.values.text import counted, quoted
from search.values.times import DAY_SECONDS, AmbiguousDate, format_plain, now, parse_time

_OPERATORS = ("=", *COMPARISONS)
_AMOUNT_WORDS = {">": "over ", ">=": "at least ", "<": "under ", "<=": "at most "}
_TIME_WORDS = {">": "after ", ">=": "no earlier than ", "<": "before ", "<=": "no later than "}
_RELATIVE_UNITS = {"h": ("hour", 3600), "d": ("day", DAY_SECONDS), "w": ("week", 7 * DAY_SECONDS)}


def _compare(attribute: Attribute, operator: str, first: int, last: int) -> Between:
    """Build a comparison with a value that covers a range, as a date covers a whole day."""
    low, high = {
        ">": (last + 1, None),
        ">=": (first, None),
        "<": (None, first - 1),
        "<=": (None, last),
    }.get(operator, (first, last))
    return Between(attribute, low, high)


def number_type(attribute: Attribute, parse: Callable[[str], int], prefix: str = "") -> FieldType:
    def read(subject: str, value: Value) -> Term:
        number = parse(value.text)
        words = f"{_AMOUNT_WORDS.get(value.operator, '')}{prefix}{number}"
        return Term(subject, "is", words, _compare(attribute, value.operator, number, number))

    return FieldType("number", read, HasValue(attribute), _OPERATORS)


def _parse_port(text: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", text) or int(text) > 65535:
        raise InvalidValue(f"{quoted(text)} is not a port number")
    return int(text)


def size_type(attribute: Attribute) -> FieldType:
    def read(subject: str, value: Value) -> Term:
        amount = parse_amount(value.text)
        tolerance = Fraction(0)
        # A size copied from a result, such as 43.40KB, matches every size that rounds to it.
        if not value.operator and amount.decimals == 2:
            tolerance = Fraction(amount.unit_bytes, 200)
        first = math.ceil(amount.size_bytes - tolerance)
        last = min(math.floor(amount.size_bytes + tolerance), MAX_SIZE_BYTES - 1)
        words = counted(first, "byte") if value.text.isdigit() else value.text
        between = _compare(attribute, value.operator, first, last)
        return Term(subject, "is", _AMOUNT_WORDS.get(value.operator, "") + words, between)

    return FieldType("size", read, HasValue(attribute), _OPERATORS)


def time_type(attribute: Attribute) -> FieldType:
    def read(subject: str, value: Value) -> Term:
        operator = value.operator
        if relative := re.fullmatch(r"now(?:-([0-9]{1,6})([hdw]))?", value.text.lower()):
            unit, unit_seconds = _RELATIVE_UNITS[relative[2] or "d"]
            first = last = now() - int(relative[1] or 0) * unit_seconds
            words = f"{counted(int(relative[1]), unit)} ago" if relative[1] else "now"
            # With no comparison, now-7d means "since then" rather than that exact second.
            operator = operator if operator in COMPARISONS else ">="
        elif value.text.lower().startswith("now"):
            raise InvalidValue(f"{quoted(value.text)} is not like now-12h, now-7d or now-4w")
        else:
            try:
                first, span, _ = parse_time(value.text)
            except AmbiguousDate as error:
                raise InvalidValue(f"{error}; write it like 2025-08-07") from None
            last = first + span - 1
            words = format_plain(first)[: {1: 19, 60: 16, DAY_SECONDS: 10}[span]] + " UTC"
            if operator not in COMPARISONS and span == DAY_SECONDS:
                words = f"on {words}"
        between = _compare(attribute, operator, first, last)
        return Term(subject, "is", _TIME_WORDS.get(operator, "") + words, between)

    return FieldType("time", read, HasValue(attribute), _OPERATORS)


PORT = number_type(Attribute.PORT, _parse_port)
ASN = number_type(Attribute.ASN, parse_asn, "AS")
