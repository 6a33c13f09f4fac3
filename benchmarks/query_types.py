"""The types of query that are timed. Each draws its values from a sample of the corpus."""

import ipaddress
import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from benchmarks import corpus
from benchmarks.corpus import Row
from benchmarks.peer import PAGE_SIZE
from benchmarks.terms import (
    Term,
    both,
    compared,
    directory_has,
    either,
    equal,
    host,
    name_has,
    name_is,
    name_pattern,
    name_regex,
    no,
    organization_has,
    path_has,
    word,
)
from search.values.times import DAY_SECONDS, format_iso

EVERYTHING = Term("*", {"match_all": {}})


def _commonest(values: Iterable[str], count: int) -> list[str]:
    return [value for value, _ in Counter(values).most_common(count)]


class Sampler:
    """Picks random values for searches, from a sample of the peer's documents."""

    def __init__(self, sample: list[Row]) -> None:
        self.rng = random.Random(0)
        self._sample = [row for row in sample if "sha256" in row and row["size"]]
        names = Counter(row["name_folded"] for row in sample)
        self._rare_names = [name for name, count in names.items() if count == 1 and name[15:]]
        stems = (row["name_folded"].partition(".")[0] for row in sample)
        self._words = _commonest((w for stem in stems for w in re.findall("[a-z]{5,}", stem)), 40)
        ranked = _commonest((e for r in sample if (e := r["extension"]) and e.isalnum()), 300)
        self._extensions, self._rare_extensions = ranked[:12], ranked[100:]
        folders = [set(re.findall("(?=(/[a-z]{3,}/))", row["directory_folded"])) for row in sample]
        self._folders = _commonest((folder for each in folders for folder in sorted(each)), 40)
        together = Counter(
            (row["extension"], folder)
            for row, each in zip(sample, folders, strict=True)
            for folder in each
        )
        pairs = [(e, folder) for e in self._extensions[:6] for folder in self._folders[:25]]
        self._apart = sorted(pairs, key=together.__getitem__)[:20]

    def pick(self, values: Iterable[str]) -> str:
        return self.rng.choice(list(values))

    def row(self) -> Row:
        return self.rng.choice(self._sample)

    def word(self) -> str:
        return self.pick(self._words)

    def rare_name(self) -> str:
        return self.pick(self._rare_names)

    def letters(self, count: int) -> str:
        return "".join(self.rng.choices(string.ascii_lowercase, k=count))

    def ending(self) -> str:
        return f".{self.pick(self._extensions)}"

    def extension(self) -> Term:
        return equal("extension", self.pick(self._extensions))

    def rare_extension(self) -> Term:
        return equal("extension", self.pick(self._rare_extensions))

    def folder(self) -> Term:
        return directory_has(self.pick(self._folders))

    def country(self) -> Term:
        return equal("country", self.pick(corpus.COUNTRIES[:12]), "country_code")

    def larger(self, lowest: int, highest: int) -> Term:
        return compared("size", ">=", self.rng.randrange(lowest, highest))

    def apart(self) -> Term:
        extension, folder = self.rng.choice(self._apart)
        return both(name_has(f".{extension}"), directory_has(folder))

    def path(self) -> Term:
        row = self.row()
        return path_has(row["directory_folded"].split("/")[-2], row["name_folded"][:6])

    def network(self, version: int, bits: int) -> Term:
        addresses = [row["ip"] for row in self._sample if (":" in row["ip"]) == (version == 6)]
        address = self.pick(addresses or ["2001:db8::1"])
        return equal("ip", str(ipaddress.ip_network((address, bits), strict=False)))

    def days(self, field: str, first: int, last: int, span: int) -> Term:
        start = corpus.START + self.rng.randrange(first * DAY_SECONDS, last * DAY_SECONDS)
        ends = format_iso(start), format_iso(start + span * DAY_SECONDS)
        return both(compared(field, ">=", ends[0]), compared(field, "<", ends[1]))

    def leakix(self) -> Term:
        country, kinds = self.country(), either(self.extension(), self.extension())
        rest = no(self.folder())
        text = f"+{country.text} +{kinds.text.replace(' OR', '')} {rest.text}"
        return Term(text, both(country, kinds, rest).peer)


class QueryType(NamedTuple):
    name: str
    term: Callable[[Sampler], Term]
    sort: str = "-first_seen"
    skip: int = 0


_PAGE_500 = 499 * PAGE_SIZE

