"""The search page, the search API and exports."""
