"""Targets, their scans and their coverage."""
