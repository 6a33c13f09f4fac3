"""Readers of archives and of channels' metadata. None unpacks to disk or runs anything."""
