"""Wiring for File Search Engine: settings, URLs and the command line."""

__version__ = "0.1.0"
