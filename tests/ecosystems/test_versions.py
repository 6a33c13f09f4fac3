"""The order of versions in each ecosystem."""

import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from search.components.ranges import verdict_on
from search.ecosystems import ECOSYSTEMS
from tests.support.programs import sample

pytestmark = pytest.mark.once

SIGNS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
PEP_440 = st.from_regex(
    r"(1!)?[012](\.[01]){0,2}((a|b|rc)[01])?(\.post[01])?(\.dev[01])?(\+[a1](\.1)?)?",
    fullmatch=True,
)


@pytest.mark.parametrize(
    ("name", "file"),
    [("pypi", "pypi"), ("npm", "semver"), ("maven", "maven"), ("composer", "packagist")],
)
def test_sample_orders_hold(name, file):
    lines = sample(f"osv/{file}-versions.txt").read_text().splitlines()
    cases = [line.split() for line in lines if line and not line.startswith(("//", "#"))]
    key = ECOSYSTEMS[name].sort_key
    assert len(cases) > 20
    assert [(a, b) for a, sign, b in cases if not SIGNS[sign](key(a), key(b))] == []


@given(PEP_440, PEP_440)
def test_python_s_order_is_that_of_packaging(a, b):
    key = ECOSYSTEMS["pypi"].sort_key
    assert (key(a) < key(b), key(a) == key(b)) == (
        Version(a) < Version(b),
        Version(a) == Version(b),
    )


@given(st.sampled_from(list(ECOSYSTEMS)), st.text("019abxv.-+_!#²", max_size=9))
def test_any_text_is_ordered_or_has_no_key(name, version):
    key, one = map(ECOSYSTEMS[name].sort_key, (version, "1.0.0"))
    assert key is None or [key < one, key == one, key > one].count(True) == 1


def events(text):
    kinds = {"[": "introduced", ")": "fixed", "]": "last_affected", "|": "limit"}
    return [{kinds[word[0]]: word[1:]} for word in text.split()]


@pytest.mark.parametrize(
    ("name", "version", "ranges", "listed", "expected"),
    [
        ("npm", "0.0.0-alpha", ["[0 )1.0.0"], [], (True, "1.0.0")),
        ("npm", "1.0.0", ["[0 )1.0.0"], [], None),
        ("npm", "1.0.0", ["[0 ]1.0.0"], [], (True, "")),
        ("npm", "1.0.1", ["]1.0.0 [1.0.0"], [], None),
        ("npm", "1.5.0", [")2.3.0 [2.0.0 )1.2.0 [0"], [], None),
        ("npm", "2.1.0", [")2.3.0 [2.0.0 )1.2.0 [0"], [], (True, "2.3.0")),
        ("npm", "1.0.0", ["[0 )2.0.0 [2.0.0 )3.0.0"], [], (True, "3.0.0")),
        ("npm", "2.0.0", ["[0 |2.0.0"], [], None),
        ("pypi", "3.0.0", ["[0 )1.0"], ["3.0"], (True, "")),
        ("pypi", "3.0", [], ["2.0"], None),
        ("pypi", "3.0", [], [], (False, "")),
        ("pypi", "3.0-custom", ["[0 )1.0"], [], (False, "")),
        ("pypi", "3.0", ["[0 )soon"], [], (False, "")),
        ("npm", "latest", ["[0 )1.0.0"], [], (False, "")),
        ("npm", "latest", ["[0"], [], (True, "")),
        ("maven", "2.x", ["[2.0 )2.1"], [], (False, "")),
        ("maven", "2.0.0.RC1", ["[0 )2.0.0"], [], (True, "2.0.0")),
        ("composer", "3.0", ["[2.0 )2.1"], ["trunk"], None),
        ("composer", "dev-main", ["[0 )2.1"], [], (False, "")),
        ("composer", "2.x-dev", ["[2.0 )2.1"], [], (False, "")),
    ],
)
def test_verdict(name, version, ranges, listed, expected):
    assert verdict_on(ECOSYSTEMS[name], version, list(map(events, ranges)), listed) == expected
