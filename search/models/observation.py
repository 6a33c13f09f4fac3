from enum import IntEnum

from django.db import models

from search.models.catalogue import Member
from search.models.file import File
from search.models.host import Host
from search.models.names import Directory, MediaType, Name
from search.values.hashes import Hashes
from search.values.record import Record, Status
from search.values.urls import Url


class Standing(IntEnum):
    """What the catalogue makes of an observation."""

    UNKNOWN = 0
    STOCK = 1
    BYTECODE = 2
    """Compiled beside a stock source file."""
    ALTERED = 3


class ObservationQuerySet(models.QuerySet["Observation"]):
    def complete(self) -> "ObservationQuerySet":
        """With all that `Observation.as_record` reads, in the same query."""
        return self.select_related("host", "directory", "name", "file", "media_type").defer(
            "host__curated", "host__reported"
        )


class Observation(models.Model):
    """One content seen at one URL from `first_seen` to `last_seen`.

    A URL has at most one row that is not `replaced`. Times are seconds since 1970.
    """

    # DO_NOTHING leaves deletes to the store, which does them in batches and records the change.
    host = models.ForeignKey(Host, models.DO_NOTHING, db_index=False)
    directory = models.ForeignKey(Directory, models.DO_NOTHING)
    name = models.ForeignKey(Name, models.DO_NOTHING)
    file = models.ForeignKey(File, models.DO_NOTHING, null=True)
    media_type = models.ForeignKey(MediaType, models.DO_NOTHING, null=True, db_index=False)

    # Hashes that another source gave for this URL, with nothing to show that they are the file's.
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
    listing_key = models.BigIntegerField(
        null=True, help_text="Set once a crawl has listed it: a key of how that crawl started."
    )
    is_sample = models.BooleanField("sample")
    query_string = models.TextField()

    # Kept by `search.packages.survey`.
    standing = models.SmallIntegerField(db_default=Standing.UNKNOWN.value)
    expected = models.ForeignKey(
        Member, models.DO_NOTHING, null=True, db_index=False, help_text="What an altered file was."
    )

    objects = ObservationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["host", "directory", "name"], name="observation_url"),
            models.Index(fields=["first_seen", "id"], name="observation_first_seen"),
            models.Index(fields=["last_seen", "id"], name="observation_last_seen"),
            models.Index(fields=["modified", "id"], name="observation_modified"),
            models.Index(fields=["size", "id"], name="observation_size"),
            *(
                models.Index(
                    fields=[field],
                    name=f"observation_{field}",
                    condition=models.Q(**{f"{field}__isnull": False}),
                )
                for field in ("expected", "own_sha1", "own_md5")
            ),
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

    def as_record(self) -> Record:
        return Record(
            url=self.url,
            facts=self.host.facts,
            hashes=self.hashes,
            mime=self.media_type.name if self.media_type else None,
            size=self.size,
            size_is_exact=self.size_is_exact,
            modified=self.modified,
            modified_is_exact=self.modified_is_exact,
            first_seen=self.first_seen,
            last_seen=self.last_seen,
            status=Status(self.status),
            is_sample=self.is_sample,
            is_unlisted=self.is_unlisted,
        )
