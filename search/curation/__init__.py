"""Hiding, pruning, and the record of who did what."""
