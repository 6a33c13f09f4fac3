"""The jobs that start from a result: hosts, contents, lookups, notes and reports."""
