"""Running the site: logs, metrics, start-up checks and backups."""
