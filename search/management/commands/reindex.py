from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from search.backends import cluster
from search.management import base
from search.values.text import counted

_STATES = {
    "ok": "The index was built by this version, and needs no reindex.",
    "outdated": "The index is from another version, and is not used. Run `filesearch reindex`.",
    "no index": "There is no index yet. A worker builds one, or run `filesearch reindex`.",
    "unavailable": "The index does not answer. If it is lost, run `filesearch reindex`.",
    "not set": "The database feeds a cluster, but FILESEARCH_OPENSEARCH_URL is not set here.",
}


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
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument(
            "--status",
            action="store_true",
            help="Only say whether a reindex is needed. Exits with 3 if the index cannot be used.",
        )
        instead.add_argument(
            "--remove", action="store_true", help="Delete the index, to leave the cluster."
        )

    def handle(self, **given: Any) -> None:
        if given["status"]:
            self._print_status()
        elif given["remove"]:
            self._remove()
        else:
            self._rebuild(given["shards"], given["replicas"])

    def _print_status(self) -> None:
        health = cluster.cluster_health()
        if health is None:
            self.stdout.write("There is no search cluster, so there is nothing to reindex.")
            return
        self.stdout.write(_STATES[health.state])
        if health.is_building:
            self.stdout.write("A new index is being built.")
        if health.changes_waiting:
            waiting = counted(health.changes_waiting, "change")
            age = counted(health.lag_seconds, "second")
            self.stdout.write(f"Yet to be sent: {waiting}. The oldest has waited {age}.")
        self.finish(0 if health.state == "ok" else base.INCOMPLETE)

    def _rebuild(self, shards: int | None, replicas: int) -> None:
        if not settings.OPENSEARCH_NODES:
            raise base.usage_error(
                "There is no cluster to index. Set FILESEARCH_OPENSEARCH_URL to its nodes. "
                "The database's own indexes never need this."
            )
        with self.progress("{:.0%} copied".format) as step:
            index = cluster.rebuild_index(shards, replicas, step, self.log)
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
