"""Code that the pages, API views and admin pages of all features share."""
