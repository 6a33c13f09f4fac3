from rest_framework.request import Request

from search.query.errors import QueryError
from search.values.text import quoted


def whole_number(request: Request, name: str, default: int, lowest: int, highest: int) -> int:
    text = request.query_params.get(name) or str(default)
    if not (text.isascii() and text.isdigit() and lowest <= int(text[:20]) <= highest):
        raise QueryError(
            f"Bad {name} {quoted(text)}", advice=f"Give a whole number from {lowest} to {highest}."
        )
    return int(text[:20])
