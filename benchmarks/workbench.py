"""Time the slowest pages of the site, and a lookup of many hashes."""

import hashlib
import random
from pathlib import Path
from statistics import median

from benchmarks.corpus import LARGEST_HOST, Row
from benchmarks.product import Product, fetch

PLAIN_PAGE = "a plain search page"
PLAIN_PATH = "/?q=filename:changelog"
LOOKUP_HASHES = 100_000

_ROUNDS = 11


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
    times: dict[str, list[float]] = {name: [] for name in pages}
    with product.site() as site:
        # The pages take turns, so that a slow moment on the machine falls on all of them.
        for _ in range(_ROUNDS):
            for name, path in pages.items():
                milliseconds, status = fetch(site + path)
                if status != 200:
                    raise SystemExit(f"{product.name}: {path} answered {status}")
                times[name].append(milliseconds)
    return {name: median(each) for name, each in times.items()}


def time_lookup(product: Product, sample: list[Row], file: Path) -> float:
    """Return the seconds for one `lookup` of all three kinds of hash, half of which are known."""
    rng = random.Random(0)
    known = [row[kind] for row in sample for kind in ("sha256", "sha1", "md5") if kind in row]
    hashes = rng.choices(known, k=LOOKUP_HASHES // 2)
    hashes += [rng.randbytes(len(digest) // 2).hex() for digest in hashes]
    rng.shuffle(hashes)
    file.write_text("\n".join(hashes))
    measured = product.run("lookup", str(file), "--format=csv")
    if measured.output.count(",hit,") != LOOKUP_HASHES // 2:
        raise SystemExit(f"{product.name} did not find every hash that it has")
    return measured.seconds
