"""Recognise binary files by their first bytes."""

import re
import struct
from typing import NamedTuple

from search.values.inspection import Label

_PKCS7 = bytes.fromhex("2a864886f70d0107")
_PKCS12_KEY_BAGS = [bytes.fromhex(f"2a864886f70d010c0a010{number}") for number in (1, 2)]
_PKCS12_ENCRYPTED_PART, _PKCS12_CERTIFICATE_BAG = (
    _PKCS7 + b"\x06",
    _PKCS12_KEY_BAGS[0][:-1] + b"\x03",
)
_SEQUENCE = rb"\x30(?:[\x01-\x7f]|\x81.|\x82..)"


class Format(NamedTuple):
    label: Label | None = None
    is_media: bool = False
    """An image, sound, video or font, which holds no text after its header."""
    is_private_key: bool = False


def _signatures(*patterns: bytes) -> re.Pattern[bytes]:
    return re.compile(b"|".join(patterns), re.DOTALL)


_MEDIA = _signatures(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....(?:WEBP|WAVE|AVI )|II\*\0|MM\0\*|\0\0\x01\0|8BPS",
    rb"....ftyp|\x1aE\xdf\xa3|OggS\0|fLaC|ID3[\x02-\x04]|wOF[F2]|OTTO\0|\0\x01\0\0\0",
)
_BY_SIGNATURE = {
    Format(is_media=True): _MEDIA,
    Format(Label.PASSWORD_STORE): _signatures(
        rb"\x03\xd9\xa2\x9a",  # KeePass
        rb"PWS3|kych\0|GnomeKeyring\n|KWALLET\n",
    ),
    Format(Label.KEYSTORE): _signatures(rb"\x05\x02\0\0..\0[\x01-\x04]\0.[A-Z]"),  # A keytab
    Format(Label.DATABASE_ROWS): _signatures(
        rb"....Standard (?:Jet|ACE) DB",  # Access
        rb"(?:REDIS00|VALKEY\d)\d\d.{0,400}\xfe.[^\xff]",  # A database's keys start so.
        rb"[\x03\x30\x31\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f](?!\0{4}).{28}[A-Z][\w\0]{9}\0[CDFILMN]",
        rb"\x6d\xe2\x99\x81|...\0\x07_id\0|...\0[\x02\x10\x12]_id\0",  # MongoDB
        rb"TAPE\0|MSSQLBAK|\x01\x0f\0\0\x08",  # SQL Server
        rb"\xfebin|XBSTCK01|.{4}\0{4}.{16}\0\x08\0{8}.*\x45\xbf",  # MySQL's log, backup and table
        rb"\x37\x7f\x06[\x82\x83]",  # SQLite's write-ahead log
        rb"H:2,|-- H2 0\.5|.{8}DUCK|.{3}EXPORT:V\d",
    ),
    Format(Label.DATABASE_SCHEMA): _signatures(rb"REDIS00\d\d.{0,400}\xff.{8}$"),
    Format(is_private_key=True): _signatures(
        _SEQUENCE + rb"\x02\x01[\0\x01](?:\x02[\x40-\x82]|\x30.\x06|\x04[\x1c-\x42])",
        _SEQUENCE + rb"\x30(?:\x81.|.)\x06.\x2a\x86\x48\x86\xf7\x0d\x01[\x05\x0c]",  # Encrypted
        rb"(?:\x94.|\x95..|\xc5.{1,2})\x04....[\x01\x11\x13\x16\x1b]",  # OpenPGP
    ),
    Format(): _signatures(
        _SEQUENCE + _SEQUENCE + rb"(?:\xa0\x03\x02\x01|\x02|\x06)",  # A certificate or public key
        rb"(?:\x98.|\x99..|\xc6.{1,2})\x04....[\x01\x11\x13\x16\x1b]",  # OpenPGP's public key
        rb"\x7fELF|MZ\x90|\xca\xfe\xba\xbe|\xcf\xfa\xed\xfe|\0asm|.[\x0b-\x0f]\r\n[\0-\x03]\0\0\0",
        rb"\xde\x12\x04\x95|\0\0\0\x01Bud1|\0\x05\x16\x07",  # Translations, and macOS's own files
    ),
}


def format_of(head: bytes) -> Format | None:
    if head.startswith((b"\xfe\xed\xfe\xed", b"\xce\xce\xce\xce")):
        return Format(None if _holds_only_certificates(head) else Label.KEYSTORE)
    if head.startswith(b"PGDMP"):
        is_schema = b"TABLE" in head and not re.search(rb"TABLE DATA|BLOBS", head)
        return Format(Label.DATABASE_SCHEMA if is_schema else Label.DATABASE_ROWS)
    if head[:1] == b"\x30" and b"\x02\x01\x03\x30" in head[:10] and _PKCS7 in head[:24]:
        has_key = any(bag in head for bag in _PKCS12_KEY_BAGS)
        has_certificates = _PKCS12_ENCRYPTED_PART in head or _PKCS12_CERTIFICATE_BAG in head
        return Format(None if has_certificates and not has_key else Label.KEYSTORE)
    return next((found for found, pattern in _BY_SIGNATURE.items() if pattern.match(head)), None)


def _holds_only_certificates(keystore: bytes) -> bool:
    """Whether a Java keystore is a trust store, all of whose entries are others' certificates."""
    try:
        (count,), at = struct.unpack_from(">I", keystore, 8), 12
        for _ in range(count):
            tag, alias_size = struct.unpack_from(">IH", keystore, at)
            if tag != 2:
                return False
            at += 6 + alias_size + 8  # Past the alias and the date
            at += 2 + struct.unpack_from(">H", keystore, at)[0]  # The certificate's type
            at += 4 + struct.unpack_from(">I", keystore, at)[0]
    except struct.error:
        return False
    return True
