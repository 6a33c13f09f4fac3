import pytest

from tests.support.components import serve_estate


@pytest.fixture
def estate(rules, tmp_path):
    serve_estate(tmp_path)
