"""Parse and validate search queries.

Text becomes a syntax tree (`parser`), which is checked against the fields (`fields`, `reader`) to
give conditions that belong to no backend (`conditions`). `search.backends` runs them.
"""
