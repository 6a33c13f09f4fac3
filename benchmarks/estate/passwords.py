"""Passwords as people choose them, and the shapes of their hashes."""

from benchmarks.estate.dice import LETTERS_AND_DIGITS, Dice, b64

_CRYPT = LETTERS_AND_DIGITS + "./"


def password(dice: Dice, symbols: str = "!@#%^*-_+") -> str:
    """It starts with a letter and has no quotes, so that most formats need not escape it."""
    first, second, third = dice.word(), dice.word(), dice.word()
    symbol = dice.choice(symbols)
    disguised = first[0].upper() + first[1:].translate(str.maketrans("aeios", "43105"))
    return dice.choice(
        [
            first[0] + dice.text(dice.randint(11, 27)),
            first[0].upper() + dice.text(dice.randint(11, 19), LETTERS_AND_DIGITS + symbols * 2),
            f"{first.title()}{second.title()}{dice.digits(2)}{symbol}",
            f"{first}-{second}-{third}",
            f"{first.title()}{dice.randint(2012, 2024)}!",
            f"{first}{dice.digits(3)}",
            f"{disguised}{symbol}{dice.digits(2)}",
            f"{first}{second}{dice.digits(1)}",
        ]
    )


def plain_password(dice: Dice) -> str:
    """One that can stand in a URL or on a command line."""
    return password(dice, "-_.")


def bcrypt(dice: Dice) -> str:
    salt = dice.text(21, _CRYPT) + dice.choice(".Oeu")
    return "$".join(["", "2y", "10", salt + dice.text(30, _CRYPT) + dice.choice("CGKOSWaeim")])


def apache_md5(dice: Dice) -> str:
    return "$".join(["", "apr1", dice.text(8, _CRYPT), dice.text(21, _CRYPT) + dice.choice("./01")])


def sha512_crypt(dice: Dice) -> str:
    return "$".join(["", "6", dice.text(16, _CRYPT), dice.text(85, _CRYPT) + dice.choice("./01")])


def django_hash(dice: Dice) -> str:
    return "$".join(["pbkdf2_sha256", "600000", dice.text(22), b64(dice.randbytes(32))])
