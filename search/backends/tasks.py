"""Register the backends' tasks, which are those that feed a search cluster."""

from search.backends.opensearch import feeder

__all__ = ["feeder"]
