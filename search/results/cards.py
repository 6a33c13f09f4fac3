"""Prepare a record for display as a result card, where each value links to a search for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from search.query.regex import escape
from search.query.syntax import quote
from search.results.badges import Badges, badges_of
from search.results.state import PageState
from search.results.why import Why, explain
from search.values.countries import country_name
from search.values.hosts import decoded_host
from search.values.record import Record, Status
from search.values.sizes import format_size
from search.values.text import decode, printable
from search.values.times import format_iso, format_plain, format_span
from search.values.urls import DEFAULT_PORTS, with_port
from search.values.versions import version_range

# Escaped in full, this still fits in a query.
_MAX_LINKED_CHARACTERS = 900


class Link(NamedTuple):
    text: str
    query: str
    hint: str = ""


class GroupLink(NamedTuple):
    """A link to all the matches of the group that a card stands for."""

    text: str
    url: str


def cards_of(records: Sequence[Record], *, is_dated: bool = False) -> list["Card"]:
    badges = badges_of(records)
    rules = {record.id: each.exposures for record, each in zip(records, badges, strict=True)}
    parts = zip(records, badges, explain(records, rules), strict=True)
    return [Card(*each, is_dated) for each in parts]


@dataclass
class Card:
    record: Record
    badges: Badges
    why: Why
    is_dated: bool = False
    """Whether to show when it was seen, even if it is present."""
    group_link: GroupLink | None = None

    def link_to_group(self, size: int, state: PageState) -> None:
        if state.group == "host":
            text = f"{size:,} matches on this host"
            term = rf"host:~(www\.)?{escape(self.record.url.host.removeprefix('www.'))}"
        else:
            text, term = f"seen in {size:,} places", f"hash:{self.digest}"
        if size > 1:
            self.group_link = GroupLink(text, state.ungrouped.url_with(("with", term)))

    @property
    def digest(self) -> str:
        return self.record.hashes.best.hex()

    def _link(self, text: str, query: str, hint: str = "") -> Link:
        # Without this, a link on the card of a gone or replaced file would not find that file.
        is_past = self.record.status != Status.PRESENT
        return Link(text, f"{query} status:any" if is_past else query, hint)

    def _exact_term(self, field: str, value: str) -> str:
        if len(value) > _MAX_LINKED_CHARACTERS:
            return f"{field}:{quote(value[:_MAX_LINKED_CHARACTERS])}"
        return f"{field}:={quote(value)}"

    @property
    def host(self) -> Link:
        scheme, host, port, *_ = self.record.url
        query = f"host:{host}" + ("" if port == DEFAULT_PORTS[scheme] else f" port:{port}")
        # A decoded name can imitate another, so the tooltip shows its punycode.
        hint = " · ".join(dict.fromkeys(filter(None, [host, self.record.facts.ip])))
        return self._link(printable(with_port(decoded_host(host), scheme, port)), query, hint)

    @property
    def filename(self) -> Link:
        url = self.record.url
        text = printable(url.name) + (f"?{url.query}" if url.query else "")
        if url.file_name != url.name:
            text = f"{printable(url.file_name)} ({text})"
        if not url.file_name:
            fits = len(str(url)) <= _MAX_LINKED_CHARACTERS
            return self._link(text, f"url:{quote(str(url))}" if fits else "-filename:*")
        return self._link(text, self._exact_term("filename", decode(url.file_name)))

    @property
    def directory(self) -> Link:
        directory = self.record.url.directory
        return self._link(printable(directory), self._exact_term("directory", decode(directory)))

    @property
    def place(self) -> list[Link]:
        _, code, asn, owner = self.record.facts
        links = [self._link(country_name(code) or "", f"country:{code}")] if code else []
        if owner:
            query = self._exact_term("organization", owner)
            links.append(self._link(printable(owner), query, f"AS{asn}" if asn else ""))
        elif asn:
            links.append(self._link(f"AS{asn}", f"asn:{asn}"))
        return links

    @property
    def hashes(self) -> dict[str, Link]:
        digests = self.record.hashes.as_hex()
        kinds = [kind for kind in ("sha1", "sha256") if digests[kind]] or ["md5"]
        return {
            kind.upper(): self._link(digest, f"{kind}:{digest}")
            for kind in kinds
            if (digest := digests[kind])
        }

    @property
    def mime(self) -> Link | None:
        mime = self.record.mime
        return self._link(mime, f"mime:{mime}") if mime else None

    @property
    def size(self) -> Link | None:
        size = self.record.size
        if size is None:
            return None
        hint = f"{size:,} bytes" if self.record.size_is_exact else "Rounded by the listing"
        return self._link(format_size(size), f"size:{size}", hint)

    @property
    def time(self) -> Link:
        field, seconds, hint = "modified", self.record.modified, "Modified"
        if seconds is None:
            field, seconds, hint = "last_seen", self.record.last_seen, "Last seen"
        elif not self.record.modified_is_exact:
            hint = "Modified, as listed with no time zone"
        text = f"{format_plain(seconds)} +0000 UTC"
        return self._link(text, f"{field}:{format_iso(seconds)}", hint)

    @property
    def packages(self) -> list[Link]:
        links = []
        for name, releases in groupby(self.record.packages, lambda release: release.search_name):
            versions = [release.version for release in releases]
            query = f"package:{name}" + ("" if versions[1:] else f"=={versions[0]}")
            hint = ", ".join(versions) if versions[2:] else ""
            links.append(self._link(f"{name} {version_range(versions)}", query, hint))
        return links

    @property
    def expected(self) -> Link | None:
        if self.record.expected is None:
            return None
        digest = self.record.expected.sha256.hex()
        return Link(digest, f"sha256:{digest} status:any")

    @property
    def past(self) -> str:
        """The status and dates that tell apart the cards of one URL's history."""
        if self.record.status == Status.PRESENT and not self.is_dated:
            return ""
        span = format_span(self.record.first_seen, self.record.last_seen, length=19)
        return f"{self.record.status.word}; seen {span}"
