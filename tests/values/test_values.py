import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.values import InvalidValue
from search.values.countries import country_name, parse_country
from search.values.fingerprint import detect_media_type
from search.values.media_types import parse_media_type
from search.values.sizes import format_size, parse_size
from search.values.spreadsheets import escape_formula, unescape_formula
from search.values.text import printable
from search.values.times import DateOrder, format_iso, parse_time
from search.values.urls import parse_url

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("HTTP://FILES.Example.org.:80/a", "http://files.example.org/a"),
        ("https://example.org:80/a", "https://example.org:80/a"),
        ("https://me:secret@example.org/a#part", "https://example.org/a"),
        ("https://Bücher.example/a", "https://xn--bcher-kva.example/a"),
        ("http://[2001:DB8:0::1]:8080/a", "http://[2001:db8::1]:8080/a"),
        ("http://my_nas.example/a b", "http://my_nas.example/a%20b"),
        ("http://example.org/%61%2Fb", "http://example.org/a/b"),
        ("http://example.org/a%2520b", "http://example.org/a%2520b"),
        ("http://example.org/100%.txt", "http://example.org/100%25.txt"),
        ("http://example.org/caf%e9", "http://example.org/caf%E9"),
        ("http://example.org/a/./b/%2e%2e/../../c", "http://example.org/c"),
        ("http://example.org/a//b?x=1 2&y=%2F", "http://example.org/a//b?x=1%202&y=%2F"),
        ("http://example.org", "http://example.org/"),
    ],
)
def test_url_has_one_spelling(written, canonical):
    assert str(parse_url(written)) == canonical


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("example.org/a", "starts with http"),
        ("ftp://example.org/a", "neither http nor https"),
        ("http:///a", "no valid host"),
        ("http://a b/a", "no valid host"),
        ("http://192.0.2/a", "no valid host"),
        ("http://example.org:99999/a", "port"),
        ("http://example.org/" + "a" * 8200, "8,192"),
        ("http://example.org/" + "é" * 2000, "8,192"),
        ("http://example.org/\ud800", "broken Unicode"),
    ],
)
def test_bad_url_names_its_cause(written, cause):
    with pytest.raises(InvalidValue, match=cause):
        parse_url(written)


@pytest.mark.parametrize(
    "url", ["ftp://me:hunter2@example.org/", "me:hunter2@example.org", "http://me:hunter2/@x:y/"]
)
def test_url_errors_leave_out_credentials(url):
    with pytest.raises(InvalidValue) as error:
        parse_url(url)
    assert "hunter2" not in str(error.value)


@given(st.binary(max_size=30))
def test_any_path_survives_being_written_and_read(path):
    url = parse_url("http://example.org/").child(path)
    assert parse_url(str(url)) == url


@pytest.mark.parametrize(
    ("written", "size", "is_exact"),
    [
        ("0", 0, True),
        ("44441.0", 44441, True),
        ("1,234,567", 1234567, True),
        ("1.234.567", 1234567, True),
        ("1.234", 1234, True),
        ("12,34,567", 1234567, True),
        ("1\u202f234,00", 1234, True),
        ("12 bytes", 12, True),
        ("1.5M", 1572864, False),
        ("1,5M", 1572864, False),
        ("1,024 KB", 1048576, False),
        ("1,067.6 KB", 1093222, False),
        ("1.024 MiB", 1073742, False),
        ("1.2E+09", 1200000000, False),
    ],
)
def test_size_spellings(written, size, is_exact):
    assert parse_size(written) == (size, is_exact)


@pytest.mark.parametrize("written", ["-1", "1.5", "1,2,3", "ten", "9" * 20, "10 parsecs", "١٢"])
def test_bad_size(written):
    with pytest.raises(InvalidValue):
        parse_size(written)


@pytest.mark.parametrize(
    ("size", "shown"),
    [
        (0, "0.00B"),
        (1023, "1023.00B"),
        (44441, "43.40KB"),
        (2**20 - 1, "1.00MB"),
        (2**40, "1.00TB"),
    ],
)
def test_size_is_shown_in_powers_of_1024(size, shown):
    assert format_size(size) == shown


