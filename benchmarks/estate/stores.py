"""Password stores, keystores and binary keys."""

import hashlib
import struct

from benchmarks.estate import der, dumps
from benchmarks.estate.dice import Dice
from benchmarks.estate.keys import SHA256
from benchmarks.estate.planting import Estate
from benchmarks.estate.rows import delimited, rows


def keepass(dice: Dice) -> bytes:
    fields = {
        2: bytes.fromhex("31c1f2e6bf714350be5805216afc5aff"),  # AES
        3: struct.pack("<I", 1),
        4: dice.randbytes(32),
        5: dice.randbytes(32),
        6: struct.pack("<Q", 60_000),
        7: dice.randbytes(16),
        8: dice.randbytes(32),
        9: dice.randbytes(32),
        10: struct.pack("<I", 2),
        0: b"\r\n\r\n",
    }
    header = b"".join(struct.pack("<BH", tag, len(data)) + data for tag, data in fields.items())
    return struct.pack("<IIHH", 0x9AA2D903, 0xB54BFB67, 1, 3) + header + dice.randbytes(6400)


def java_keystore(estate: Estate, *, with_key: bool = True) -> bytes:
    certificate = estate.keys.certificate_der()
    entry = struct.pack(">IH6sQ", 1 if with_key else 2, 6, b"server", 1_700_000_000_000)
    if with_key:
        algorithm = der.sequence(der.oid(1, 3, 6, 1, 4, 1, 42, 2, 17, 1, 1), der.NULL)
        key = der.sequence(algorithm, der.octets(estate.dice.randbytes(1258)))
        entry += len(key).to_bytes(4) + key + (1).to_bytes(4)
    entry += b"\0\x05X.509" + len(certificate).to_bytes(4) + certificate
    body = struct.pack(">III", 0xFEEDFEED, 2, 1) + entry
    password = estate.dice.text(12).encode("utf-16-be")
    return body + hashlib.sha1(password + b"Mighty Aphrodite" + body).digest()


def pkcs12(dice: Dice) -> bytes:
    def data(content: bytes) -> bytes:
        return der.sequence(der.pkcs(7, 1), der.tagged(0xA0, der.octets(der.sequence(content))))

    salting = der.octets(dice.randbytes(8)) + der.integer(2048)
    cipher = der.sequence(der.pkcs(12, 1, 3), der.sequence(salting))
    key = der.sequence(cipher, der.octets(dice.randbytes(1224)))
    bag = der.sequence(der.pkcs(12, 10, 1, 2), der.tagged(0xA0, key))
    mac = der.sequence(der.sequence(SHA256, der.octets(dice.randbytes(32))), salting)
    return der.sequence(der.integer(3), data(data(bag)), mac)


def plant(estate: Estate) -> None:
    dice = estate.dice

    def add(path: str, what: str, content: str | bytes) -> None:
        estate.problem(path, "password store or keystore", f"{what}, open to anyone.", content)

    add("clinic.example/it/Passwords.kdbx", "A KeePass database", keepass(dice))
    add("college.example/staff/jo/misc.dat", "A renamed KeePass database", keepass(dice))
    add("freight.example/tomcat/conf/server.jks", "A keystore with a key", java_keystore(estate))
    add("studio.example/android/upload", "An app's signing keystore", java_keystore(estate))
    add("clinic.example/it/wildcard.pfx", "A PKCS #12 file with a key", pkcs12(dice))
    add("freight.example/edi/partner.bin", "A renamed PKCS #12 file with a key", pkcs12(dice))
    safe = b"PWS3" + dice.randbytes(32) + struct.pack("<I", 2048) + dice.randbytes(2032)
    safe += b"PWS3-EOF" * 2 + dice.randbytes(32)
    add("college.example/staff/sam/home.dat", "A Password Safe database", safe)
    exported = delimited(rows(dice, "name=title,url,username,password", 24))
    add("studio.example/share/Chrome.csv", "A browser's export of passwords", exported)
    logins = rows(dice, "origin_url=url,username_value=email,password_value=digest", 20)
    add(
        "college.example/profile/Login Data", "A browser's logins", dumps.sqlite({"logins": logins})
    )
    estate.problem(
        "freight.example/edi/as2.der",
        "private key",
        "An unencrypted RSA key in DER.",
        estate.keys.rsa().pkcs8(),
    )
    estate.look_alike(
        "freight.example/tomcat/conf/truststore.jks",
        "public key or certificate",
        "A Java keystore that holds only a certificate.",
        java_keystore(estate, with_key=False),
    )
    estate.look_alike(
        "clinic.example/pki/root.der",
        "public key or certificate",
        "A certificate in DER, which is public.",
        estate.keys.certificate_der(),
    )
