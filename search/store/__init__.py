"""The one way in. Every write to hosts, files and observations is made by this package."""
