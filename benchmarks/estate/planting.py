"""Writing a file, and recording its label."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.estate.dice import Dice
from benchmarks.estate.keys import Keys


@dataclass(frozen=True)
class Planted:
    path: str
    """Relative to the estate's folder, with forward slashes."""
    is_problem: bool
    category: str
    description: str
    """What the file is, and why it has its label."""
    values: tuple[str, ...]
    """Its secret or personal values, or one line of a private key. Binary stores have none."""


class Estate:
    """Each file takes the values that the dice have kept since the file before it."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        self.dice = Dice(seed)
        self.keys = Keys(self.dice)
        self.planted: list[Planted] = []

    def problem(self, path: str, category: str, description: str, content: str | bytes) -> None:
        self._write(Planted(path, True, category, description, self.dice.take_kept()), content)

    def look_alike(self, path: str, category: str, description: str, content: str | bytes) -> None:
        self.dice.take_kept()
        self._write(Planted(path, False, category, description, ()), content)

    def _write(self, planted: Planted, content: str | bytes) -> None:
        file = self.folder / planted.path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(as_bytes(content))
        self.planted.append(planted)


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
