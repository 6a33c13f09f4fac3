"""Recognising the names of hash algorithms, since a digest's length does not tell them apart."""

import re

from search.values.hashes import HEX_LENGTHS

_OTHERS = (
    r"sha[-_]?3[-_]?(?:224|256|384|512)|sha[-_]?3|sha(?:2[-_])?[-_]?(?:224|384|512)(?:[-_/]?2(?:24|56))?"
    r"|shake[-_]?[0-9]*|keccak[-_]?[0-9]*|blake[-_]?(?:2[bs]?p?|3)?(?:[-_]?[0-9]{3})?|b[23](?=sum)"
    r"|(?:ripemd|rmd)[-_]?[0-9]*|md[246]|sm3|tiger[-_0-9]*|tth|whirlpool|(?:gost|streebog)[-_0-9]*"
    r"|skein[-_0-9]*|snefru[-_0-9]*|has[-_]?160|edon-?r[0-9]*|ed2k|btih|aich|ntlm|crc[-_]?[0-9]*c?"
    r"|xxh(?:ash)?[-_]?[0-9]*|quickxor|hidrive|ssdeep|tlsh|ja3s?|jarm|cdhash|impfuzzy"
    r"|(?:imp|authenti|v|pe|telf|sym|d|rich(?:[-_]?pe)?(?:[-_]?header)?)[-_]?hash"
)
_NAME = re.compile(
    rf"(?<![a-z0-9])(?:(?P<other>{_OTHERS})|(?P<sha256>sha(?:2[-_]?|[-_ ])?256)"
    r"|(?P<sha1>sha[-_ ]?1)|(?P<md5>md[-_]?5))(?:sums?|deep|hash(?:es)?)?(?![a-z0-9])",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\S*[^\s.]\.[A-Za-z0-9]\S*|\S*/\S*[A-Za-z]\S*/\S*")


def algorithms_in(text: str) -> list[str]:
    """Each that the text names: `sha256`, `sha1` or `md5`, or any other as it is written."""
    return [match["other"] or match.lastgroup or "" for match in _NAME.finditer(text[:1000])]


def algorithms_in_heading(text: str) -> list[str]:
    """Like `algorithms_in`, for prose, which may mention a file such as blake2.tar.gz."""
    return list(dict.fromkeys(algorithms_in(_FILE_NAME.sub(" ", text[:1000]))))


def is_other(algorithm: str) -> bool:
    """Whether it is one that the index does not keep."""
    return algorithm not in HEX_LENGTHS


def kind_under_heading(digits: str, named: list[str]) -> str | None:
    """Which of the algorithms that a heading names made a digest. None if none of them can have.

    Where the heading names none, or several, the digest's length decides.
    """
    ours = [kind for kind in named or HEX_LENGTHS if HEX_LENGTHS.get(kind) == len(digits)]
    return next(iter(ours or filter(is_other, named)), None)
