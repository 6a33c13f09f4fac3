"""Named lists of hashes."""

from collections.abc import Iterable

from django.db.models import Count, QuerySet
from django.http import HttpRequest

from search.backends.database import count_matches
from search.db import dialect
from search.lookups.hash_text import Input
from search.models import HashList, ListedHash
from search.query.budget import time_budget
from search.query.reader import read_query
from search.store.audit import record
from search.store.outbox import write_transaction
from search.values.hashes import kind_of_hash
from search.values.text import counted
from search.web.confirming import confirm, is_confirmed


def add_to_list(
    name: str, inputs: Iterable[Input], who: object, *, is_malicious: bool
) -> tuple[HashList, int]:
    """Add the valid hashes to a list, creating it if needed.

    Return the list and how many hashes are new. A list that is marked as malicious stays so.
    """
    digests = {bytes.fromhex(text) for given in inputs if kind_of_hash(text := given.text.strip())}
    with write_transaction():
        hash_list, is_new = HashList.objects.get_or_create(name=name.lower())
        was_malicious, size = hash_list.is_malicious, hash_list.hashes.count()
        hash_list.is_malicious |= is_malicious
        hash_list.is_sample = False
        hash_list.save()
        digests -= set(hash_list.hashes.values_list("digest", flat=True))
        rows = [(hash_list.pk, digest) for digest in sorted(digests)]
        dialect().insert(ListedHash._meta.db_table, ["hash_list_id", "digest"], rows)
        changes = {
            "hashes": (size, size + len(rows)),
            "malicious": (was_malicious, hash_list.is_malicious),
        }
        record(who, "added" if is_new else "changed", hash_list, changes)
    return hash_list, len(rows)


def confirm_malicious(request: HttpRequest, hash_list: HashList, **fields: str) -> None:
    if is_confirmed(request):
        return
    name = HashList.objects.get(pk=hash_list.pk).name
    with time_budget():
        files = count_matches(read_query(f"list:{name}").condition)
    hashes = counted(hash_list.hashes.count(), "hash", "hashes")
    effect = f"It has {hashes} already. Present files that will show as infected: {files:,}."
    confirm(request, f"Mark the whole list {name} as malicious?", effect, **fields)


def lists_with_sizes() -> QuerySet[HashList]:
    return HashList.objects.annotate(size=Count("hashes")).order_by("name")
