"""Running searches, on the database or on an OpenSearch cluster.

Other packages use the modules at this level. `sql` and `opensearch` are private to it.
"""
