"""Describe a query's conditions in plain English."""

from search.query.conditions import All, AnyOf, Condition, Not, Term

_NEGATIONS = {
    "is": "is not",
    "is not": "is",
    "contains": "does not contain",
    "matches": "does not match",
    "ends in": "does not end in",
}


def describe(condition: Condition, *, is_nested: bool = False) -> str:
    match condition:
        case Term(subject, verb, complement):
            return f"{subject} {verb} {complement}"
        case Not(Term(subject, verb, complement)):
            return f"{subject} {_NEGATIONS[verb]} {complement}"
        case Not(member):
            return f"not ({describe(member)})"
        case All(members) | AnyOf(members):
            joiner = " and " if isinstance(condition, All) else " or "
            words = joiner.join(describe(member, is_nested=True) for member in members)
            return f"({words})" if is_nested else words
    raise TypeError(f"{condition} is outside any term")
