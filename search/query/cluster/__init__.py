"""Conditions as searches of the index that `search.cluster` keeps."""