@pytest.mark.parametrize(
    "written",
    [
        "2025-08-17T14:39:00Z",
        "2025-08-17T16:39:00.123456789+02:00",
        "2025-08-17 09:39-0500",
        "2025-08-17 14:39:00+00",
        "2025-08-17 14:39:00 +0000 UTC",
        "Sun, 17 Aug 2025 14:39:00 GMT",
        "17-Aug-2025 14:39",
        "2025-Aug-17 14:39:00",
        "Sunday, August 17, 2025  2:39 PM",
        "8/17/2025 2:39 PM",
        "17/08/25 14:39",
        "17.08.2025 14:39",
        "20250817143900",
        "1755441540",
        "1755441540000",
        "202508171439",
        "20250817_143900",
        "20250817143900123",
        "2025-08-17 16:39:00 CEST",
        "2025-08-17 16:39:00 GMT+2",
        "2025-08-17 20:09 UTC+5:30",
        "2025-08-17 07:39:00 PDT",
        "2025-08-17 16:39:00 +0200 CEST",
        "2025-08-17T16:39:00+02:00[Europe/Paris]",
        "Sun Aug 17 2025 16:39:00 GMT+0200 (Central European Summer Time)",
        "Sun Aug 17 14:39:00 2025",
        "Sun Aug 17 04:39:00 PM CEST 2025",
        "Sunday, 17-Aug-25 14:39:00 GMT",
    ],
)
def test_time_spellings(written):
    assert format_iso(parse_time(written).seconds) == "2025-08-17T14:39:00Z"


@pytest.mark.parametrize(
    ("written", "doubt"),
    [("2025-08-17 14:39 IST", "several time zones"), ("250817143913", "a date or a count")],
)
def test_ambiguous_time_is_refused(written, doubt):
    with pytest.raises(InvalidValue, match=doubt):
        parse_time(written)


def test_ambiguous_date_needs_an_order():
    with pytest.raises(InvalidValue, match="day first or month first"):
        parse_time("03/04/2025")
    assert format_iso(parse_time("03/04/2025", DateOrder.DAY_FIRST).seconds)[:10] == "2025-04-03"
    assert format_iso(parse_time("03/04/2025", DateOrder.MONTH_FIRST).seconds)[:10] == "2025-03-04"


@pytest.mark.parametrize(
    "written", ["2025-02-30", "2025-08-07 25:00", "yesterday", "2025", "0001-01-01T00:00:00+05:00"]
)
def test_bad_time(written):
    with pytest.raises(InvalidValue, match="not a date"):
        parse_time(written)


@pytest.mark.parametrize(
    ("written", "code", "name"),
    [
        ("nl", "NL", "Netherlands"),
        ("The Netherlands", "NL", "Netherlands"),
        ("USA", "US", "United States"),
        ("UK", "GB", "United Kingdom"),
        ("Russian Federation", "RU", "Russia"),
        ("south korea", "KR", "South Korea"),
        ("Turkey", "TR", "Türkiye"),
        ("Czech Republic", "CZ", "Czechia"),
        ("St. Lucia", "LC", "Saint Lucia"),
        ("NA", "NA", "Namibia"),
        ("ST", "ST", "Sao Tome and Principe"),
    ],
)
def test_country_spellings(written, code, name):
    assert (parse_country(written), country_name(code)) == (code, name)


def test_media_type_loses_parameters_and_aliases():
    assert parse_media_type("Text/X-Script.Python; charset=utf-8") == "text/x-python"


@pytest.mark.parametrize(
    ("head", "name", "media_type"),
    [
        (b"%PDF-1.7\n", b"notes.txt", "application/pdf"),
        (b"<?php echo 1; ?>\n", b"photo.jpg", "text/x-php"),
        (b"x = 1\n", b"a.py", "text/x-python"),
        (b"\n", b"notes", "text/plain"),
        ("é".encode() * 100 + b"\xc3", b"notes", "text/plain"),
        (b"\x07\x00\x93\x11\x00\xe2" * 9, b"a.py", "application/octet-stream"),
        (b"", b"a.py", "inode/x-empty"),
    ],
)
def test_content_decides_the_media_type(head, name, media_type):
    assert detect_media_type(head, name) == media_type


def test_invisible_characters_are_escaped():
    assert printable("gpj.\u202eexe\x1b[2J\n\u3164é".encode() + b"\xe9") == (
        r"gpj.\u202eexe\x1b[2J\n\u3164é\xe9"
    )


@given(st.text("'=+-@ \ta", max_size=5))
def test_escaped_cell_is_not_a_formula_and_unescapes_to_the_original(cell):
    assert not escape_formula(cell).lstrip().startswith(tuple("=+-@"))
    assert unescape_formula(escape_formula(cell)) == cell
