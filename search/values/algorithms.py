"""Recognise the names of hash algorithms, since a digest's length does not tell them apart."""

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
_ORDINARY_WORDS = {"tiger", "whirlpool", "blake", "shake", "skein", "gost", "snefru", "aich"}
_FILE_NAME = re.compile(r"\S*[^\s.]\.[A-Za-z0-9]\S*|\S*/\S*[A-Za-z]\S*/\S*")

# These patterns read one sentence in lower case, with @ in place of each algorithm's name,
# and 0 in place of a file name or a version.
_HASH_NOUN = r"(?:(?:check ?|hash ?)?sums?|hash(?:es)?|digests?|fingerprints?|algo(?:rithm)?s?)"
_FILLER = (
    rf"(?:{_HASH_NOUN}|files?|(?:file)?names?|paths?|size|list|values?|type|begin|section|format"
    r"|the|these|this|all|following|follows?|below|here|is|are|and|or|of|in|uses?|used|using)"
)
_LIST = r"@(?:[^\w@]*(?:(?:and|or) )?@)*"
_HEADING = re.compile(
    "|".join(
        [
            # "SHA256", "Algorithm: BLAKE3", "The following are MD5 sums".
            rf"^(?:\W|\b{_FILLER}\b)*$",
            # "Release 1.2 SHA256 checksums", but not "MD5 sums are on the website".
            rf"{_LIST}[ -]{_HASH_NOUN}\b(?! (?:is|are|was|were|has|have|can|may|\w+s)\b(?! below))",
            # "Generated with b3sum 1.5", "Checksums (SHA1) for 1.2".
            r"\b(?:generated|created|made|computed|calculated|hashed|produced|verif\w+|check\w*"
            rf"|{_HASH_NOUN})\b(?:.* (?:with|by|using|via)| (?:is|are|used|uses?|type))?\W+@",
        ]
    )
)
# "SHA256 of a.iso", "app 1.2: MD5", or a command such as "b3sum -r .".
_BARE_HEADING = re.compile(rf"^\W*{_LIST}(?: (?:of|for)\b|\W*$| +[-*(:>0-9])|[-:(] ?{_LIST}\W*$")
_ABOUT_OTHER_HASHES = re.compile(
    r"\b(?:see|also|no|not|never|previous(?:ly)?|former(?:ly)?|earlier|old(?:er)?|once|used to be"
    r"|will|future|planned|elsewhere|separate(?:ly)?|available|moved|removed|dropped|stopped"
    r"|if|signed|signatures?|todo)\b|n't"
)
_SENTENCE_END = re.compile(r"[.;!?](?:\s|$)|[,(] ?(?=not\b|see\b)| instead of .*| rather than .*")


def algorithms_in(text: str) -> list[str]:
    """List the algorithms that a text names: `sha256`, `sha1`, `md5`, or any other as written."""
    return [match["other"] or match.lastgroup or "" for match in _NAME.finditer(text[:1000])]


def algorithms_in_prose(text: str) -> list[str]:
    """Like `algorithms_in`, but without repeats, or file names such as blake2.tar.gz."""
    return list(dict.fromkeys(algorithms_in(_FILE_NAME.sub(" ", text[:1000]))))


def algorithms_in_heading(text: str) -> list[str]:
    """List the algorithms that a comment or a title gives to the hashes below it.

    It may mention others: "See SHA512SUMS for more", "MD5 is no longer published".
    """
    found = []
    for sentence in _SENTENCE_END.split(_FILE_NAME.sub("0", text[:500].replace("@", " "))):
        named, words = algorithms_in(sentence), " ".join(_NAME.sub("@", sentence).lower().split())
        if not named or _ABOUT_OTHER_HASHES.search(words):
            continue
        if _HEADING.search(words) or (
            _BARE_HEADING.search(words) and not all(map(is_ordinary_word, named))
        ):
            found += named
    return list(dict.fromkeys(found))


def is_algorithm(text: str) -> bool:
    """Whether a text is the name of an algorithm, and nothing more."""
    return bool(_NAME.fullmatch(text))


def is_other(algorithm: str) -> bool:
    """Whether the index does not store this algorithm's hashes."""
    return algorithm not in HEX_LENGTHS


def is_ordinary_word(algorithm: str) -> bool:
    """Whether an algorithm's name is also a common word or name, such as Tiger."""
    return algorithm.lower() in _ORDINARY_WORDS


def kind_under_heading(digits: str, named: list[str]) -> str | None:
    """Choose which of a heading's algorithms made a digest. None if none of them can have.

    Where the heading names none, or several, the digest's length decides.
    """
    ours = [kind for kind in named or HEX_LENGTHS if HEX_LENGTHS.get(kind) == len(digits)]
    return next(iter(ours or filter(is_other, named)), None)
