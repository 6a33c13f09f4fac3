"""Reading, normalising and showing single values. Nothing here knows the database."""


class InvalidValue(ValueError):
    """A value that cannot be used. The message is for people; the caller adds the place."""
