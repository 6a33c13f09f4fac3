"""Monitoring: targets, the scans of them, and the worker that runs what is due."""
