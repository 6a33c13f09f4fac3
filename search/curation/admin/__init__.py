"""Admin pages for the index itself. Edits go through `search.store`."""

from search.curation.admin import files, hosts, observations, suppressions, uploads

__all__ = ["files", "hosts", "observations", "suppressions", "uploads"]
