"""Parsing, authentication, paging and schema helpers for API views."""
