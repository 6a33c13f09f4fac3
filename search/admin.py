"""Sets up Django's admin, and registers each feature's pages with it."""

from importlib import import_module

from django.contrib import admin

for feature in (
    "accounts",
    "curation",
    "findings",
    "lookups",
    "monitoring",
    "notes",
    "owners",
    "packages",
):
    import_module(f"search.{feature}.admin")

admin.site.site_header = admin.site.site_title = "File Search Engine"
admin.site.index_title = "Curation"
# Paths and hashes need the width.
admin.site.enable_nav_sidebar = False
