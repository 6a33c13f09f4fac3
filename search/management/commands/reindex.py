import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from search.backends.opensearch import reindex, tasks
from search.backends.opensearch.feeder import feed
from search.backends.opensearch.indexer import send_copies
from search.management import base
from search.models import ClusterIndex
from search.values.text import counted
from search.values.times import now

_POLL_SECONDS = 0.5


class Command(base.Command):
    help = "Build a new index on the search cluster, and switch to it. Searches go on meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--shards",
            type=base.number_between(1, 1024),
            default=settings.OPENSEARCH_SHARDS,
            metavar="N",
            help=f"Default: one for each {reindex.ROWS_PER_SHARD:,} observations.",
        )
        parser.add_argument(
            "--replicas",
            type=base.number_between(0, 100),
            default=settings.OPENSEARCH_REPLICAS,
            metavar="N",
            help="Further copies of each shard (default: %(default)s).",
        )
        parser.add_argument(
            "--remove", action="store_true", help="Delete the index, to leave the cluster."
        )

    def handle(self, **given: Any) -> None:
        if given["remove"]:
            self._remove()
            return
        if not settings.OPENSEARCH_NODES:
            raise base.usage_error(
                "There is no cluster to index. Set FILESEARCH_OPENSEARCH_URL to its nodes. "
                "The database's own indexes never need this."
            )
        index = reindex.begin(given["shards"], given["replicas"])
        same = ClusterIndex.objects.filter(id=index.pk)
        total = max(1, tasks.copies().count())
        with self.progress("{:.0%} copied".format) as step:
            # Workers share the copying, and any of them may be the one to switch.
            while same.filter(state=ClusterIndex.State.BUILDING).exists():
                if not (send_copies() or reindex.switch_if_built()):
                    time.sleep(_POLL_SECONDS)
                step(1 - tasks.copies().count() / total)
        if not same.filter(state=ClusterIndex.State.LIVE).exists():
            raise CommandError("The new index was lost, or another `reindex` has taken over.")
        # What an import adds from here on is the workers' to send.
        switched = now()
        feed(self.log, tasks.changes().filter(changed__lte=switched).exists)
        reindex.delete_retired()
        shape = f"{counted(index.shards, 'shard')} and {counted(index.replicas, 'replica')}"
        self.stdout.write(f"Searches now use the index {index}, with {shape}.")

    def _remove(self) -> None:
        names = reindex.index_names()
        reindex.forget()
        self.stdout.write("The database no longer feeds a search cluster.")
        if settings.OPENSEARCH_NODES:
            self.log("Unset FILESEARCH_OPENSEARCH_URL, or a worker will build another index.")
        if not reindex.delete_forgotten(names, self.log):
            self.finish(base.INCOMPLETE)
