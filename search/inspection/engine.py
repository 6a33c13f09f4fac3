"""Find secrets with Kingfisher: its rules for providers' tokens, ours, and the operator's.

Only its scanner is used. Its validator and its revoker would contact other services.
"""

import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from search.inspection import limits
from search.inspection.candidates import OWN_KINDS, Candidate, Secret, secret_in
from search.values.inspection import PRIVATE_KEY

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

RULES_FILE = Path(__file__).with_name("rules.yml")
_loading = threading.Lock()


class Engine:
    """The rules take seconds to compile, so that waits until there is something to scan."""

    def __init__(self, operator_files: tuple[str, ...], version: int) -> None:
        self._files, self._version = operator_files, version

    def load(self) -> "Scanner":
        with _loading:
            return _scanner(self._files, self._version)

    def secrets_in(self, data: bytes, after: int, *, is_text: bool) -> Iterator[tuple[int, Secret]]:
        """Yield each secret that ends past the offset `after`, with its own offset."""
        try:
            matches = self.load().scan(data, timeout=limits.MAX_SECONDS)
        except TimeoutError:
            raise limits.OverBudget(f"it takes over {limits.MAX_SECONDS} seconds") from None
        found = []
        for match in matches:
            rule, place = match.rule_id, match.location
            start, end = place["start_offset"], place["end_offset"]
            # In a binary file, what looks like a setting is mostly two unrelated strings.
            is_wanted = is_text or not rule.startswith("filesearch.") or rule.endswith(".url")
            if match.visible and end >= after and is_wanted:
                candidate = Candidate(rule, match.secret, match.captures, data, start, end)
                if secret := secret_in(candidate):
                    found.append((start, end, secret))
        yield from _without_overlaps(found)


def _without_overlaps(found: list[tuple[int, int, Secret]]) -> Iterator[tuple[int, Secret]]:
    """Where several rules match one value, keep the kind that says most."""

    def rank(each: tuple[int, int, Secret]) -> tuple[object, ...]:
        start, end, secret = each
        is_plain = secret.kind in OWN_KINDS
        return secret.kind != PRIVATE_KEY, is_plain, "hash" not in secret.kind, start - end, secret

    group: list[tuple[int, int, Secret]] = []
    for each in sorted(found):
        if group and each[0] >= max(end for _, end, _ in group):
            yield min(group, key=rank)[::2]
            group = []
        group.append(each)
    if group:
        yield min(group, key=rank)[::2]


@cache
def _scanner(operator_files: tuple[str, ...], version: int) -> "Scanner":
    """`version` changes with the files' content, so that edited rules are loaded again."""
    from kingfisher_sdk import DetectionPolicy, Rules, Scanner

    # The text is a stranger's, so a comment in it must not be able to hide a secret.
    policy = DetectionPolicy(inline_ignores=False, markup_context=False, cli_match_semantics=False)
    return Scanner(Rules([RULES_FILE, *operator_files], confidence="low"), policy=policy)
