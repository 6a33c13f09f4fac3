"""Time the slowest pages of the site, and a lookup of many hashes."""

import hashlib
import random
from pathlib import Path
from statistics import median

from benchmarks.corpus import LARGEST_HOST, Row
from benchmarks.product import Product, fetch
from benchmarks.query_types import QUERY_TYPES, Case

PLAIN_PAGE = "a plain search page"
PLAIN_PATH = "/?q=filename:changelog"
LOOKUP_HASHES = 100_000

_ROUNDS = 7
_SINGLE_SEARCHES = 1000


def time_pages(product: Product, sample: list[Row], rows: int) -> dict[str, float]:
    """Return each page's median milliseconds until the last byte, facets included."""
    host = LARGEST_HOST if rows >= 2_000_000 else sample[0]["host"]
    pages = {
        PLAIN_PAGE: PLAIN_PATH,
        "the front page": "/",
        "a search for a common extension": "/?q=extension:html",
        "a search for `severity:>=high`": "/?q=severity:%3E%3Dhigh",
        "groups by content": "/?q=extension:py&group=content",
        "groups by host": "/?q=extension:py&group=host",
        "the exposures": "/exposures",
        "the largest host": f"/host/{host}",
        "its directory tree": f"/host/{host}/files",
        "its related hosts": f"/host/{host}/related",
        "its report": f"/host/{host}/report",
        "the commonest content": f"/file/{hashlib.sha256().hexdigest()}",
    }
    times = {}
    with product.site() as site:
        for name, path in pages.items():
            milliseconds, statuses = zip(*(fetch(site + path) for _ in range(_ROUNDS)), strict=True)
            if set(statuses) != {200}:
                raise SystemExit(f"{product.name}: {path} answered {max(statuses)}")
            times[name] = median(milliseconds)
    return times


def time_lookup(product: Product, sample: list[Row], file: Path) -> tuple[float, float]:
    """Return the seconds for one `lookup`, and an estimate for searching each hash in turn.

    The three kinds of hash are mixed, and half of them are in the index.
    """
    rng = random.Random(0)
    known = [row[kind] for row in sample for kind in ("sha256", "sha1", "md5") if kind in row]
    hashes = rng.choices(known, k=LOOKUP_HASHES // 2)
    hashes += [rng.randbytes(len(digest) // 2).hex() for digest in hashes]
    rng.shuffle(hashes)
    file.write_text("\n".join(hashes))
    measured = product.run("lookup", str(file), "--format=csv")
    if measured.output.count(",hit,") != LOOKUP_HASHES // 2:
        raise SystemExit(f"{product.name} did not find every hash that it has")
    with product.searcher() as ask:
        cases = [Case(QUERY_TYPES[0], f"hash:{digest} status:any", []) for digest in hashes]
        ask(cases[-1])
        single = sum(ask(case).milliseconds for case in cases[:_SINGLE_SEARCHES]) / 1000
    return measured.seconds, single * LOOKUP_HASHES / _SINGLE_SEARCHES
