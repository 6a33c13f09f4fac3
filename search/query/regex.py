"""Validate a regular expression, and rewrite it so that every backend reads it the same way.

The output uses only `(?: )`, `|`, `.`, classes, counted repeats and backslashes before punctuation.
"""

import re
from dataclasses import dataclass

from search.query.conditions import Attribute, Regex
from search.values import InvalidValue
from search.values.text import normal, quoted

MAX_REPEAT = 255
# RE2 refuses nested repeats that multiply past 1,000, and PostgreSQL takes seconds to build them.
MAX_EXPANDED_LENGTH = 1000
_MAX_LEVELS = 20

_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": " \t\n\v\f\r"}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v"}
_REPEAT = re.compile(r"[*+?]|\{([0-9]+)(?:,([0-9]*))?\}")


def escape(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def check_regex(attribute: Attribute, text: str) -> Regex:
    parser = _RegexParser(normal(text))
    branches = parser.branches(level=0)
    if parser.position < len(parser.text):
        raise InvalidValue("the regular expression has an unmatched closing bracket")
    whole = _joined(branches)
    _check_length(whole.length - len(text))
    required = ("", "") if branches[1:] else _required_text(branches[0])
    return Regex(attribute, whole.expression, required)


def _check_length(length: int) -> int:
    if length > MAX_EXPANDED_LENGTH:
        raise InvalidValue(
            f"the repeats add up to more than the limit of {MAX_EXPANDED_LENGTH:,} characters"
        )
    return length


@dataclass(frozen=True)
class _Piece:
    expression: str
    length: int = 1
    """How long it would be with its counted repeats written out."""
    literal: str = ""


def _joined(branches: list[list[_Piece]]) -> _Piece:
    expression = "|".join("".join(piece.expression for piece in pieces) for pieces in branches)
    return _Piece(expression, max(1, sum(piece.length for pieces in branches for piece in pieces)))


def _required_text(pieces: list[_Piece]) -> tuple[str, ...]:
    """Return a wildcard pattern of the ASCII text in every match, for a trigram index to use."""
    marked = "".join(p.literal if p.literal and p.literal.isascii() else "\0" for p in pieces)
    # Drop a letter before a gap: the gap may start with an accent that combines with it.
    return tuple(re.split("\0+", re.sub("[A-Za-z]\0", "\0", marked).lower()))


class _RegexParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def _take(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.position)
        self.position += found * len(expected)
        return found

    def _next(self, problem: str) -> str:
        if self.position >= len(self.text):
            raise InvalidValue(f"the regular expression {problem}")
        self.position += 1
        return self.text[self.position - 1]

    def branches(self, level: int) -> list[list[_Piece]]:
        if level > _MAX_LEVELS:
            raise InvalidValue(f"the groups nest past the limit of {_MAX_LEVELS} levels")
        branches: list[list[_Piece]] = [[]]
        while self.position < len(self.text) and self.text[self.position] != ")":
            if self._take("|"):
                branches.append([])
            else:
                branches[-1].append(self._repeated(self._atom(level)))
        return branches

    def _repeated(self, piece: _Piece) -> _Piece:
        match = _REPEAT.match(self.text, self.position)
        if not match:
            return piece
        self.position = match.end()
        # A lazy repeat matches the same whole values as a greedy one.
        self._take("?")
        if not match[1]:
            return _Piece(piece.expression + match[0], piece.length)
        low, high = int(match[1]), int(match[2] or match[1])
        if high > MAX_REPEAT:
            raise InvalidValue(f"{quoted(match[0])} passes the limit of {MAX_REPEAT} repeats")
        if low > high:
            raise InvalidValue(f"{quoted(match[0])} runs backwards")
        counts = f"{{{low},{'' if match[2] == '' else high}}}"
        return _Piece(piece.expression + counts, _check_length(piece.length * max(high, 1)))

    def _atom(self, level: int) -> _Piece:
        character = self._next("ends early")
        if character == "(":
            if not self._take("?:") and self._take("?"):
                raise InvalidValue("flags, named groups and look-arounds are not supported")
            inner = _joined(self.branches(level + 1))
            self._next("has an unclosed bracket")
            return _Piece(f"(?:{inner.expression})", inner.length)
        if character == "[":
            return self._class()
        if character == ".":
            return _Piece(".")
        if character in "^$":
            raise InvalidValue(
                f"the expression always matches the whole value, so leave out {quoted(character)}"
            )
        if character in "*+?{":
            raise InvalidValue(
                f"{quoted(character)} has nothing to repeat; "
                "write .* for any text, or a backslash before it for the character itself"
            )
        if character == "\\":
            character = self._escaped()
            if len(character) > 1:
                return _Piece(f"[{character}]")
        return _Piece(escape(character), literal=character)

    def _escaped(self) -> str:
        """Read what follows a backslash. Return one character, or the ranges of a class."""
        character = self._next("ends in a backslash")
        if meaning := _CLASSES.get(character) or _CONTROLS.get(character):
            return meaning
        if character.isascii() and character.isalnum():
            raise InvalidValue(f"\\{character} is not supported; the classes are \\d, \\w and \\s")
        return character

    def _class(self) -> _Piece:
        negation = "^" if self._take("^") else ""
        members = ""
        while not (members and self._take("]")):
            low = self._member()
            ahead = self.text[self.position : self.position + 2]
            if len(low) > 1:
                members += low
            elif ahead != "-]" and self._take("-"):
                high = self._member()
                if len(high) > 1 or high < low:
                    raise InvalidValue(f"the range from {quoted(low)} has no valid end")
                members += f"{escape(low)}-{escape(high)}"
            else:
                members += escape(low)
        return _Piece(f"[{negation}{members}]")

    def _member(self) -> str:
        if self._take("[:"):
            raise InvalidValue("classes such as [:alpha:] are not supported; use a range: [A-Za-z]")
        character = self._next("has an unclosed square bracket")
        return self._escaped() if character == "\\" else character
