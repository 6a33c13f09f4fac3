from enum import IntEnum
from typing import Any

from django.db import models

from search.db.lookups import Like
from search.models.catalogue import PackageMember
from search.models.columns import add_fields, indexes_for
from search.models.file import File
from search.models.host import Host
from search.models.names import Directory, MediaType, Name
from search.values.hashes import Hashes
from search.values.record import OBSERVATION_COLUMNS, Status
from search.values.text import decode, fold
from search.values.urls import Url

# The store deletes in batches and records the change. As the only writer it also keeps the foreign
# keys valid. For PostgreSQL to check them would cost almost as much as the insert.
_UNCHECKED_KEY: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "db_index": False,
}
USUAL_VALUES: dict[str, tuple[int, ...]] = {
    "status": (Status.PRESENT.value,),
    "port": (80, 443),
    "standing": (0,),
}
"""The values that nearly every row has. The indexes on these columns leave them out."""


def in_directory(directory: bytes) -> Like:
    """A filter for the observations under a directory, in whatever letter case."""
    return Like(models.F("directory__folded"), (fold(decode(directory)), ""))


class PackageStatus(IntEnum):
    """How an observation compares with the package catalogue."""

    UNKNOWN = 0
    STOCK = 1
    BYTECODE = 2
    """Compiled beside a stock source file."""
    ALTERED = 3


class Observation(models.Model):
    """One content seen at one URL from `first_seen` to `last_seen`.

    A URL has at most one row that is not `replaced`. Times are seconds since 1970.
    """

    host = models.ForeignKey(Host, **_UNCHECKED_KEY)
    directory = models.ForeignKey(Directory, **_UNCHECKED_KEY)
    name = models.ForeignKey(Name, **_UNCHECKED_KEY)
    file = models.ForeignKey(File, null=True, **_UNCHECKED_KEY)
    media_type = models.ForeignKey(MediaType, null=True, **_UNCHECKED_KEY)

    # Hashes that another source gave for this URL, and that may not be the file's.
    own_sha1 = models.BinaryField(null=True)
    own_md5 = models.BinaryField(null=True)

    first_seen = models.BigIntegerField()
    last_seen = models.BigIntegerField()
    modified = models.BigIntegerField(null=True)
    size = models.BigIntegerField(null=True)
    port = models.IntegerField()
    status = models.SmallIntegerField(choices=[(status.value, status.word) for status in Status])
    is_https = models.BooleanField()
    size_is_exact = models.BooleanField()
    modified_is_exact = models.BooleanField()
    media_type_is_detected = models.BooleanField()
    is_measured = models.BooleanField(help_text="It was hashed here while it had this `modified`.")
    is_unlisted = models.BooleanField("unlisted", help_text="It answers, but is no longer listed.")
    refusal = models.SmallIntegerField(
        null=True, help_text="How its own URL last refused it, if it did."
    )
    hash_is_unsure = models.BooleanField(
        null=True, help_text="Its hash is a web archive's, and may be of compressed bytes."
    )
    listing_key = models.BigIntegerField(
        null=True, help_text="Set once a crawl has listed it: a key of how that crawl started."
    )
    is_sample = models.BooleanField("sample")
    query_string = models.TextField()
    extension = models.TextField(null=True, help_text="A copy from the name, to search and count.")

    # Set by `search.packages.attribution`.
    standing = models.SmallIntegerField(db_default=PackageStatus.UNKNOWN.value)
    expected = models.ForeignKey(
        PackageMember,
        models.DO_NOTHING,
        null=True,
        db_index=False,
        help_text="What an altered file was.",
    )

    class Meta:
        indexes = [
            # Each is named for its first column. With the others, a search need not read the row.
            *(
                models.Index(fields=fields, name=f"observation_{fields[0]}")
                for fields in (
                    ["directory", "host", "name", "status"],
                    ["name", "status", "host", "directory", "id"],
                    ["size", "id", "status", "extension"],
                    ["host", "status", "first_seen", "id"],
                    ["first_seen", "id"],
                    ["last_seen", "id"],
                    ["modified", "id", "status", "extension"],
                    ["file", "status"],
                    ["media_type", "status"],
                    ["extension", "status", "host"],
                )
            ),
            *(
                models.Index(
                    fields=list(dict.fromkeys([field, "status"])),
                    name=f"observation_{field}",
                    condition=models.Q(*(~models.Q(**{field: value}) for value in values)),
                )
                for field, values in USUAL_VALUES.items()
            ),
            *(
                models.Index(
                    fields=[field],
                    name=f"observation_{field}",
                    condition=models.Q(**{f"{field}__isnull": False}),
                )
                for field in ("expected", "own_sha1", "own_md5", "refusal")
            ),
            *indexes_for("observation", OBSERVATION_COLUMNS),
            models.Index(
                fields=["host"], name="observation_sample", condition=models.Q(is_sample=True)
            ),
        ]

    def __str__(self) -> str:
        return str(self.url)

    @property
    def url(self) -> Url:
        scheme = "https" if self.is_https else "http"
        return Url(
            scheme, self.host.name, self.port, self.directory.raw, self.name.raw, self.query_string
        )

    @property
    def hashes(self) -> Hashes:
        own = Hashes(None, *(bytes(d) if d else None for d in (self.own_sha1, self.own_md5)))
        return self.file.hashes.filled_from(own) if self.file else own


add_fields(Observation, OBSERVATION_COLUMNS)
