"""Parse and format file sizes. Every unit is a power of 1024, so KB and KiB are the same."""

import re
from fractions import Fraction
from typing import NamedTuple

from search.values import InvalidValue
from search.values.text import quoted

MAX_SIZE_BYTES = 2**63 - 1

_PREFIXES = "KMGTPE"
_SIZE = re.compile(
    r"(?P<number>[0-9](?:[0-9.,' \u00a0\u202f\u2019]{0,30}[0-9])?)(?:e\+?(?P<exponent>[0-9]{1,2}))?"
    r"\s*(?:(?P<prefix>[KMGTPE])i?)?(?:B|bytes?)?",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{2})*([.,])[0-9]{3}(?:\1[0-9]{3})*")
_DECIMAL = re.compile(r"(.*?)(?:[.,]([0-9]+))?")


class Amount(NamedTuple):
    """A size as it was written: `1.5 KB` is 3/2 of the unit 1024, to one decimal."""

    number: Fraction
    unit_bytes: int
    decimals: int

    @property
    def size_bytes(self) -> Fraction:
        return self.number * self.unit_bytes


def parse_amount(text: str) -> Amount:
    problem = InvalidValue(f"{quoted(text)} is not a size, such as 44441 or 10MB")
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise problem
    unit = 1024 ** (_PREFIXES.index(match["prefix"].upper()) + 1) if match["prefix"] else 1
    unit *= 10 ** int(match["exponent"] or 0)
    digits = re.sub(r"[^0-9.,]", "", match["number"])
    # The dot groups thousands in "1.024 bytes", but is a decimal point in "1.024 MB".
    is_fraction = unit > 1 and digits.count(".") == 1
    whole, decimals = digits, ""
    if is_fraction or not _GROUPED.fullmatch(digits):
        whole, decimals = _DECIMAL.fullmatch(digits).groups("")  # type: ignore[union-attr]
    if not (whole.isdigit() or _GROUPED.fullmatch(whole)):
        raise problem
    number = Fraction(int(re.sub("[.,]", "", whole) + decimals), 10 ** len(decimals))
    if number * unit > MAX_SIZE_BYTES:
        raise InvalidValue(f"{quoted(text)} is larger than any file can be")
    return Amount(number, unit, len(decimals))


def parse_size(text: str) -> tuple[int, bool]:
    """Return the number of bytes, and whether it is exact rather than rounded to a unit."""
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text), True
    amount = parse_amount(text)
    if amount.unit_bytes == 1 and amount.number.denominator != 1:
        raise InvalidValue(f"{quoted(text)} is not a whole number of bytes")
    return round(amount.size_bytes), amount.unit_bytes == 1


def scaled_size(size_bytes: int) -> tuple[float, str]:
    """Return a size in its largest unit, to two decimals: 1536 gives (1.5, "KB")."""
    number, unit = float(size_bytes), "B"
    for prefix in _PREFIXES:
        if round(number, 2) < 1024:
            break
        number, unit = number / 1024, f"{prefix}B"
    return round(number, 2), unit


def format_size(size_bytes: int) -> str:
    number, unit = scaled_size(size_bytes)
    return f"{number:.2f}{unit}"
