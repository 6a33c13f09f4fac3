"""Text is read in the encodings that people save it in."""

import gzip
import io

import pytest

from search.ingest.context import Context, Unreadable
from search.ingest.source import Source

pytestmark = pytest.mark.once

FILLER = "https://files.example.org/plain.txt\n" * 5000


def read(data, *, encoding=None, keeps_bytes=False):
    """Return the text, and the messages about it."""
    messages = []
    source = Source("list", io.BytesIO(data), Context(messages.append, encoding=encoding))
    return "".join(line.text for line in source.lines(keeps_bytes=keeps_bytes)), messages


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("name", ["a", "Müller", "ÀÉÎÕÄÖÜ" * 9, "日本語😀" * 9000], ids=len)
@pytest.mark.parametrize("form", ["https://files.example.org/{}\n", '[{{"a":"{}"}}]'])
def test_unicode_is_read_with_no_message(encoding, name, form):
    text = form.format(name)
    assert read(text.encode(encoding)) == (text, [])


@pytest.mark.parametrize("name", ["café", "½ € – ™", "ÀÉÎÕÄÖÜ" * 9], ids=len)
@pytest.mark.parametrize("before", ["", FILLER], ids=["early", "late"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_windows_1252_is_read_with_a_message(name, before, pack):
    text = f"{before}https://files.example.org/{name}\n"
    got, [message] = read(pack(text.encode("cp1252")))
    assert (got == text, "cp1252" in message, "--encoding" in message) == (True, True, True)


@pytest.mark.parametrize("padding", range(65533, 65537))
def test_character_on_the_edge_of_a_block_stays_whole(padding):
    text = f"{'a' * padding}😀é"
    assert read(text.encode()) == (text, [])


def test_line_in_another_encoding_leaves_the_other_lines_alone():
    text, _ = read("naïve\n".encode() + "café\n".encode("cp1252") + "日本\n".encode())
    assert text == "naïve\ncafé\n日本\n"


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "koi8-r"])
def test_names_in_no_encoding_are_kept_byte_for_byte(encoding):
    data = f"{'0' * 32}  {'Отчёт за год ' * 9}.txt\n".encode(encoding)
    text, [message] = read(data, keeps_bytes=True)
    assert (text.encode("utf-8", "surrogateescape"), "byte for byte" in message) == (data, True)


@pytest.mark.parametrize("saved_as", ["cp1251", "utf-8-sig", "utf-16"])
def test_stated_encoding_gives_way_only_to_a_byte_order_mark(saved_as):
    assert read("url,Сеть\n".encode(saved_as), encoding="cp1251") == ("url,Сеть\n", [])


def test_text_that_does_not_fit_its_encoding_is_an_error():
    with pytest.raises(Unreadable, match=r"after line \d+ is not ascii"):
        read(f"{FILLER}é".encode(), encoding="ascii")
