"""Keeping a cell from running as a formula."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]")


def disarm(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet take the cell as text."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def rearm(cell: str) -> str:
    """Undo `disarm`, so that our own CSV imports as it was."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
