"""Owners, and the digests of findings that are sent to each of them and for the whole estate."""
