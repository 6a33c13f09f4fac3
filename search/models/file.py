from django.db import models

from search.models.columns import add_fields, indexes_for
from search.values.hashes import Hashes
from search.values.record import FILE_COLUMNS


class File(models.Model):
    """One content, known by at least one hash.

    Only SHA256 is unique: different contents can be made to share an MD5 or a SHA1.
    """

    sha256 = models.BinaryField(null=True, unique=True)
    sha1 = models.BinaryField(null=True, db_index=True)
    md5 = models.BinaryField(null=True, db_index=True)

    class Meta:
        indexes = indexes_for("file", FILE_COLUMNS)

    def __str__(self) -> str:
        return self.hashes.best.hex()

    @property
    def hashes(self) -> Hashes:
        return Hashes(*(bytes(d) if d else None for d in (self.sha256, self.sha1, self.md5)))


add_fields(File, FILE_COLUMNS)
