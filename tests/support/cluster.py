"""Real OpenSearch nodes, from the conda environment that OPENSEARCH_PREFIX names."""

import os
from pathlib import Path

from benchmarks.opensearch import opensearch_cluster
from search.cluster.feeder import feed
from tests.support.programs import missing

# The quick compiler alone starts a node in half the time.
_JAVA_OPTIONS = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch"


def own_cluster(size=1):
    prefix = Path(os.environ.get("OPENSEARCH_PREFIX", ""))
    if not (prefix / "libexec" / "opensearch").is_dir():
        missing("OpenSearch (see OPENSEARCH_PREFIX)")
    return opensearch_cluster(prefix, _JAVA_OPTIONS, size)


def catch_up():
    """What a worker does."""
    feed(lambda message: None)
