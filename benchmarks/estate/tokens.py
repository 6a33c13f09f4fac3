"""Tokens in the formats of their providers. Prefixes are in pieces, to keep scanners quiet."""

import base64
import hmac
import json
import string
import zlib
from collections.abc import Callable

from benchmarks.estate.dice import URL_SAFE, Dice, b64, b64url

_BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase


def _with_checksum(dice: Dice, prefix: str) -> str:
    """GitHub's and npm's tokens end with a CRC32 in base 62."""
    body = dice.text(30)
    checksum = zlib.crc32(body.encode())
    ending = "".join(_BASE62[checksum // 62**place % 62] for place in reversed(range(6)))
    return f"{prefix}_{body}{ending}"


def _stripe(dice: Dice, kind: str) -> str:
    return "_".join([kind, "live", "51" + dice.text(97)])


def _openai(dice: Dice) -> str:
    halves = dice.text(74, URL_SAFE), dice.text(74, URL_SAFE)
    return "-".join(["sk", "proj", b64(b"OpenAI").join(halves)])


def _pypi(dice: Dice) -> str:
    caveat = f'[3,"{dice.uuid()}"]'.encode()
    macaroon = b"\x02\x01\x08pypi.org\x02\x24" + dice.uuid().encode()
    macaroon += b"\x00\x02\x2a" + caveat + b"\x00\x00\x06\x20" + dice.randbytes(32)
    return "pypi-" + b64url(macaroon)


def _service_jwt(dice: Dice) -> str:
    claims = {"iss": "supabase", "ref": dice.text(20, string.ascii_lowercase)}
    parts = [
        {"alg": "HS256", "typ": "JWT"},
        {**claims, "role": "service_role", "iat": 1_700_000_000, "exp": 2_330_000_000},
    ]
    signed = ".".join(b64url(json.dumps(part, separators=(",", ":")).encode()) for part in parts)
    return f"{signed}.{b64url(hmac.digest(dice.randbytes(32), signed.encode(), 'sha256'))}"


TOKENS: dict[str, Callable[[Dice], str]] = {
    "anthropic": lambda dice: "-".join(["sk", "ant", "api03", dice.text(93, URL_SAFE) + "AA"]),
    "aws-id": lambda dice: "AK" + "IA" + base64.b32encode(b"\x90" + dice.randbytes(9)).decode(),
    "aws-secret": lambda dice: b64(dice.randbytes(30)),
    "digitalocean": lambda dice: "_".join(["dop", "v1", dice.hex(64)]),
    "github": lambda dice: _with_checksum(dice, "ghp"),
    "github-oauth": lambda dice: _with_checksum(dice, "gho"),
    "gitlab": lambda dice: "-".join(["glpat", dice.text(20)]),
    "google-client": lambda dice: "-".join(["GOCSPX", dice.text(28)]),
    "huggingface": lambda dice: "_".join(["hf", dice.text(34, string.ascii_letters)]),
    "mailchimp": lambda dice: f"{dice.hex(32)}-us{dice.randint(10, 21)}",
    "mailgun": lambda dice: "-".join(["key", dice.hex(32)]),
    "npm": lambda dice: _with_checksum(dice, "npm"),
    "openai": _openai,
    "pypi": _pypi,
    "recaptcha-site": lambda dice: "6L" + dice.text(7) + "AAAAA" + dice.text(26, URL_SAFE),
    "sendgrid": lambda dice: ".".join(["SG", *(b64url(dice.randbytes(n)) for n in (16, 32))]),
    "service-jwt": _service_jwt,
    "shopify": lambda dice: "_".join(["shpat", dice.hex(32)]),
    "slack": lambda dice: "-".join(["xoxb", dice.digits(13), dice.digits(13), dice.text(24)]),
    "stripe": lambda dice: _stripe(dice, "sk"),
    "stripe-publishable": lambda dice: _stripe(dice, "pk"),
    "telegram": lambda dice: f"{dice.digits(10)}:AAH{dice.text(32)}",
    "vault": lambda dice: ".".join(["hvs", "CAESI" + dice.text(90, URL_SAFE)]),
}

EXAMPLES = {
    "aws-id": "".join(["AK", "IA", "IOSFODNN7", "EXAMPLE"]),
    "aws-secret": "/".join(["wJalrXUtnFEMI", "K7MDENG", "bPxRfiCY" + "EXAMPLE" + "KEY"]),
    "github": "_".join(["ghp", "x" * 36]),
    "slack": "-".join(["xoxb", "your", "bot", "token"]),
    "stripe": "_".join(["sk", "live", "X" * 24]),
    "basic": b64(b":".join([b"Aladdin", b"open sesame"])),
}
"""Values that documentation shows in place of real ones."""
