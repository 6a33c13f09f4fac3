"""Seeded random text, with a record of the values that are sensitive."""

import base64
import random
import string
import uuid

LETTERS_AND_DIGITS = string.ascii_letters + string.digits
URL_SAFE = LETTERS_AND_DIGITS + "-_"
_WORDS = (
    "amber anchor autumn badger basket biscuit bramble candle canyon cedar cobalt comet copper "
    "dragon falcon fennel garden glacier harbour hazel island juniper kettle lantern liverpool "
    "maple marble meadow monkey nutmeg orchard otter pebble pepper phoenix purple quartz raven "
    "river saddle summer sunshine thistle thunder tiger velvet walnut willow winter yellow"
)


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def b64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._kept: list[str] = []

    def keep(self, value: str) -> str:
        self._kept.append(value)
        return value

    def take_kept(self) -> tuple[str, ...]:
        kept, self._kept = self._kept, []
        return tuple(dict.fromkeys(kept))

    def text(self, length: int, alphabet: str = LETTERS_AND_DIGITS) -> str:
        return "".join(self.choices(alphabet, k=length))

    def hex(self, length: int) -> str:
        return self.text(length, "0123456789abcdef")

    def digits(self, length: int) -> str:
        return self.text(1, "123456789") + self.text(length - 1, string.digits)

    def uuid(self) -> str:
        return str(uuid.UUID(bytes=self.randbytes(16), version=4))

    def word(self) -> str:
        return self.choice(_WORDS.split())

    def day(self, first_year: int = 2021, last_year: int = 2024) -> str:
        year = self.randint(first_year, last_year)
        return f"{year}-{self.randint(1, 12):02}-{self.randint(1, 28):02}"
