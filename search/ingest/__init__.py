"""Turning files of records, and local folders, into records. Nothing here uses the network."""
