"""Filling in the marks of the templates in `texts/`.

A mark is `«kind argument|filter»`. Its value is kept as sensitive, unless it starts with `~`.
`«part name»` stands for a template of `texts/parts.txt`.
"""

import json
import re
import textwrap
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks.estate import passwords
from benchmarks.estate.dice import LETTERS_AND_DIGITS, Dice, b64
from benchmarks.estate.filler import FILLERS, filler
from benchmarks.estate.keys import Keys
from benchmarks.estate.planting import Estate
from benchmarks.estate.tokens import EXAMPLES, TOKENS

FOLDER = Path(__file__).with_name("texts")

_VALUES: dict[str, Callable[[Dice], str]] = {
    **TOKENS,
    "password": passwords.password,
    "plain-password": passwords.plain_password,
    "bcrypt": passwords.bcrypt,
    "apache-md5": passwords.apache_md5,
    "sha512-crypt": passwords.sha512_crypt,
    "uuid": Dice.uuid,
}
_SIZED_VALUES: dict[str, Callable[[Dice, int], str]] = {
    "hex": Dice.hex,
    "upper-hex": lambda dice, length: dice.hex(length).upper(),
    "digits": Dice.digits,
    "text": Dice.text,
    "bytes": lambda dice, length: b64(dice.randbytes(length)),
    "salt": lambda dice, length: dice.text(length, LETTERS_AND_DIGITS + "!@#$%^&*()-_=+"),
}
_KEYS: dict[str, Callable[[Keys], str]] = {
    "pkcs1": Keys.pkcs1,
    "pkcs8": Keys.pkcs8,
    "elliptic": Keys.elliptic,
    "ed25519": Keys.ed25519,
    "openssh": Keys.openssh,
    "putty": Keys.putty,
    "pgp-private": Keys.pgp_private,
    "pgp-public": Keys.pgp_public,
    "public": Keys.public,
    "ssh-public": Keys.ssh_public,
    "certificate": Keys.certificate,
    "request": Keys.request,
}
_FILTERS: dict[str, Callable[[str], str]] = {
    "base64": lambda text: b64(text.encode()),
    "login": lambda text: b64(f"deploy:{text}".encode()),
    "json": lambda text: json.dumps(text + "\n"),
    "indent": lambda text: textwrap.indent(text, "    "),
}


@cache
def sections(name: str) -> dict[str, str]:
    """The templates of a file by their headings, which are the lines that start with `=== `."""
    text = (FOLDER / name).read_text(encoding="utf-8")
    _, *pieces = re.split(r"^=== (.*)\n", text, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def part(estate: Estate, name: str) -> str:
    return fill(estate, sections("parts.txt")[name])


def fill(estate: Estate, template: str) -> str:
    return re.sub("«(.+?)»", lambda mark: _value(estate, mark[1]), template)


def _value(estate: Estate, mark: str) -> str:
    dice = estate.dice
    request, _, filter_name = mark.removeprefix("~").partition("|")
    kind, _, argument = request.partition(" ")
    sensitive = False
    if kind == "part":
        value = part(estate, argument).rstrip("\n")
    elif kind == "example":
        value = EXAMPLES[argument]
    elif kind == "key":
        value = _KEYS[argument](estate.keys)
    elif kind in FILLERS:
        value = filler(dice, kind, int(argument))
    else:
        value = _SIZED_VALUES[kind](dice, int(argument)) if argument else _VALUES[kind](dice)
        sensitive = not mark.startswith("~")
    written = _FILTERS[filter_name](value) if filter_name else value
    if sensitive:
        dice.keep(value)
        dice.keep(written)
    return written
