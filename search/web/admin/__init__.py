"""Base classes, fields and filters for admin pages."""
