"""What the catalogue says about a page of results, with no query for each of them."""

from collections import defaultdict
from collections.abc import Sequence

from search.models import Member, Observation
from search.values.hashes import EMPTY_SHA256
from search.values.record import Expectation, Record
from search.values.versions import Release, version_key

# By key, since conda and Python may spell one name differently.
_RELEASE = ("package_file__package__key", "package_file__version")


def attributed_records(rows: Sequence[Observation]) -> list[Record]:
    records = [row.as_record() for row in rows]
    # An empty file proves nothing.
    digests = {record.hashes.sha256 for record in records} - {None, EMPTY_SHA256}
    shippers = defaultdict(list)
    for digest, *release in (
        Member.objects.filter(sha256__in=digests).values_list("sha256", *_RELEASE).distinct()
    ):
        shippers[digest].append(Release(*release))
    for releases in shippers.values():
        releases.sort(key=lambda release: (release.name, version_key(release.version)))

    members = Member.objects.filter(id__in={row.expected_id for row in rows if row.expected_id})
    expectations = {
        member_id: Expectation(bytes(digest or b""), Release(*release))
        for member_id, digest, *release in members.values_list("id", "sha256", *_RELEASE)
    }
    for row, record in zip(rows, records, strict=True):
        record.packages = tuple(shippers.get(record.hashes.sha256, ()))
        record.expected = expectations.get(row.expected_id or 0)
    return records
