"""Real OpenSearch nodes, from the conda environment that OPENSEARCH_PREFIX names."""

import json
import os
from pathlib import Path

import urllib3

from benchmarks.opensearch import opensearch_cluster
from search.backends.cluster import feed
from tests.support.programs import unavailable
from tests.support.servers import Reply

# With only its first-tier compiler, Java starts a node in half the time.
_JAVA_OPTIONS = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch"


def own_cluster(size=1):
    prefix = Path(os.environ.get("OPENSEARCH_PREFIX", ""))
    if not (prefix / "libexec" / "opensearch").is_dir():
        unavailable("OPENSEARCH_PREFIX names no conda environment with OpenSearch")
    return opensearch_cluster(prefix, _JAVA_OPTIONS, size)


def sync_cluster():
    """Send all pending changes to the cluster, as a worker would."""
    feed(lambda message: None)


def relay(node, change=lambda path, answer: answer):
    """Return a route that proxies requests to the node. `change` may edit each answer."""

    def route(handler):
        asked = handler.server.requests[-1]
        headers = {"Content-Type": "application/json"}
        answer = urllib3.request(
            asked.method, node.url + asked.path, body=asked.body or None, headers=headers
        )
        body = answer.data and json.dumps(change(asked.path, answer.json())).encode()
        return Reply(body, answer.status, headers)

    return route
