"""The JSON interfaces: our own under /api/v1, and /json for clients written for LeakIX."""
