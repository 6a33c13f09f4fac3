"""The backend that searches the database, with its query planner."""
