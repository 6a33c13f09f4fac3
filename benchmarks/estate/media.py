"""Pictures and presentations whose names suggest something worse."""

import struct
import zlib

from benchmarks.estate.dice import Dice
from benchmarks.estate.packing import as_zip
from benchmarks.estate.planting import Estate


def picture(dice: Dice, side: int = 48) -> bytes:
    def chunk(body: bytes) -> bytes:
        return (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)

    pixels = b"".join(b"\0" + dice.randbytes(side * 3) for _ in range(side))
    header = b"IHDR" + struct.pack(">II5B", side, side, 8, 2, 0, 0, 0)
    chunks = header, b"IDAT" + zlib.compress(pixels), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def _keynote(dice: Dice) -> bytes:
    names = "Document", "DocumentStylesheet", "Slide", "Metadata"
    parts = {f"Index/{name}.iwa": b"\0\0\x08\0" + dice.randbytes(2048) for name in names}
    return as_zip({**parts, "Data/image-1.png": picture(dice), "preview.png": picture(dice)})


def plant(estate: Estate) -> None:
    for path, what, make in [
        ("college.example/talks/open-day.key", "A Keynote presentation", _keynote),
        ("studio.example/pitch/private.key", "A Keynote presentation", _keynote),
        ("shop.example/help/password.png", "An icon", picture),
        ("college.example/help/id_rsa.png", "A picture for a guide", picture),
        ("clinic.example/img/logo.png.bak", "An old copy of a picture", picture),
    ]:
        estate.look_alike(path, "alarming name", f"{what}, with no secret.", make(estate.dice))
