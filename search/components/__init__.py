"""The components on each server, and the advisories that affect them."""
