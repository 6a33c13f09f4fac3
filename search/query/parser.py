"""Parse query text into a syntax tree."""

import re
from collections.abc import Iterator
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from search.query.errors import QueryError
from search.query.syntax import Clause, FieldName, Group, Value, Word
from search.values.text import quoted

MAX_CHARACTERS = 2000
MAX_TERMS = 100
MAX_LEVELS = 10

_FIELD = r"[^\W\d_][\w.-]*:(?!\/\/)"
_OPERATOR = r"(?:[<>]=?|[=~])"
# Phones type curly quotes.
QUOTED = r'(?:"(?:[^"\\]|\\[\s\S])*"|[“„][^“”"]*[“”"])'
# Brackets that close within the word belong to it, as in report(1).pdf.
_PLAIN = r"(?:[^\s()]|\([^\s()]*\))*"
_KEYWORD_END = r'(?![^\s()"])'
_GRAMMAR = rf"""
    clauses: clause ((AND | OR)? clause)*
    clause: (NOT | MARK)* (WORD | (OPEN | FIELD_OPEN) clauses CLOSE)

    AND.3: /AND{_KEYWORD_END}/
    OR.3: /OR{_KEYWORD_END}/
    NOT.3: /NOT{_KEYWORD_END}/
    MARK.3: /[+-](?![\s)]|$)/
    FIELD_OPEN.2: /{_FIELD}\(/
    WORD.1: /(?:{_FIELD}{_OPERATOR}?|{_OPERATOR})?{QUOTED}|[^\s()]{_PLAIN}/
    OPEN: "("
    CLOSE: ")"
    %ignore /\s+/
"""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="clauses", parser="lalr", lexer="basic")


def parse(text: str) -> Group:
    if len(text) > MAX_CHARACTERS:
        raise QueryError(
            f"The query passes the limit of {MAX_CHARACTERS:,} characters", MAX_CHARACTERS
        )
    if unusable := re.search("[\0\ud800-\udfff]", text):
        raise QueryError(f"{quoted(unusable[0])} cannot be searched for", unusable.start())
    if not text.strip():
        return Group(())
    try:
        tokens = list(_within_limits(_parser().lex(text)))
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        raise QueryError("Unexpected character", error.pos_in_stream) from None
    except UnexpectedToken as error:
        raise _explain(error.token, tokens) from None
    return _group(tree, None)


def _position(token: Token) -> int:
    return token.start_pos or 0


def _within_limits(tokens: Iterator[Token]) -> Iterator[Token]:
    terms = level = 0
    for token in tokens:
        terms += token.type == "WORD"
        level += token.type.endswith("OPEN") - (token.type == "CLOSE")
        if terms > MAX_TERMS:
            raise QueryError(f"The query passes the limit of {MAX_TERMS} terms", _position(token))
        if level > MAX_LEVELS:
            raise QueryError(
                f"The query passes the limit of {MAX_LEVELS} levels of brackets", _position(token)
            )
        yield token


def _explain(found: Token, tokens: list[Token]) -> QueryError:
    """Turn an unexpected token into an error that says what is wrong and where."""
    at_end = found.type == "$END"
    before = tokens if at_end else [t for t in tokens if _position(t) < _position(found)]
    unclosed: list[Token] = []
    for token in before:
        if token.type.endswith("OPEN"):
            unclosed.append(token)
        elif token.type == "CLOSE":
            unclosed.pop()
    if before and before[-1].type in {"AND", "OR", "NOT", "MARK"}:
        return QueryError(f"A term is missing after {quoted(before[-1])}", _position(before[-1]))
    if found.type in {"AND", "OR"}:
        advice = "To search for the word itself, put it in quotes."
        return QueryError(f"A term is missing before {quoted(found)}", _position(found), advice)
    if not unclosed:
        return QueryError("Unmatched closing bracket", _position(found))
    bracket = _position(unclosed[-1]) + len(unclosed[-1]) - 1
    return QueryError("Unclosed bracket" if at_end else "Empty brackets", bracket)


def _group(tree: Tree[Token], field: FieldName | None) -> Group:
    clauses = []
    joined_by = ""
    for child in tree.children:
        if isinstance(child, Token):
            joined_by = str(child)
        else:
            clauses.append(_clause(child, joined_by, field))
            joined_by = ""
    return Group(tuple(clauses), lists_values=field is not None)


def _clause(tree: Tree[Token], joined_by: str, field: FieldName | None) -> Clause:
    tokens = [child for child in tree.children if isinstance(child, Token)]
    marks = [str(token) for token in tokens if token.type in {"NOT", "MARK"}]
    first = tokens[len(marks)]
    subject: Word | Group
    if first.type == "WORD":
        subject = _word(first, field)
    else:
        if first.type == "FIELD_OPEN":
            field = FieldName(first[:-2], _position(first))
        subject = _group(next(c for c in tree.children if isinstance(c, Tree)), field)
    negations = len(marks) - marks.count("+")
    return Clause(subject, joined_by, is_negated=negations % 2 == 1, is_required="+" in marks)


def _word(token: Token, field: FieldName | None) -> Word:
    text, position = str(token), _position(token)
    if text in {"+", "-"} and field is None:
        advice = "Write it against the term, or put it in quotes to search for it."
        raise QueryError(f"A term is missing after {quoted(text)}", position, advice)
    # Inside field:( ), colons belong to the values: ip:(fe80::1 fe80::2).
    if field is None and (name := re.match(_FIELD, text)):
        field = FieldName(name[0][:-1], position)
        text, position = text[name.end() :], position + name.end()
    operator = match[0] if field and (match := re.match(_OPERATOR, text)) else ""
    text = text[len(operator) :]

    is_quoted = bool(re.fullmatch(QUOTED, text))
    if is_quoted and operator != "~" and text[0] == '"':
        text = re.sub(r'\\(["\\])', r"\1", text[1:-1])
    elif is_quoted:
        text = text[1:-1]
    elif text.startswith(('"', "“", "„")):
        raise QueryError("Unclosed quotation mark", position + len(operator))
    return Word(field, Value(text, operator, is_quoted, position))
