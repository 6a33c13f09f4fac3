"""What the features' pages, API views and admin pages share."""
