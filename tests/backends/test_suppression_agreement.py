"""Searches, querysets and the check on a single URL all hide the same files."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.backends.suppression import exclude_suppressed
from search.models import Observation, Suppression
from search.models.suppression import Suppressed, parse_target
from search.values.urls import parse_url
from tests.support.index import found, store

pytestmark = [pytest.mark.django_db, pytest.mark.searches]

HOSTS = ["example.org", "a.example.org", "aexample.org"]
ORIGINS = ["http://{}", "https://{}", "https://{}:80", "https://{}:8443"]
FILES = ["/a", "/a/b", "/a/b/c", "/ab/c", "/A/b", "/a?x", "/a/?x", "/%25_/e%CC%81", "/%E9/b"]
FOLDERS = ["/", "/a/", "/a/b/", "/%25_/", "/%25_/%C3%A9", "/%E9/"]


def urls(paths):
    return [origin.format(host) + path for origin, host, path in product(ORIGINS, HOSTS, paths)]


def test_random_suppressions_hide_the_same_everywhere():
    store(*urls(FILES))
    everything, sizes = {row["url"] for row in found()}, set()

    @settings(max_examples=60)
    @given(st.lists(st.sampled_from(HOSTS + urls(FILES + FOLDERS)), min_size=1, max_size=5))
    def check(targets):
        Suppression.objects.all().delete()
        Suppression.objects.bulk_create(map(parse_target, targets), ignore_conflicts=True)
        suppressed = Suppressed.load()
        visible = {url for url in everything if not suppressed.hides(parse_url(url))}
        assert {row["url"] for row in found()} == visible
        rows = Observation.objects.select_related("host", "directory", "name")
        assert {str(row.url) for row in exclude_suppressed(rows, "id")} == visible
        sizes.add(len(visible))

    check()
    assert len(sizes) > 10, "the suppressions should range from narrow to wide"
