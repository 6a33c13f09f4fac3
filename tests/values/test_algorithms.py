"""A comment heads the hashes below it, or only mentions an algorithm."""

import pytest

from search.values.algorithms import algorithms_in_heading

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "=== {} ===",
        "Hash: {}",
        "algorithm = {}",
        "{} checksums for release 1.2",
        "Example 22.04 {} sums",
        "The following are {} hashes:",
        "The {} sums are below",
        "These checksums were generated with {} on 2024-03-05",
        "Checksums ({})",
        "{} (not MD5)",
        "{} hash of file a.bin:",
        "{} of each file",
        "Release 1.2 - {}",
        "{} digests. MD5 is no longer published.",
        "We now publish {} sums instead of MD5 sums",
    ],
)
@pytest.mark.parametrize("name", ["BLAKE3", "sha256", "SHA3-256"])
def test_heading_gives_its_algorithm(form, name):
    assert algorithms_in_heading(f"# {form.format(name)}") == [name]


@pytest.mark.parametrize(
    "comment",
    [
        "See SHA512SUMS for more",
        "MD5 is no longer published",
        "Previously these were BLAKE3 sums",
        "Tiger release 10.4",
        "Tiger 10.4",
        "Packaged by Blake",
        "MD5 is broken",
        "SHA512 sums are on the website",
        "For BLAKE3, ask the maintainer",
        "Do not use MD5 checksums",
        "Signed with RSA and SHA512",
        "This release fixes a bug in the SHA3 code",
        "TODO: add BLAKE3 sums",
    ],
)
def test_mention_is_no_heading(comment):
    assert algorithms_in_heading(f"# {comment}") == []
