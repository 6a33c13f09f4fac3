"""The estate that the quality benchmark measures against."""

import pytest

from benchmarks.estate import build

pytestmark = [pytest.mark.once, pytest.mark.slow]


def test_a_seed_always_gives_the_same_labelled_files(tmp_path):
    root = tmp_path / "first"
    planted = build(root, 7)
    written = [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]

    assert planted == build(tmp_path / "second", 7)
    assert [file.path for file in planted] == sorted(written)
    assert sum(file.is_problem for file in planted) >= 140
    assert sum(not file.is_problem for file in planted) >= 140
