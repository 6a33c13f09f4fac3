"""Users, groups, API tokens and rate limits."""
