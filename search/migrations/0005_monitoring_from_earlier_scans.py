"""Fill the columns and tables of the migration before this one from what is already stored."""

import re
import time
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit

from django.db import migrations
from django.db.models import F, Max, Q
from django.db.models.functions import Least

from search.values.versions import version_key

PRESENT, GONE = 0, 1
DENIED, MISSING = 2, 3
LISTED, UNLISTED = 1, 2
PAGE_NAME = re.compile(rb"[^/]*\.(?:[sx]?html?|php\d?|aspx?|jsp|cgi|cfm|pl|py)$", re.IGNORECASE)
# A bucket's keys have slashes, but it has no page for each folder.
BUCKETS = re.compile("amazons3|minio|uploadserver", re.IGNORECASE)


def key_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def directory_of(url: str) -> bytes:
    return PAGE_NAME.sub(b"", unquote_to_bytes(urlsplit(url).path)).removesuffix(b"/") + b"/"


def in_batches(items: Any) -> Iterator[list[Any]]:
    items = iter(items)
    while batch := list(islice(items, 5000)):
        yield batch


def keep_refusals(apps: Any, schema_editor: Any) -> None:
    """What a check found fixed must not come back with the next import or scan."""
    rows = apps.get_model("search", "Observation").objects
    fixed = rows.filter(status=GONE, last_check__result="fixed")
    fixed.update(refusal=MISSING)
    fixed.filter(last_check__detail__regex="40[13]$").update(refusal=DENIED)


def end_sightings_in_the_future(apps: Any, schema_editor: Any) -> None:
    """No later record could change such a file, or mark it as gone."""
    now = int(time.time())
    rows = apps.get_model("search", "Observation").objects.filter(last_seen__gt=now)
    ids = list(rows.values_list("id", flat=True))
    rows.update(first_seen=Least("first_seen", now), last_seen=now)
    if ids and apps.get_model("search", "ClusterIndex").objects.update(version=F("version") + 1):
        tasks = apps.get_model("search", "ClusterTask").objects
        for batch in in_batches(ids):
            tasks.create(kind="observations", ids=batch, size=len(batch), changed=now)


def order_post_releases(apps: Any, schema_editor: Any) -> None:
    """1.0-1 is 1.0.post1, and was sorted as 1.0.1."""
    files = apps.get_model("search", "PackageFile").objects
    chosen = files.filter(Q(version__contains="-") | Q(version__icontains="r"))
    for version in list(chosen.order_by().values_list("version", flat=True).distinct()):
        files.filter(version=version).update(version_key=version_key(version))


def remember_scans(apps: Any, schema_editor: Any) -> None:
    """Give each target, and each URL that was crawled, the files and directories that it saw."""
    scans = apps.get_model("search", "Scan").objects
    latest = (
        scans.filter(counts__directories__gt=0).values("target", "url").annotate(last=Max("id"))
    )
    for scan_id in [row["last"] for row in latest.order_by()]:
        scan = scans.get(id=scan_id)
        rows = apps.get_model("search", "Observation").objects.filter(
            host__name=scan.host_name,
            directory__text__startswith=directory_of(scan.url).decode("utf-8", "replace"),
            listing_key__isnull=False,
        )
        remember_files(apps.get_model("search", "ScannedFile"), scan, rows)
        remember_directories(apps.get_model("search", "ListedDirectory"), scan, rows)


def remember_files(model: Any, scan: Any, rows: Any) -> None:
    series = {"target_id": scan.target_id, "start_key": key_of(scan.url.removesuffix("/"))}
    present = rows.filter(status=PRESENT).values_list("id", "is_unlisted")
    for batch in in_batches(present.iterator(5000)):
        model.objects.bulk_create(
            model(**series, observation_id=row_id, state=UNLISTED if is_unlisted else LISTED)
            for row_id, is_unlisted in batch
        )


def remember_directories(model: Any, scan: Any, rows: Any) -> None:
    start, root = urlsplit(scan.url), directory_of(scan.url)
    port = start.port or {"http": 80, "https": 443}[start.scheme]
    listing_key = key_of(f"{start.scheme}?{start.query}")
    urls = {(port, root): scan.url}
    if not (start.query or BUCKETS.search(scan.server)):
        ours = rows.filter(listing_key=listing_key, query_string="", port__in={port, 443})
        columns = ("is_https", "port", "directory__text", "directory__original")
        for is_https, own_port, text, original in ours.values_list(*columns).distinct():
            path = bytes(original or text.encode())
            host = start.netloc if own_port == port else start.netloc.removesuffix(f":{port}")
            while path.startswith(root) and path != root:
                urls[own_port, path] = f"http{'s' * is_https}://{host}{quote_from_bytes(path)}"
                path = path[: path.rfind(b"/", 0, -1) + 1]
    directories = (
        model(
            key=key_of(f"{listing_key} {scan.host_name} {own_port} {quote_from_bytes(path)}"),
            host_name=scan.host_name,
            url=url,
            path=quote_from_bytes(path),
            listing_key=listing_key,
            last_listed=scan.updated,
        )
        for (own_port, path), url in urls.items()
    )
    model.objects.bulk_create(directories, batch_size=2000, ignore_conflicts=True)


def count_exposed_files(apps: Any, schema_editor: Any) -> None:
    """From each target's last scan. The next write or worker then counts them from the index."""
    targets = apps.get_model("search", "Target").objects.exclude(last_scan=None)
    for target in list(targets.select_related("last_scan")):
        scan = target.last_scan
        target.exposed_files = scan.counts.get("files", 0) + scan.counts.get("unlisted", 0)
        target.save(update_fields=["exposed_files"])
        ever_listed = target.scans.filter(Q(counts__directories__gt=0) | Q(counts__gone__gt=0))
        if not ever_listed.exists():
            scan.counts["never_listed"] = scan.counts.get("closed_directories", 0)
            scan.save(update_fields=["counts"])
    hosts = apps.get_model("search", "Host").objects.filter(name__in=targets.values("host_name"))
    if ids := sorted(hosts.values_list("id", flat=True)):
        apps.get_model("search", "Change").objects.create(follower="coverage", ids=ids)


class Migration(migrations.Migration):
    dependencies = [("search", "0004_refusals_and_coverage")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (
            keep_refusals,
            end_sightings_in_the_future,
            order_post_releases,
            remember_scans,
            count_exposed_files,
        )
    ]
