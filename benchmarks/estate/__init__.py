"""The web roots of five made-up organisations, with real problems and harmless look-alikes.

The estate is model-labelled, and was written without sight of the rules that it measures. A problem
is a file that a security team would want raised as high or critical. A look-alike is one that it
would not. Cases on which analysts would disagree are left out.

Every secret and person is made up from the seed. Where a format holds ciphertext or a slow hash,
random bytes of the right length stand in for it.
"""

from pathlib import Path

from benchmarks.estate import archives, databases, media, stores, tables, textfiles
from benchmarks.estate.planting import Estate, Planted

__all__ = ["Planted", "build"]


def build(folder: Path, seed: int) -> list[Planted]:
    """Write one web root for each organisation under the folder, and label every file."""
    estate = Estate(folder, seed)
    for subject in (textfiles, databases, stores, tables, media, archives):
        subject.plant(estate)
    return sorted(estate.planted, key=lambda planted: planted.path)
