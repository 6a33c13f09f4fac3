"""Exposure rules, reports, and checks of a fix."""
