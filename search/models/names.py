"""Names, directories and media types, which observations share and which are stored once each."""

from hashlib import blake2b

from django.db import models

from search.values.urls import Url

_MAX_EXTENSION_LENGTH = 12


def lookup_key(raw: bytes) -> int:
    """Return a digest to index, since paths can outgrow an index entry. Keys may collide."""
    return int.from_bytes(blake2b(raw, digest_size=8).digest(), signed=True)


def listing_key(start: Url) -> int:
    """Return the key that marks the files a crawl has listed, so that a later crawl rechecks them.

    It includes the query, since a start such as ?dir=a covers only part of its directory. It
    includes the scheme, since a crawl that starts on http may be upgraded and find files on https.
    """
    return lookup_key(f"{start.scheme}?{start.query}".encode())


def stored_name(url: Url) -> bytes:
    """Return the bytes to store for a URL's name.

    If the displayed name differs from the URL's own, both are stored, with a slash between.
    """
    shown = url.file_name
    return url.name if shown == url.name else url.name + b"/" + shown


def extension_of(folded_name: str) -> str | None:
    """Return what follows the last dot, unless it is too long to be an extension."""
    _, dot, extension = folded_name.rpartition(".")
    return extension if dot and 0 < len(extension) <= _MAX_EXTENSION_LENGTH else None


def url_name(text: str, original: bytes | memoryview | None) -> bytes:
    """Return the name as the URL has it, from the stored columns."""
    return text.encode() if original is None else bytes(original).partition(b"/")[0]


class PathPart(models.Model):
    """A name or a directory. Rows never change. A migration adds a trigram index on `folded`."""

    id = models.AutoField(primary_key=True)
    key = models.BigIntegerField(db_index=True)
    text = models.TextField(help_text="Decoded and in normal form, to search with exact case.")
    folded = models.TextField(help_text="To search in any letter case.")
    original = models.BinaryField(
        null=True, help_text="The bytes, where `text` does not give them."
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.text


class Name(PathPart):
    """One distinct file name."""

    @property
    def raw(self) -> bytes:
        return url_name(self.text, self.original)


class Directory(PathPart):
    """One distinct directory path, with a slash at each end."""

    @property
    def raw(self) -> bytes:
        return self.text.encode() if self.original is None else bytes(self.original)


class MediaType(models.Model):
    """One distinct media type, under its usual name."""

    id = models.AutoField(primary_key=True)
    name = models.CharField(max_length=255, unique=True)

    def __str__(self) -> str:
        return self.name
