"""A seeded corpus of observations. A smaller one is the start of every larger one.

Paths are those of Debian's packages. A host holds whole packages under a few roots, and some files
of its own. Popular packages are on many hosts, in one of three versions, and so share contents.
"""

import hashlib
import itertools
import os
import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from search.values.fingerprint import BINARY
from search.values.times import DAY_SECONDS, format_iso

Row = dict[str, Any]
_iso = lru_cache(16)(format_iso)

LARGEST_HOST = "mirror.giant.example"
LARGEST_HOST_FILES = 500_000
_LARGEST_HOST_AFTER_ROWS = 1_200_000
START = 1_735_689_600
"""2025-01-01. Hosts are first crawled one after another from then."""

WORDS = (
    *("acme", "alpine", "atlas", "beacon", "cedar", "cobalt", "delta", "ember", "fjord", "harbor"),
    *(
        "indigo",
        "juniper",
        "kestrel",
        "lumen",
        "maple",
        "nimbus",
        "onyx",
        "quartz",
        "raven",
        "umber",
    ),
)
COUNTRIES = (
    *("US", "DE", "CN", "FR", "NL", "GB", "RU", "JP", "CA", "IN", "BR", "SG", "KR", "PL", "IT"),
    *("ES", "SE", "AU", "ID", "TR", "VN", "CZ", "FI", "CH", "UA", "RO", "AR", "ZA", "NO", "IS"),
)
SECRET_NAMES = (
    *("id_rsa", "id_ed25519", ".env", ".htpasswd", ".bash_history", "wp-config.php.bak", ".netrc"),
    *("credentials.json", "secrets.yml", "terraform.tfstate", "vault.kdbx", ".pgpass", ".npmrc"),
)
OWN_FOLDERS = ("backup", "backups", "old", "archive", "uploads", "private", "staging", "exports")
_ROOTS = ("", "", "", "app", "srv", "mirror", "pub", "www", *OWN_FOLDERS)
_SUBDOMAINS = ("www", "files", "dl", "static", "dev", "cdn", "repo", "data")
PORTS = (8080, 8000, 8443, 8888, 81, 3000, 5000, 8081, 9000, 9090, 8008, 4443)
MEDIA_TYPES = {
    ".html": "text/html",
    ".png": "image/png",
    ".gz": "application/gzip",
    ".h": "text/x-c",
    ".py": "text/x-python",
    ".svg": "image/svg+xml",
    ".js": "text/javascript",
    ".json": "application/json",
    ".xml": "application/xml",
    ".txt": "text/plain",
    ".so": "application/x-sharedlib",
    ".jpg": "image/jpeg",
    ".pdf": "application/pdf",
    ".css": "text/css",
    ".php": "text/x-php",
    ".rb": "text/x-ruby",
    ".pm": "text/x-perl",
    ".go": "text/x-go",
    ".sql": "application/sql",
    ".zip": "application/zip",
    ".ogg": "audio/ogg",
    ".wav": "audio/wav",
    ".ttf": "font/ttf",
    ".gif": "image/gif",
    ".jar": "application/java-archive",
    ".md": "text/markdown",
    ".yml": "application/yaml",
    ".csv": "text/csv",
    ".sh": "text/x-shellscript",
    ".tex": "text/x-tex",
}


