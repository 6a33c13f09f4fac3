"""Looking up hashes, hash lists, and the page of one content."""
