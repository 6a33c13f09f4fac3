"""Monitoring: targets, and the scans of them."""
