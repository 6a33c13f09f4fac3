from typing import Any

from search import geo
from search.management import base
from search.models import Host
from search.store.hosts import enrich
from search.values.text import counted


class Command(base.Command):
    help = "Refresh each host's country and network owner from FILESEARCH_GEO_FILES."

    def handle(self, **given: Any) -> None:
        if not geo.sources():
            self.log("FILESEARCH_GEO_FILES is not set: countries are built in, but owners are not.")
        seen, changed = enrich(Host.objects.all())
        self.stdout.write(f"{counted(seen, 'host')}, {changed:,} changed")
        if unplaced := Host.objects.filter(ip=None).count():
            self.log(f"No address is known for {counted(unplaced, 'host')}. A crawl records it.")
