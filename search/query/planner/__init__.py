"""Conditions as SQL (`grouping`, `clauses`), arranged by `plan` and `strategies`."""
