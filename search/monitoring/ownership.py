"""Which target a file lies under, and so who answers for it."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import F

from search.db.lookups import AnyId
from search.models import Host, Observation, Owner, Target
from search.query.errors import QueryError
from search.values.text import clean_label, fold, quoted
from search.values.urls import DEFAULT_PORTS

NO_OWNER = "(none)"


def closest_targets(
    host_ids: Collection[int], observation_ids: Collection[int]
) -> dict[int, Target]:
    """Map files on these hosts to the closest target above each, as `owner:` sees it."""
    hosts = Host.objects.filter(AnyId(F("id"), sorted(host_ids)))
    targets = defaultdict(list)
    for target in Target.objects.filter(host_name__in=hosts.values("name")) if host_ids else ():
        targets[target.host_name].append(target)
    closest: dict[int, Target] = {}
    rows = Observation.objects.filter(AnyId(F("id"), sorted(observation_ids)))
    for row_id, host, port, directory in (
        rows.values_list("id", "host__name", "port", "directory__text") if targets else ()
    ):
        ports = (port, None) if port in DEFAULT_PORTS.values() else (port,)
        above = [t for t in targets[host] if t.port in ports and directory.startswith(t.directory)]
        if above:
            closest[row_id] = max(above, key=lambda target: (len(target.directory), -target.pk))
    return closest


def find_owner(name: str) -> Owner:
    if owner := Owner.objects.filter(key=fold(clean_label(name))).first():
        return owner
    raise QueryError(f"Unknown owner {quoted(name)}", advice="Give an owner's whole name.")
