"""All background work: one queue in the database, and the worker that runs it.

To add a kind of work, decorate a function with `task` in a feature's `tasks.py`, and `enqueue` it.
"""
