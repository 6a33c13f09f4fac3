"""Keeping an index on an OpenSearch cluster in step with the database.

Each write records `tasks` in its own transaction. Workers turn those into `documents` and send them
(`feeding`). `building` makes a new index, and `search.query.cluster` searches the live one.
"""
