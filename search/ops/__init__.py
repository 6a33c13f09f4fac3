"""Running the product: the web server, logs, metrics, settings checks and backups."""
