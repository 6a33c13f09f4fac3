"""The product: one Django app, with a package for each subject. See docs/architecture.md."""
