"""Country codes and their everyday English names."""

import re
import unicodedata
from difflib import get_close_matches
from functools import cache, lru_cache

import pycountry

from search.values import InvalidValue
from search.values.text import quoted

# Where ISO's name is not the one that people use. XK is not ISO's, but every geo database has it.
_EVERYDAY_NAMES = {
    "BN": "Brunei",
    "CD": "DR Congo",
    "FK": "Falkland Islands",
    "FM": "Micronesia",
    "MF": "Saint Martin",
    "PS": "Palestine",
    "RU": "Russia",
    "SH": "Saint Helena",
    "SX": "Sint Maarten",
    "VA": "Vatican City",
    "VG": "British Virgin Islands",
    "VI": "U.S. Virgin Islands",
    "XK": "Kosovo",
}
_OTHER_NAMES = {
    "AE": ["UAE"],
    "CD": ["Democratic Republic of the Congo", "Congo-Kinshasa"],
    "CG": ["Congo Republic", "Congo-Brazzaville"],
    "CI": ["Ivory Coast"],
    "CV": ["Cape Verde"],
    "GB": ["UK", "Great Britain", "Britain"],
    "KR": ["Korea", "Republic of Korea"],
    "MK": ["Macedonia"],
    "MM": ["Burma"],
    "MO": ["Macau"],
    "NL": ["Holland"],
    "SZ": ["Swaziland"],
    "TL": ["East Timor"],
    "TR": ["Turkey"],
}


@cache
def country_names() -> dict[str, str]:
    names = {c.alpha_2: getattr(c, "common_name", c.name) for c in pycountry.countries}
    return names | _EVERYDAY_NAMES


def country_name(code: str | None) -> str | None:
    return country_names().get(code, code) if code else None


@lru_cache(maxsize=1024)
def parse_country(text: str) -> str:
    """Return the two-letter code of a country, given any of its codes or English names."""
    if code := _codes().get(_simplify(text)):
        return code
    guesses = get_close_matches(_simplify(text), _codes(), n=1, cutoff=0.8)
    hint = f"; did you mean {quoted(country_name(_codes()[guesses[0]]))}?" if guesses else ""
    raise InvalidValue(f"{quoted(text)} is not a country's code or English name{hint}")


@cache
def _codes() -> dict[str, str]:
    spellings = [
        (getattr(country, attribute, country.name), country.alpha_2)
        for country in pycountry.countries
        for attribute in ("name", "official_name", "alpha_3")
    ]
    spellings += [(name, code) for code, names in _OTHER_NAMES.items() for name in names]
    spellings += [(s, code) for code, name in country_names().items() for s in (name, code)]
    return {_simplify(spelling): code for spelling, code in spellings}


def _simplify(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.strip()).casefold().replace("&", "and")
    return re.sub(r"\W", "", re.sub(r"^st\b(?=.)", "saint", plain.removeprefix("the ")))
