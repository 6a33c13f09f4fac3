"""Run searches, on the database or on an OpenSearch cluster.

`searches`, `groups`, `facets` and `rule_counts` use whichever backend `router` chooses. `database`
always uses the database, and `cluster` operates the cluster. The packages `sql` and `opensearch`
are private.
"""
