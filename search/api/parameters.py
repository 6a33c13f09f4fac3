from rest_framework.request import Request

from search.query.errors import QueryError
from search.values.text import quoted, whole_number


def number_from(request: Request, name: str, default: int, lowest: int, highest: int) -> int:
    text = request.query_params.get(name) or str(default)
    if (number := whole_number(text, lowest, highest)) is None:
        raise QueryError(
            f"Bad {name} {quoted(text)}", advice=f"Give a whole number from {lowest} to {highest}."
        )
    return number