QUERY_TYPES = [
    QueryType("one SHA256", lambda d: equal("sha256", d.row()["sha256"])),
    QueryType("one MD5", lambda d: equal("md5", d.row()["md5"])),
    QueryType("name has a rare text", lambda d: name_has(d.rare_name()[:-2])),
    QueryType("name has `id_rsa` or the like", lambda d: name_has(d.pick(corpus.SECRET_NAMES))),
    QueryType("name has a common word", lambda d: name_has(d.word())),
    QueryType("name has `.html` or the like", lambda d: name_has(d.ending())),
    QueryType("name has two letters", lambda d: name_has(d.word()[1:3])),
    QueryType("name has what none has", lambda d: name_has(d.letters(9))),
    QueryType("exact name", lambda d: name_is(d.row()["filename"])),
    QueryType("directory and country", lambda d: both(directory_has(d.word()), d.country())),
    QueryType("directory has a common folder", lambda d: d.folder()),
    QueryType("extension and size", lambda d: both(d.extension(), d.larger(10**5, 10**6))),
    QueryType("rare extension", lambda d: d.rare_extension()),
    QueryType("name and directory, common but apart", lambda d: d.apart()),
    QueryType(
        "common name in `backup` or the like",
        lambda d: both(name_has(d.word()), directory_has(d.pick(corpus.OWN_FOLDERS))),
    ),
    QueryType("path across the join", lambda d: d.path()),
    QueryType("bare common word", lambda d: word(d.word())),
    QueryType("bare rare word", lambda d: word(d.rare_name())),
    QueryType("two bare words", lambda d: both(word(d.word()), word(d.word()))),
    QueryType("host", lambda d: host(d.row()["host"])),
    QueryType("host and word", lambda d: both(host(d.row()["host"]), word(d.word()))),
    QueryType(
        "largest host and extension", lambda d: both(host(corpus.LARGEST_HOST), d.extension())
    ),
    QueryType("country", lambda d: d.country()),
    QueryType("AS number", lambda d: equal("asn", d.row()["asn"])),
    QueryType("network owner", lambda d: organization_has(d.pick(corpus.WORDS))),
    QueryType("CIDR, version 4", lambda d: d.network(4, 24)),
    QueryType("CIDR, version 6", lambda d: d.network(6, 48)),
    QueryType("port", lambda d: equal("port", d.pick(map(str, corpus.PORTS)))),
    QueryType("media type", lambda d: equal("mime", d.pick(corpus.MEDIA_TYPES.values()))),
    QueryType("modified in one week", lambda d: d.days("modified", -3000, 0, 7)),
    QueryType("last seen on one day", lambda d: d.days("last_seen", 20, 90, 1)),
    QueryType("gone, with an extension", lambda d: both(equal("status", "gone"), d.extension())),
    QueryType("negation alone", lambda d: no(d.extension())),
    QueryType(
        "word and two negations",
        lambda d: both(name_has(d.word()), no(d.folder()), no(d.country())),
    ),
    QueryType(
        "OR of names", lambda d: either(*(name_has(d.pick(corpus.SECRET_NAMES)) for _ in "abc"))
    ),
    QueryType("OR across fields", lambda d: either(d.rare_extension(), host(d.row()["host"]))),
    QueryType("LeakIX style", lambda d: d.leakix()),
    QueryType("pattern", lambda d: name_pattern(d.word()[:3], d.ending())),
    QueryType(
        "regular expression with text", lambda d: name_regex(rf"{d.word()}[-_0-9a-z]+\.[a-z]+")
    ),
    QueryType(
        "regular expression with no text",
        lambda d: name_regex(rf".*[0-9]{{{d.rng.randint(4, 9)}}}[a-{d.letters(1)}].*"),
    ),
    QueryType("bare word, by `first_seen`", lambda d: word(d.word()), "first_seen"),
    QueryType("country, by `-last_seen`", lambda d: d.country(), "-last_seen"),
    QueryType("extension, by `last_seen`", lambda d: d.extension(), "last_seen"),
    QueryType("extension, by `-modified`", lambda d: d.extension(), "-modified"),
    QueryType("host, by `modified`", lambda d: host(d.row()["host"]), "modified"),
    QueryType("extension, by `-size`", lambda d: d.extension(), "-size"),
    QueryType("directory, by `size`", lambda d: d.folder(), "size"),
    QueryType("everything", lambda d: EVERYTHING),
    QueryType("page 500", lambda d: d.larger(1, 200), skip=_PAGE_500),
    QueryType("page 500 of a country, by `-size`", lambda d: d.country(), "-size", _PAGE_500),
]


class Case(NamedTuple):
    type: QueryType
    text: str
    peer: list[Row]


def cases(sampler: Sampler, round_number: int) -> list[Case]:
    """Return one search of each type."""
    sampler.rng.seed(round_number)
    terms = [kind.term(sampler) for kind in QUERY_TYPES]
    present = equal("status", "present").peer
    return [
        Case(kind, text, [peer] if "status:" in text else [peer, present])
        for kind, (text, peer) in zip(QUERY_TYPES, terms, strict=True)
    ]
