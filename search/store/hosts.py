"""Store hosts, and choose among the sources of their address, country and network."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from search import geo
from search.models import Host
from search.store.outbox import ChangeSet, write_transaction
from search.values.hosts import address_key, decoded_host, is_address, parse_address
from search.values.record import HostFacts, Record
from search.values.text import fold

_BATCH_SIZE = 500


def store_hosts(
    records: Sequence[Record], change_set: ChangeSet
) -> tuple[dict[str, int], set[int]]:
    """Find or add the host of each record, and store what the records say about it.

    Return the id of each name, and the ids that are new.
    """
    names = list(dict.fromkeys(record.url.host for record in records))
    hosts: dict[str, Host] = Host.objects.in_bulk(names, field_name="name")
    new = [_new_host(name) for name in names if name not in hosts]
    hosts |= {host.name: host for host in new}

    before = {name: dict(host.reported) for name, host in hosts.items() if host.pk}
    # Consecutive records usually have the same host and facts.
    for (name, facts), run in groupby(records, attrgetter("url.host", "facts")):
        reported, seen = hosts[name].reported, max(record.last_seen for record in run)
        for fact, value in zip(HostFacts._fields, facts, strict=True):
            if value is not None and (fact not in reported or seen >= reported[fact][1]):
                reported[fact] = [value, seen]

    for name, reported in before.items():
        host = hosts[name]
        if host.reported == reported:
            continue
        if _values(host.reported) != _values(reported) and resolve_facts(host):
            change_set.hosts.add(host.pk)
            host.save()
        else:
            host.save(update_fields=["reported"])
    for host in new:
        resolve_facts(host)
    Host.objects.bulk_create(new)
    return {name: host.pk for name, host in hosts.items()}, {host.pk for host in new}


def _new_host(name: str) -> Host:
    text = decoded_host(name)
    return Host(name=name, text=text, folded=fold(text), reversed_name=name.encode()[::-1])


def _values(reported: dict[str, Any]) -> dict[str, Any]:
    return {fact: value for fact, (value, _) in reported.items()}


def resolve_facts(host: Host) -> bool:
    """Set each fact from a curator, else the newest record, else the geo data.

    Return whether any fact changed.
    """
    stated = HostFacts(**_values(host.reported) | host.curated)
    ip = stated.ip or (host.name if is_address(host.name) else None)
    located = geo.locate(ip) if ip else HostFacts()
    # The geo data's owner applies only if its network is the one that was stated.
    same_network = stated.asn in (None, located.asn)
    facts = HostFacts(
        ip,
        stated.country_code or located.country_code,
        located.asn if stated.asn is None else stated.asn,
        stated.organization or (located.organization if same_network else None),
    )
    is_changed = facts != host.facts
    host.ip, host.country_code, host.asn, host.organization = facts
    host.ip_key = address_key(parse_address(ip)) if ip else None
    host.organization_folded = fold(facts.organization) if facts.organization else None
    return is_changed


def enrich(hosts: QuerySet[Host]) -> tuple[int, int]:
    """Resolve hosts' facts with today's geo data. Return how many were seen and changed."""
    seen = changed = last_id = 0
    while True:
        with write_transaction() as change_set:
            batch = list(hosts.filter(id__gt=last_id).order_by("id")[:_BATCH_SIZE])
            for host in filter(resolve_facts, batch):
                host.save()
                change_set.hosts.add(host.pk)
        if not batch:
            return seen, changed
        seen, changed, last_id = seen + len(batch), changed + len(change_set.hosts), batch[-1].pk
