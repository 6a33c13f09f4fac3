"""Parse, normalise and format single values. Nothing here uses the database."""


class InvalidValue(ValueError):
    """A value that cannot be used. The message is for people; the caller adds the place."""
