"""Key pairs and certificates from the seed. For speed, the RSA keys share a few primes."""

import hashlib
import hmac
import itertools
import math
import struct
from dataclasses import dataclass

from benchmarks.estate import der
from benchmarks.estate.dice import Dice, b64

_EXPONENT = 65537
_SMALL_FACTORS = math.lcm(*range(2, 5000))
_RSA = der.sequence(der.pkcs(1, 1), der.NULL)
_RSA_SHA256 = der.sequence(der.pkcs(1, 11), der.NULL)
SHA256 = der.sequence(der.oid(2, 16, 840, 1, 101, 3, 4, 2, 1), der.NULL)

_P256_PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
_P256_BASE = (
    0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)


@dataclass(frozen=True)
class Rsa:
    p: int
    q: int

    @property
    def n(self) -> int:
        return self.p * self.q

    @property
    def d(self) -> int:
        return pow(_EXPONENT, -1, math.lcm(self.p - 1, self.q - 1))

    def pkcs1(self) -> bytes:
        p, q, d = self.p, self.q, self.d
        numbers = 0, self.n, _EXPONENT, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p)
        return der.sequence(*map(der.integer, numbers))

    def pkcs8(self) -> bytes:
        return der.sequence(der.integer(0), _RSA, der.octets(self.pkcs1()))

    def public(self) -> bytes:
        numbers = der.sequence(der.integer(self.n), der.integer(_EXPONENT))
        return der.sequence(_RSA, der.bits(numbers))

    def ssh_public(self) -> bytes:
        return _ssh(b"ssh-rsa", _EXPONENT, self.n)

    def sign(self, message: bytes) -> bytes:
        digest = der.sequence(SHA256, der.octets(hashlib.sha256(message).digest()))
        padded = b"\x01" + (b"\0" + digest).rjust(254, b"\xff")
        return pow(int.from_bytes(padded), self.d, self.n).to_bytes(256)


