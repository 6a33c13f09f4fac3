"""A sample hash list, note, fix checks and saved search, so that every page has data."""

import hashlib
from dataclasses import replace

from search.backends.searches import all_matches
from search.demo.samples import BUILD, SHOP
from search.models import AlertDigest, HashList, ListedHash, Match, Note, SavedSearch
from search.query.reader import read_query
from search.values.record import Record
from search.values.urls import parse_url

LIST_NAME = "sample-web-shells"


def _samples(text: str) -> list[Record]:
    query = replace(read_query(text), is_key_lookup=True)
    return [record for record in all_matches(query) if record.is_sample]


def add_analysis() -> None:
    shop, build = parse_url(SHOP.url).host, parse_url(BUILD.url).host
    shells = [r.hashes.sha256 for r in _samples(f"host:={shop} filename:=cache.php")]
    if not HashList.objects.filter(name=LIST_NAME).exists():
        listed = HashList.objects.create(
            name=LIST_NAME, description="Made-up hashes.", is_malicious=True, is_sample=True
        )
        for shell in filter(None, [*shells, hashlib.sha256(LIST_NAME.encode()).digest()]):
            ListedHash.objects.create(hash_list=listed, digest=shell)
    if _samples(f"host:={build} filename:id_rsa"):
        text = "Sample note: the owner has been told about the keys."
        Note.objects.create(host_name=build, tag="reported", text=text, is_sample=True)

    saved = SavedSearch.objects.create(name="Keys (sample)", parameters="q=exposure%3Aprivate-key")
    keys = _samples(f"host:={build} filename:(=id_rsa =id_ed25519)")
    alert = AlertDigest.objects.create(saved_search=saved, total=len(keys))
    for record in keys:
        Match.objects.create(
            saved_search=saved, observation_id=record.id, digest=alert, is_current=True
        )


def remove_analysis() -> None:
    HashList.objects.filter(is_sample=True).delete()
    Note.objects.filter(is_sample=True).delete()
    SavedSearch.objects.filter(user=None).delete()
