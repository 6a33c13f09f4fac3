"""Curation. Edits and deletions go through `search.store`, and no page reads a whole table."""

from django.contrib import admin

from search.admin import analysis, files, hosts, observations, packages, targets, uploads

__all__ = ["analysis", "files", "hosts", "observations", "packages", "targets", "uploads"]

admin.site.site_header = admin.site.site_title = "File Search Engine"
admin.site.index_title = "Curation"
# Paths and hashes need the width.
admin.site.enable_nav_sidebar = False
