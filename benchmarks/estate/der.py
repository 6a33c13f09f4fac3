"""Just enough DER and PEM for keys, certificates and keystores."""

import textwrap

from benchmarks.estate.dice import b64

NULL = b"\x05\x00"


def unsigned(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)


def tagged(tag: int, body: bytes) -> bytes:
    if len(body) < 128:
        return bytes([tag, len(body)]) + body
    length = unsigned(len(body))
    return bytes([tag, 128 + len(length)]) + length + body


def sequence(*items: bytes) -> bytes:
    return tagged(0x30, b"".join(items))


def integer(number: int) -> bytes:
    return tagged(2, number.to_bytes(number.bit_length() // 8 + 1))


def bits(body: bytes) -> bytes:
    return tagged(3, b"\0" + body)


def octets(body: bytes) -> bytes:
    return tagged(4, body)


def oid(*arcs: int) -> bytes:
    body = bytearray([arcs[0] * 40 + arcs[1]])
    for arc in arcs[2:]:
        body += bytes(128 | arc >> shift & 127 for shift in (21, 14, 7) if arc >> shift)
        body.append(arc & 127)
    return tagged(6, bytes(body))


def pkcs(*arcs: int) -> bytes:
    return oid(1, 2, 840, 113549, 1, *arcs)


def lines(data: bytes, width: int = 64) -> str:
    return "\n".join(textwrap.wrap(b64(data), width))


def armour(label: str, body: str) -> str:
    return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----"
