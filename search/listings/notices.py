"""Recognise a listing's own statement that it is incomplete, or empty."""

import re
from collections.abc import Iterable

from search.listings.links import Links
from search.values.text import quoted

_ITEMS = r"(?:(?:file|item|object|result|row|folder|record|key)s?|entry|entries|directories)"
_LISTING = r"(?:list|listing|index|output|results?|directory|folder|contents?|view|response|page)"
_SHOW = r"(?:(?:show|list|display|load|return|render)(?:s|n|ed|ing)?|included?|visible|read)"
_NOT = r"(?:not|cannot|unable|failed)"
_VERBS = r"(?:is|are|was|were|has|have|had|be|been|being|may|might|can|could|will|got|\w+ly)"
_CUT = r"(?:truncated|incomplete|partial|abridged|shortened|cut(?: off| short)?|clipped|trimmed)"
_LEFT_OUT = r"(?:omitted|skipped|hidden|suppressed|excluded|left out|missing)"
_LIMIT, _REACHED = r"(?:limit|max|maximum|cap)", r"(?:reached|exceed(?:s|ed)|hit)"
_MORE = r"(?:more|additional|further|other|others|remaining)"

# These patterns read one clause in lower case, with each number written as 0.
# What this says is about the listing, whichever words come before it.
_CLEAR_SHORTFALL = re.compile(
    rf"\b(?:{_LISTING} (?:{_VERBS} )*(?:{_CUT}|not (?:be )?(?:complete|exhaustive))"
    rf"|{_ITEMS} (?:.* )?(?:{_VERBS} (?:omitted|hidden)|not (?:be )?(?:shown|listed|displayed)))\b"
)
# This is about the listing only in a clause that speaks of nothing else.
_SHORTFALL = re.compile(
    r"\b(?:"
    + "|".join(
        [
            rf"^{_CUT}$|(?:{_CUT}|truncate) (?:this |the |file )?(?:{_LISTING}|(?:at|after|to) 0)",
            rf"{_LISTING} .*(?:{_CUT}|limited|capped|stopped|aborted|timed out)(?! {_ITEMS})",
            rf"(?:{_ITEMS}|rest|0) (?:.* )?{_LEFT_OUT}|{_LEFT_OUT} (?:0|some)|be missing",
            rf"too many {_ITEMS}|{_LISTING} .*too (?:large|big|long)",
            rf"{_NOT} (?:.* )?(?:complete|exhaustive|full|all|every|everything|{_SHOW})",
            rf"{_LIMIT} .*{_REACHED}|{_REACHED} .*{_LIMIT}",
            rf"(?:limited|capped|stopped|stopping) (?:to|at|after) .*0 {_ITEMS}",
            rf"(?=.*\b{_SHOW}\b).*\b(?:only (?:\w+ )?(?:0|some|part|subset)"
            r"|(?:first|last|top|at most|up to|max|maximum(?: of)?) 0)|only the first 0",
            rf"{_MORE} {_ITEMS} .*(?:exists?|available|remain|follow|{_SHOW})",
            rf"and 0 {_MORE}|0 (?:more|additional|further)|there (?:{_VERBS} )+more {_ITEMS}",
        ]
    )
    + r")\b"
)
_LISTING_WORDS = re.compile(
    rf"\b(?:{_CUT}|{_LEFT_OUT}|{_ITEMS}|{_LISTING}|{_SHOW}|{_NOT}|{_VERBS}|{_LIMIT}|{_REACHED}"
    rf"|{_MORE}|0|a|an|the|this|these|that|it|its|we|there|here|below|above|and|or|of|to|in|on|at"
    r"|from|per|with|after|than|up|out|some|all|every|everything|many|most|several|too|only|first"
    r"|last|top|next|rest|part|subset|number|count|size|total|full|complete|exhaustive|large|big"
    r"|long|limited|capped|stopped|stopping|aborted|timed|truncate|exists?|available|remain|follow"
    r"|contains?|holds?|found|allowed|configured|do|does|did|server|scan|note|warning|error|sorry"
    r"|please)\b"
)
# A clause ends at a stop, or where its reason begins: "truncated for speed".
_CLAUSE_END = re.compile(
    r"[.,;:!?…|–—]| - |\b(?:because|since|as|so|but|due to|for|by|to (?:keep|save|avoid|protect))\b"
)
_IN_THIS_FOLDER = re.compile(rf"\b({_ITEMS}) (?:in|of) th(?:is|e) (?:folder|directory)\b")
# "Showing 1-50 of 1,200", "Page 1 of 7" or "100 of 5000 files".
_SHOWN_OF_TOTAL = re.compile(
    rf"(?:\b(?:showing|displaying|page)\D{{1,10}}(?:[0-9,]{{1,15}}\D{{1,4}})?|^(?=.*{_ITEMS}))"
    r"\b([0-9][0-9,]{0,14}) (?:\w+ )?(?:out )?of ([0-9][0-9,]{0,14})",
    re.IGNORECASE,
)
_EMPTY = re.compile(
    r"(?:folder|directory) is empty|empty (?:folder|directory)|\b(?:no|0) (?:files|items)\b", re.I
)
_PATH = re.compile(r"(?<!\S)/\S+")
_MAX_TEXT = 2000
_MAX_WORDS = 30


def _says_incomplete(text: str) -> bool:
    """Whether a clause says that entries are left out, and is about the listing.

    A README uses the same words of other things: "a partial mirror", "more files exist on the main
    site", "the download limit". It is told apart by those other words.
    """
    text = re.sub("n['’]t", " not", re.sub("can['’]t", "cannot", text.lower()))
    for piece in _CLAUSE_END.split(re.sub(r"[0-9](?:[,.]?[0-9])*k?", " 0 ", text)):
        clause = _IN_THIS_FOLDER.sub(r"\1", " ".join(re.findall(r"[^\W_]+", piece)[:_MAX_WORDS]))
        clear = _CLEAR_SHORTFALL.search(clause)
        other_words = _LISTING_WORDS.sub("", clause[clear.end() if clear else 0 :])
        if not other_words.strip() and (clear or _SHORTFALL.search(clause)):
            return True
    return False


class Notices:
    """What one page says about itself, in the text around its entries."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._incomplete = self._paging = ""
        self._says_empty = False

    def read(self, texts: Iterable[str]) -> None:
        """Read the pieces of one paragraph or row. A folder's name in a path is not a notice."""
        pieces = [" ".join(text.split()) for text in texts]
        words = _PATH.sub("/", " ".join(map(self._links.without_own_path, pieces))[:_MAX_TEXT])
        self._says_empty |= bool(_EMPTY.search(words))
        if _says_incomplete(words):
            self._incomplete = self._incomplete or " ".join(pieces)
        elif match := _SHOWN_OF_TOTAL.search(words):
            shown, total = (int(number.replace(",", "")) for number in match.groups())
            if shown < total:
                self.note_next_page(" ".join(pieces))

    def note_next_page(self, text: str) -> None:
        self._paging = text

    def problem(self) -> str | None:
        """A message if the page says that there is more, and links to no page that has it."""
        said = "" if self._links.further_pages else self._incomplete or self._paging
        return f"the listing is cut short, as it says: {quoted(said)}" if said else None

    def says_empty(self, scripts: str = "") -> bool:
        return self._says_empty or bool(_EMPTY.search(scripts))
