"""The errors that a search can raise."""


class QueryError(Exception):
    """A search that cannot be run. `position` counts characters of the query from zero."""

    def __init__(self, problem: str, position: int | None = None, advice: str = "") -> None:
        place = "" if position is None else f" at column {position + 1}"
        super().__init__(f"{problem}{place}. {advice}".strip())
        self.position = position


class TooSlow(QueryError):
    def __init__(self, budget_seconds: float, setting: str) -> None:
        super().__init__(
            f"The search passed its time limit of {budget_seconds:g} seconds",
            advice=f"Narrow it with a host or a longer term, or raise {setting}.",
        )
