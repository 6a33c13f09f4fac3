"""The sample observations. Names, addresses and AS numbers are reserved for documentation."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from search.values.fingerprint import Fingerprinter
from search.values.hashes import Hashes
from search.values.record import HostFacts, Record, Refusal, Status
from search.values.times import DAY_SECONDS, now, parse_time
from search.values.urls import parse_url


class SampleHost(NamedTuple):
    url: str
    facts: HostFacts
    days_known: int


FILES = SampleHost(
    "https://files.sample.example.org/",
    HostFacts("192.0.2.10", "CA", 64500, "Example Hosting Ltd"),
    3,
)
SHOP = SampleHost(
    "https://shop.sample.example.com/",
    HostFacts("198.51.100.23", "NL", 64501, "Sample Networks B.V."),
    12,
)
BUILD = SampleHost(
    "http://build.sample.example.net:8080/",
    HostFacts("203.0.113.7", "DE", 64502, "Example Cloud & Colocation GmbH"),
    45,
)
LAB = SampleHost(
    "https://lab.sample.example.org/",
    HostFacts("2001:db8::5", "JP", 64503, "Example University Network"),
    90,
)
ARCHIVE = SampleHost(
    "http://bücher.sample.example/", HostFacts("192.0.2.200", "BR", 64504, "Sample Telecom"), 200
)
UNPLACED = SampleHost("http://nas.sample.example/", HostFacts(), 30)
# The files on these have a history of findings. The first two are servers on one host.
INTRANET = SampleHost(
    "https://intranet.sample.example.org/",
    HostFacts("192.0.2.44", "CA", 64500, "Example Hosting Ltd"),
    165,
)
LEGACY = INTRANET._replace(url="http://intranet.sample.example.org:8080/")
DATA = SampleHost(
    "https://data.sample.example.net/",
    HostFacts("203.0.113.61", "DE", 64502, "Example Cloud & Colocation GmbH"),
    148,
)

_WEB_PACKAGES = ["aiohttp", "asgiref", "gunicorn", "idna", "sqlparse", "whitenoise", "yarl"]
ENVIRONMENTS = [
    (FILES, "app/venv/lib/python3.11/site-packages/", [*_WEB_PACKAGES, "djangorestframework"]),
    (SHOP, "old/env/lib/python3.11/site-packages/", [*_WEB_PACKAGES, "django-filter", "psycopg"]),
    (BUILD, "workspace/.venv/lib/python3.11/site-packages/", ["lark", "pygments", "rich", "lxml"]),
    (LAB, "~research/venv/lib/python3.11/site-packages/", ["pycountry", "pygments", "idna"]),
]

_ALTERED = (SHOP, "gunicorn/util.py")

_TEXT, _SQL, _ZIP, _GZIP = "text/plain", "application/sql", "application/zip", "application/gzip"
_REFUSED = "~research/tls/old.key"
_MADE_UP = [
    (SHOP, "backup/db-2025-08-07.sql", _SQL, 48_211_904),
    (SHOP, "backup/dump-20250807.sql", _SQL, 312_004_118),
    (SHOP, "backup/orders.sql.gz", _GZIP, 9_420_331),
    (SHOP, "backup/site.tar.gz", _GZIP, 187_220_480),
    (SHOP, "backup/wp-config.php.bak", "text/x-php", 3_287),
    (SHOP, "test/fixtures.sql", _SQL, 18_230),
    (SHOP, "old/.env", _TEXT, 612),
    (SHOP, "old/.git/config", _TEXT, 311),
    (SHOP, "old/.git/HEAD", _TEXT, 21),
    (SHOP, "uploads/customers.csv", "text/csv", 2_881_004),
    (SHOP, "uploads/logo.png", "image/png", 44_441),
    (SHOP, "uploads/cache.php", "text/x-php", 6_812),
    (SHOP, "old/deploy.sh", "text/x-shellscript", 1_377),
    (BUILD, "workspace/deploy.sh", "text/x-shellscript", 1_377),
    (BUILD, "workspace/lib/deploy.sh", "text/x-shellscript", 1_377),
    (FILES, "app/.env", _TEXT, 884),
    (FILES, "app/settings.py", "text/x-python", 5_120),
    (FILES, "app/db.sqlite3", "application/vnd.sqlite3", 14_680_064),
    (FILES, "app/README", _TEXT, 1_204),
    (FILES, "share/Annual Report 2025.pdf", "application/pdf", 4_299_776),
    (FILES, "share/passwords.kdbx", "application/x-keepass2", 20_414),
    (BUILD, "home/deploy/.ssh/id_rsa", _TEXT, 2_602),
    (BUILD, "home/deploy/.ssh/id_rsa.pub", _TEXT, 571),
    (BUILD, "home/deploy/.ssh/id_ed25519", _TEXT, 411),
    (BUILD, "home/deploy/.aws/credentials", _TEXT, 116),
    (BUILD, "home/deploy/.kube/config", "application/yaml", 5_652),
    (BUILD, "home/deploy/.bash_history", _TEXT, 17_733),
    (BUILD, "workspace/terraform.tfstate", "application/json", 91_140),
    (BUILD, "artifacts/release-4.2.zip", _ZIP, 73_400_320),
    (BUILD, "artifacts/logo.png", "image/png", 44_441),
    (BUILD, "logs/access.log", _TEXT, 22_118_400),
    (LAB, "~research/notes/c++ tips.md", "text/markdown", 8_305),
    (LAB, "~research/data/測定結果.csv", "text/csv", 640_221),
    (LAB, "~research/tls/server.key", _TEXT, 1_704),
    (ARCHIVE, "acervo/relatório final.pdf", "application/pdf", 1_093_222),
    (ARCHIVE, "acervo/backup-2019.zip", _ZIP, 1_503_238_553),
    (UNPLACED, "photos/IMG_0042.jpg", "image/jpeg", 3_145_728),
    (UNPLACED, "backup/router.cfg", _TEXT, 12_970),
    (LAB, _REFUSED, None, 1_675),
]
_FIRST_MODIFIED = parse_time("2025-08-07T14:39:13Z").seconds
_MAX_HASHED_BYTES = 256 * 2**20


def sample_records() -> Iterator[Record]:
    today = now()
    for site, root, packages in ENVIRONMENTS:
        for package in packages:
            yield from _package_records(site, root, package, today)
    for number, (site, path, mime, size) in enumerate(_MADE_UP):
        record = _record_at(site, path, today)
        record.mime, record.size = mime, size
        record.modified = _FIRST_MODIFIED - number * 271_333
        # These are the newest, in mixed order, so that the first page is not all library files.
        record.first_seen = today - 600 * (1 + number * 7 % len(_MADE_UP))
        record.is_unlisted = path == "uploads/customers.csv"
        if path == _REFUSED:
            record.refusal = Refusal.LISTED
        elif size <= _MAX_HASHED_BYTES:
            record.hashes = made_up_hashes(record.url.name + str(size).encode())
        yield record
        if record.url.name == b".env":
            yield replace(
                record,
                hashes=made_up_hashes(b"before " + record.url.path),
                size=size - 40,
                modified=record.modified - 60 * DAY_SECONDS,
                first_seen=today - site.days_known * DAY_SECONDS,
                last_seen=today - DAY_SECONDS,
                status=Status.REPLACED,
            )
    gone = _record_at(SHOP, "backup/db-2025-01-01.sql", today - 5 * DAY_SECONDS)
    yield replace(gone, hashes=made_up_hashes(b"gone"), size=41_000_312, status=Status.GONE)


def _record_at(site: SampleHost, path: str, today: int) -> Record:
    return Record(
        url=parse_url(site.url).child(path.encode()),
        facts=site.facts,
        first_seen=today - site.days_known * DAY_SECONDS,
        last_seen=today,
        is_sample=True,
    )


def made_up_hashes(seed: bytes) -> Hashes:
    text = b"File Search Engine sample: " + seed
    return Hashes(*(hashlib.new(k, text, usedforsecurity=False).digest() for k in Hashes._fields))


def _package_records(site: SampleHost, root: str, package: str, today: int) -> Iterator[Record]:
    for listed in metadata.files(package) or []:
        path = Path(listed.locate())
        if ".." in listed.parts or listed.suffix == ".pyc" or not path.is_file():
            continue
        record = _record_at(site, root + listed.as_posix(), today)
        fingerprinter = Fingerprinter()
        fingerprinter.update(path.read_bytes())
        if (site, listed.as_posix()) == _ALTERED:
            fingerprinter.update(b"# One line that the package does not ship.\n")
        record.hashes, record.size, record.mime = fingerprinter.result(record.url.name)
        record.modified = _FIRST_MODIFIED - site.days_known * DAY_SECONDS
        record.is_measured = True
        yield record
