"""Saved searches: noticing what newly matches, and saying so."""
