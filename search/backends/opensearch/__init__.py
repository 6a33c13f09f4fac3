"""The backend that searches an OpenSearch cluster, and the indexer that feeds it."""