def _ssh(*fields: bytes | int) -> bytes:
    encoded = [
        field.to_bytes(field.bit_length() // 8 + 1) if isinstance(field, int) else field
        for field in fields
    ]
    return b"".join(len(field).to_bytes(4) + field for field in encoded)


def _pgp_numbers(*numbers: int) -> bytes:
    return b"".join(number.bit_length().to_bytes(2) + der.unsigned(number) for number in numbers)


def _pgp_packet(tag: int, body: bytes) -> bytes:
    return bytes([0x81 | tag << 2]) + len(body).to_bytes(2) + body


def _prime(dice: Dice) -> int:
    while True:
        number = dice.getrandbits(1024) | 3 << 1022 | 1
        sieved = math.gcd(number, _SMALL_FACTORS) == 1 and number % _EXPONENT != 1
        if sieved and pow(2, number - 1, number) == 1:
            return number


def _p256_public(scalar: int) -> bytes:
    def add(a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int]:
        rise, run = (3 * a[0] ** 2 - 3, 2 * a[1]) if a == b else (b[1] - a[1], b[0] - a[0])
        slope = rise * pow(run, -1, _P256_PRIME)
        x = (slope**2 - a[0] - b[0]) % _P256_PRIME
        return x, (slope * (a[0] - x) - a[1]) % _P256_PRIME

    point = _P256_BASE
    for bit in f"{scalar:b}"[1:]:
        point = add(point, point)
        if bit == "1":
            point = add(point, _P256_BASE)
    return b"\x04" + point[0].to_bytes(32) + point[1].to_bytes(32)


class Keys:
    """Each method that returns text gives a new key, or something made from one."""

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        primes = [_prime(dice) for _ in range(8)]
        pairs = [Rsa(p, q) for p, q in itertools.combinations(primes, 2)]
        self._published = itertools.cycle(pairs[:6])
        self._private = itertools.cycle(pairs[6:])

    def rsa(self) -> Rsa:
        return next(self._private)

    def _private_lines(self, data: bytes, width: int = 64) -> str:
        body = der.lines(data, width)
        self._dice.keep(max(body.split("\n")[-3:], key=len))
        return body

    def _private_pem(self, kind: str, data: bytes, width: int = 64) -> str:
        return der.armour(f"{kind} PRIVATE KEY".strip(), self._private_lines(data, width))

    def pkcs1(self) -> str:
        return self._private_pem("RSA", self.rsa().pkcs1())

    def pkcs8(self) -> str:
        return self._private_pem("", self.rsa().pkcs8())

    def elliptic(self) -> str:
        scalar = self._dice.getrandbits(255)
        key = der.sequence(
            der.integer(1),
            der.octets(scalar.to_bytes(32)),
            der.tagged(0xA0, der.oid(1, 2, 840, 10045, 3, 1, 7)),
            der.tagged(0xA1, der.bits(_p256_public(scalar))),
        )
        return self._private_pem("EC", key)

    def ed25519(self) -> str:
        seed = der.octets(der.octets(self._dice.randbytes(32)))
        algorithm = der.sequence(der.oid(1, 3, 101, 112))
        return self._private_pem("", der.sequence(der.integer(0), algorithm, seed))

    def openssh(self) -> str:
        key = self.rsa()
        numbers = key.n, _EXPONENT, key.d, pow(key.q, -1, key.p), key.p, key.q
        private = self._dice.randbytes(4) * 2 + _ssh(b"ssh-rsa", *numbers, b"deploy@build")
        private += bytes(range(1, 1 + -len(private) % 8))
        head = b"openssh-key-v1\0" + _ssh(b"none", b"none", b"") + (1).to_bytes(4)
        return self._private_pem("OPENSSH", head + _ssh(key.ssh_public(), private), 70)

    def putty(self) -> str:
        key = self.rsa()
        private = _ssh(key.d, key.p, key.q, pow(key.q, -1, key.p))
        signed = _ssh(b"ssh-rsa", b"none", b"rsa-key-20230412", key.ssh_public(), private)
        public_text, private_text = der.lines(key.ssh_public()), self._private_lines(private)
        return (
            "-".join(["PuTTY", "User", "Key", "File", "3: ssh-rsa\n"])
            + "Encryption: none\nComment: rsa-key-20230412\n"
            + f"Public-Lines: {len(public_text.split())}\n{public_text}\n"
            + f"Private-Lines: {len(private_text.split())}\n{private_text}\n"
            + f"Private-MAC: {hmac.digest(b'', signed, 'sha256').hex()}"
        )

    def pgp_private(self) -> str:
        body = self._private_lines(self._pgp(self.rsa(), private=True))
        return der.armour("PGP PRIVATE" + " KEY BLOCK", "\n" + body)

    def pgp_public(self) -> str:
        body = der.lines(self._pgp(next(self._published), private=False))
        return der.armour("PGP PUBLIC KEY BLOCK", "\n" + body)

    def _pgp(self, key: Rsa, *, private: bool) -> bytes:
        made, user = (1_680_000_000).to_bytes(4), b"Releases <releases@example.org>"
        public = b"\x04" + made + b"\x01" + _pgp_numbers(key.n, _EXPONENT)
        hashed = b"\x04\x13\x01\x08\x00\x06\x05\x02" + made
        message = _pgp_packet(6, public) + b"\xb4" + len(user).to_bytes(4) + user + hashed
        message += b"\x04\xff" + len(hashed).to_bytes(4)
        issuer = b"\x00\x0a\x09\x10" + hashlib.sha1(_pgp_packet(6, public)).digest()[-8:]
        signature = hashed + issuer + hashlib.sha256(message).digest()[:2]
        signature += _pgp_numbers(int.from_bytes(key.sign(message)))
        p, q = sorted([key.p, key.q])
        numbers = _pgp_numbers(key.d, p, q, pow(p, -1, q))
        secret = public + b"\0" + numbers + struct.pack(">H", sum(numbers) % 65536)
        first = _pgp_packet(5, secret) if private else _pgp_packet(6, public)
        return first + _pgp_packet(13, user) + _pgp_packet(2, signature)

    def public(self) -> str:
        return der.armour("PUBLIC KEY", der.lines(next(self._published).public()))

    def ssh_public(self) -> str:
        return "ssh-rsa " + b64(next(self._published).ssh_public())

    def certificate(self) -> str:
        return der.armour("CERTIFICATE", der.lines(self.certificate_der()))

    def certificate_der(self, key: Rsa | None = None) -> bytes:
        key = key or next(self._published)
        name = self._name()
        dates = der.sequence(der.tagged(23, b"240101000000Z"), der.tagged(23, b"340101000000Z"))
        serial = der.integer(self._dice.getrandbits(120))
        body = der.sequence(serial, _RSA_SHA256, name, dates, name, key.public())
        return der.sequence(body, _RSA_SHA256, der.bits(key.sign(body)))

    def request(self) -> str:
        key = next(self._published)
        body = der.sequence(der.integer(0), self._name(), key.public(), der.tagged(0xA0, b""))
        request = der.sequence(body, _RSA_SHA256, der.bits(key.sign(body)))
        return der.armour("CERTIFICATE REQUEST", der.lines(request))

    def _name(self) -> bytes:
        host = der.tagged(12, f"{self._dice.word()}.example.com".encode())
        return der.sequence(der.tagged(0x31, der.sequence(der.oid(2, 5, 4, 3), host)))