def debian_packages() -> list[tuple[str, str]]:
    """Return each Debian package's name with its paths, one path to a line."""
    ask = ["apt-get", "indextargets", "--format", "$(FILENAME)", "Created-By: Contents-deb"]
    lists = subprocess.run(ask, capture_output=True, text=True, check=True).stdout.split()
    if not lists:
        raise SystemExit("Debian's lists of paths are missing. Run `apt-file update` first.")
    paths: defaultdict[str, bytearray] = defaultdict(bytearray)
    unpack = ["/usr/lib/apt/apt-helper", "cat-file", *sorted(lists)]
    with subprocess.Popen(unpack, stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            path, owner = line.rsplit(None, 1)
            paths[owner.decode()] += path + b"\n"
    return [
        (name, "\n".join(dict.fromkeys(paths.pop(name).decode(errors="ignore").split("\n")[:-1])))
        for name in sorted(paths)
    ]


def observations(seed: int, packages: list[tuple[str, str]]) -> Iterator[Row]:
    """Yield an endless stream of records, each with a different URL."""
    rng = random.Random(seed)
    packages = rng.sample(packages, len(packages))
    rows = 0
    for number in itertools.count():
        name = f"{rng.choice(_SUBDOMAINS)}{number}.{rng.choice(WORDS)}{number // 3}.example"
        size = min(int(rng.lognormvariate(4.9, 1.9)) + 3, 100_000)
        if rows <= _LARGEST_HOST_AFTER_ROWS < rows + size:
            name, size = LARGEST_HOST, LARGEST_HOST_FILES
        yield from itertools.islice(_host(rng, packages, number, name), size)
        rows += size


def _host(
    rng: random.Random, packages: list[tuple[str, str]], number: int, name: str
) -> Iterator[Row]:
    network = _skewed(rng, 900)
    facts = {
        "ip": f"198.{18 + network // 450}.{network % 450 // 2}.{rng.randrange(1, 255)}"
        if rng.random() < 0.9
        else f"2001:db8:{network + 1:x}::{rng.randrange(1, 9999):x}",
        "country_code": COUNTRIES[_skewed(rng, len(COUNTRIES))],
        "asn": 64512 + network,
        "organization": f"{WORDS[network % 20]} {WORDS[network // 20 % 20]} hosting".title(),
    }
    port = f":{rng.choice(PORTS)}" if rng.random() < 0.08 else ""
    origin = f"{'https' if rng.random() < 0.7 else 'http'}://{name}{port}"
    crawled = START + number * 1800 + rng.randrange(30 * DAY_SECONDS)
    rescanned = crawled + rng.randrange(60 * DAY_SECONDS)
    is_hashed = rng.random() < 0.95 or name == LARGEST_HOST
    seen: set[str] = set()
    for path, content, modified in _files(rng, packages, name):
        if path in seen:
            continue
        seen.add(path)
        roll, delay = rng.random(), len(seen) // 300
        digests = {
            kind: hashlib.new(kind, content).hexdigest() for kind in ("sha256", "sha1", "md5")
        }
        exponent = (
            sum(bytes.fromhex(digests["md5"][:8])) / 41 + int(digests["md5"][8:12], 16) / 2**16
        )
        yield {
            "url": origin + quote(path),
            **facts,
            **(digests if is_hashed else {}),
            "mime": MEDIA_TYPES.get(os.path.splitext(path)[1], BINARY),
            "size": int(2**exponent) if content else 0,
            "modified": None if 0.5 < roll < 0.52 else _iso(modified),
            "first_seen": _iso((rescanned if roll > 0.97 else crawled) + delay),
            "last_seen": _iso(rescanned + delay),
            "status": "gone" if roll < 0.015 else "replaced" if roll < 0.02 else "present",
        }


def _files(
    rng: random.Random, packages: list[tuple[str, str]], host: str
) -> Iterator[tuple[str, bytes, int]]:
    """Yield the path, content and modification time of endless files for one host."""
    roots = [f"/{root}/".replace("//", "/") for root in rng.sample(_ROOTS, 2)]
    while True:
        if rng.random() < 0.25:
            folder = f"/{rng.choice(OWN_FOLDERS)}/{rng.choice(WORDS)}/"
            for _ in range(rng.randint(1, 6)):
                path = folder + _own_name(rng)
                yield path, (host + path).encode(), START - rng.randrange(900 * DAY_SECONDS)
        index = _skewed(rng, 2000) if rng.random() < 0.75 else rng.randrange(len(packages))
        package, paths = packages[index % len(packages)]
        version, root = _skewed(rng, 3), rng.choice(roots)
        built = START - (index * 7919 + version * 104729) % 3000 * DAY_SECONDS - index
        for count, path in enumerate(paths.split("\n")):
            is_empty = path.endswith("/__init__.py") or (count + index) % 300 == 0
            content = b"" if is_empty else f"{package} {version} {path}".encode()
            yield root + path, content, built + count // 50


def _own_name(rng: random.Random) -> str:
    word, day = rng.choice(WORDS), format_iso(START - rng.randrange(10**8))[:10]
    return rng.choice(
        [
            rng.choice(SECRET_NAMES),
            f"dump-{rng.randrange(10**5)}.sql",
            f"{word}_{day}.{rng.choice(['sql.gz', 'tar.gz', 'zip', 'bak', 'log', 'xlsx'])}",
            f"IMG_{rng.randrange(10**4):04}.jpg",
            f"Invoice {day} {word.title()}.pdf",
        ]
    )


def _skewed(rng: random.Random, count: int) -> int:
    """Return a random number below `count`, with Zipf's distribution."""
    return int((count + 1) ** rng.random()) - 1
