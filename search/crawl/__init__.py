"""Reading directory listings over HTTP, and hashing the files that they list."""
