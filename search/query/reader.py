"""Turn a syntax tree into a `Query`: look up fields, validate values and apply precedence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from search.query.conditions import (
    EVERYTHING,
    IS_PRESENT,
    IS_REFUSED,
    Attribute,
    Condition,
    Equals,
    Term,
    all_of,
    any_of,
    negated,
)
from search.query.describe import describe
from search.query.errors import QueryError
from search.query.field_types import in_quotes
from search.query.field_types.catalogue import with_altered_files
from search.query.field_types.places import host_pattern
from search.query.field_types.text import path_pattern, pattern_parts
from search.query.fields import FIELDS, SECTIONS, Field
from search.query.parser import parse
from search.query.syntax import Clause, FieldName, Group, Value, Word
from search.values import InvalidValue
from search.values.hashes import kind_of_hash
from search.values.text import fold, quoted

_ANYTHING = Term("the file", "is", "any file", EVERYTHING)


@dataclass(frozen=True)
class Query:
    """A parsed and validated query."""

    explicit: Condition
    """What the user asked for. `condition` adds the default filter on status."""
    uses_status: bool = False
    is_leakix_style: bool = False
    ignored: tuple[Condition, ...] = ()
    """Terms that have no effect, because in LeakIX style a + term makes its neighbours optional."""
    is_key_lookup: bool = False
    """It names one host or content, so the database answers it even if there is a cluster."""
    uses_refused: bool = False
    """It uses `refused:`, so it also finds refused files that a check has marked as gone."""
    text: str = ""

    @property
    def condition(self) -> Condition:
        if self.uses_status:
            return self.explicit
        return all_of([self.explicit, any_of([IS_PRESENT, *[IS_REFUSED] * self.uses_refused])])

    def narrowed(self, conditions: Iterable[Condition]) -> "Query":
        """Return this query with more conditions that must all hold."""
        return replace(self, explicit=all_of([self.explicit, *conditions]))

    def in_words(self) -> str:
        files = "Present or refused files" if self.uses_refused else "Present files"
        files = "Files" if self.uses_status else files
        if self.explicit == EVERYTHING:
            return f"All {files.lower()}."
        return f"{files} where {describe(self.explicit)}."

    def note(self) -> str:
        """Return a warning if the query was read in LeakIX style, which the user may not intend."""
        if not self.is_leakix_style:
            return ""
        note = "Read in LeakIX style: + marks what is required, and other terms are alternatives."
        if self.ignored:
            terms = "; ".join(describe(condition) for condition in self.ignored)
            note += f" Beside a + term, these do not filter at all: {terms}."
        return note


def read_query(text: str, *, leakix_style: bool = False) -> Query:
    tree = parse(text)
    clauses = list(tree.walk())
    fields = (c.subject.field for c in clauses if isinstance(c.subject, Word))
    reader = _Reader(
        leakix_style or any(clause.is_required for clause in clauses),
        uses_altered=any(field and fold(field.text) == "altered" for field in fields),
    )
    explicit = reader.group(tree) if tree.clauses else EVERYTHING
    return Query(
        EVERYTHING if explicit is _ANYTHING else explicit,
        reader.uses_status,
        reader.is_leakix_style,
        tuple(reader.ignored),
        uses_refused=reader.uses_refused,
        text=text,
    )


class _Reader:
    def __init__(self, is_leakix_style: bool, *, uses_altered: bool) -> None:
        self.is_leakix_style, self._uses_altered = is_leakix_style, uses_altered
        self.uses_status = self.uses_refused = False
        self.ignored: list[Condition] = []

    def group(self, group: Group) -> Condition:
        if self.is_leakix_style:
            return self._leakix_group(group.clauses)
        # A space means AND between terms, but OR between the values in field:(a b).
        separators = {"OR", ""} if group.lists_values else {"OR"}
        runs: list[list[Clause]] = []
        for clause in group.clauses:
            if not runs or clause.joined_by in separators:
                runs.append([])
            runs[-1].append(clause)
        alternatives, exclusions = [], []
        for index, run in enumerate(runs):
            condition = all_of(map(self._clause, run))
            beside_or = any(other[0].joined_by == "OR" for other in runs[index : index + 2])
            # filename:(a b -c) means (a OR b) AND NOT c.
            if group.lists_values and not beside_or and all(clause.is_negated for clause in run):
                exclusions.append(condition)
            else:
                alternatives.append(condition)
        return all_of([any_of(alternatives), *exclusions] if alternatives else exclusions)

    def _leakix_group(self, clauses: tuple[Clause, ...]) -> Condition:
        required, optional, excluded = [], [], []
        for index, clause in enumerate(clauses):
            beside_and = any(other.joined_by == "AND" for other in clauses[index : index + 2])
            condition = self._clause(clause)
            if clause.is_negated:
                excluded.append(condition)
            elif clause.is_required or beside_and:
                required.append(condition)
            else:
                optional.append(condition)
        if required:
            self.ignored += optional
        elif optional:
            required = [any_of(optional)]
        return all_of(required + excluded)

    def _clause(self, clause: Clause) -> Condition:
        subject = clause.subject
        condition = self.group(subject) if isinstance(subject, Group) else self._word(subject)
        return negated(condition) if clause.is_negated else condition

    def _word(self, word: Word) -> Term:
        field = _find_field(word.field) if word.field else _field_for_bare(word.value)
        if field is None:
            return _read_bare(word.value)
        self.uses_status |= field.name == "status"
        self.uses_refused |= field.name == "refused"
        try:
            term = field.read(word.value)
        except InvalidValue as error:
            advice = f"{error}".removesuffix(".")
            advice = advice[:1].upper() + advice[1:] + ("" if advice.endswith("?") else ".")
            raise QueryError(f"Bad value for {field.name}", word.value.position, advice) from None
        return with_altered_files(term) if self._uses_altered and field.name == "package" else term


def _find_field(name: FieldName) -> Field:
    if field := FIELDS.get(fold(name.text)):
        return field
    if guesses := get_close_matches(fold(name.text), FIELDS, n=1, cutoff=0.7):
        advice = f"Did you mean {quoted(guesses[0])}?"
    else:
        names = ", ".join(field.name for section in SECTIONS.values() for field in section)
        advice = f"To search for text with a colon, put it in quotes. The fields are: {names}."
    raise QueryError(f"Unknown field {quoted(name.text)}", name.position, advice)


def _field_for_bare(value: Value) -> Field | None:
    """Return the field that a word with no field name implies, if it is a URL or a pattern."""
    if re.match("https?://", value.text, re.IGNORECASE):
        return FIELDS["url"]
    if value.is_pattern and value.text.strip("*"):
        # No file name holds a slash, so such a pattern can only be meant for the path.
        return FIELDS["path" if "/" in value.text else "filename"]
    return None


def _read_bare(value: Value) -> Term:
    if value.is_pattern or not value.text:
        return _ANYTHING
    parts = pattern_parts(value)
    places = [path_pattern(parts), host_pattern(parts)]
    subject = "the path or host"
    if kind := kind_of_hash(value.text):
        places.append(Equals(Attribute(kind), bytes.fromhex(value.text)))
        subject = f"the {kind.upper()}, path or host"
    return Term(subject, "contains", in_quotes(value.text), any_of(places))
