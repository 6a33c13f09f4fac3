"""Reading OSV records from files, folders, archives and URLs."""
