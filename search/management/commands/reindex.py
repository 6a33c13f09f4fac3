from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from search.backends import cluster
from search.management import base
from search.values.text import counted


class Command(base.Command):
    help = "Build a new index on the search cluster, and switch to it. Searches go on meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--shards",
            type=base.number_between(1, 1024),
            default=settings.OPENSEARCH_SHARDS,
            metavar="N",
            help=f"Default: one for each {cluster.ROWS_PER_SHARD:,} observations.",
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
        with self.progress("{:.0%} copied".format) as step:
            index = cluster.rebuild_index(given["shards"], given["replicas"], step, self.log)
        if index is None:
            raise CommandError("The new index was lost, or another `reindex` has taken over.")
        shape = f"{counted(index.shards, 'shard')} and {counted(index.replicas, 'replica')}"
        self.stdout.write(f"Searches now use the index {index}, with {shape}.")

    def _remove(self) -> None:
        names = cluster.index_names()
        cluster.forget()
        self.stdout.write("The database no longer feeds a search cluster.")
        if settings.OPENSEARCH_NODES:
            self.log("Unset FILESEARCH_OPENSEARCH_URL, or a worker will build another index.")
        if not cluster.delete_forgotten(names, self.log):
            self.finish(base.INCOMPLETE)
