"""Curation. Edits and deletions go through `search.store`, and no page reads a whole table."""

from django.contrib import admin

from search.admin import (
    accounts,
    analysis,
    files,
    hosts,
    observations,
    packages,
    suppressions,
    targets,
    uploads,
)

__all__ = [
    "accounts",
    "analysis",
    "files",
    "hosts",
    "observations",
    "packages",
    "suppressions",
    "targets",
    "uploads",
]

admin.site.site_header = admin.site.site_title = "File Search Engine"
admin.site.index_title = "Curation"
# Paths and hashes need the width.
admin.site.enable_nav_sidebar = False
