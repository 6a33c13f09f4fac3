"""Stop spreadsheets from running a CSV cell as a formula."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]")


def escape_formula(cell: str) -> str:
    """Put an apostrophe before a cell that looks like a formula, which makes it plain text."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`, so that our own CSV imports as it was."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
