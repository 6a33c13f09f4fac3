"""Rows about made-up people, and rows about nobody."""

import csv
import io
from collections.abc import Callable

from benchmarks.estate import passwords
from benchmarks.estate.dice import Dice

Rows = list[dict[str, str]]

_FIRST_NAMES = "Ada Bilal Carmen Dmitri Elena Femi Grace Hiro Ines Jonas Kavya Liam Mei Noor"
_LAST_NAMES = "Abbott Banda Costa Dunn Eze Fischer Gill Haddad Ito Jensen Khan Lopez Novak"

CUSTOMERS = "id,first_name,last_name,email,phone,address=street,postcode,date_of_birth=born"
USERS = "id,username,email,password_hash=bcrypt,created=day"
PRODUCTS = "id,sku,name=title,price=amount,stock=count"


def _card(dice: Dice) -> str:
    start = "4" + dice.digits(14)
    total = sum(
        sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(start[::-1])
    )
    return start + str(-total % 10)


def _iban(dice: Dice) -> str:
    account = dice.digits(18)
    return f"DE{98 - int(account + '131400') % 97:02}{account}"


_SENSITIVE: dict[str, Callable[[Dice], str]] = {
    "phone": lambda dice: f"+1 {dice.randint(201, 989)}-555-01{dice.digits(2)}",
    "street": lambda dice: f"{dice.digits(3)} {dice.word().title()} Road",
    "ssn": lambda dice: f"{dice.randint(101, 665)}-{dice.digits(2)}-{dice.digits(4)}",
    "passport": lambda dice: "P" + dice.digits(8),
    "card": _card,
    "iban": _iban,
    "password": passwords.password,
    "bcrypt": passwords.bcrypt,
    "django_hash": passwords.django_hash,
}
_ORDINARY: dict[str, Callable[[Dice], str]] = {
    "born": lambda dice: dice.day(1950, 2004),
    "day": Dice.day,
    "postcode": lambda dice: dice.digits(5),
    "amount": lambda dice: f"{dice.uniform(2, 400):.2f}",
    "salary": lambda dice: str(dice.randrange(28_000, 120_000, 250)),
    "count": lambda dice: str(dice.randrange(900)),
    "expiry": lambda dice: f"{dice.randint(1, 12):02}/{dice.randint(28, 33)}",
    "diagnosis": lambda dice: dice.choice(["Asthma", "Diabetes", "Depression", "Hypertension"]),
    "sku": lambda dice: f"HB-{dice.digits(5)}",
    "barcode": lambda dice: "978" + dice.digits(10),
    "title": lambda dice: f"{dice.word()} {dice.word()}".title(),
    "town": lambda dice: dice.word().title() + dice.choice(["ton", "field", "bridge"]),
    "url": lambda dice: f"https://{dice.word()}.example.com/login",
    "ip": lambda dice: f"192.0.2.{dice.randint(1, 254)}",
    "digest": lambda dice: dice.hex(64),
    "uuid": Dice.uuid,
}


def rows(dice: Dice, columns: str, count: int = 0) -> Rows:
    """Columns are parted by commas. Each is `heading=kind`, or a kind that is its own heading."""
    kinds = {column.split("=")[0]: column.split("=")[-1] for column in columns.split(",")}
    return [_row(dice, kinds, number + 1) for number in range(count or dice.randint(40, 120))]


def _row(dice: Dice, kinds: dict[str, str], number: int) -> dict[str, str]:
    first, last = dice.choice(_FIRST_NAMES.split()), dice.choice(_LAST_NAMES.split())
    user = f"{first}.{last}{dice.digits(2)}".lower()
    own = {
        "id": str(number),
        "first_name": first,
        "last_name": last,
        "name": f"{first} {last}",
        "username": user,
    }

    def cell(kind: str) -> str:
        if kind == "email":
            return dice.keep(f"{user}@example.{dice.choice(['com', 'org', 'net'])}")
        if kind in _SENSITIVE:
            return dice.keep(_SENSITIVE[kind](dice))
        return own.get(kind) or _ORDINARY[kind](dice)

    return {heading: cell(kind) for heading, kind in kinds.items()}


def delimited(table: Rows, delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(table[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()
