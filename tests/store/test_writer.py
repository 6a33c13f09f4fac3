import itertools
import threading
from unittest.mock import Mock, call

import pytest
from django.db import connections, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from search.models import Directory, File, Host, Job, Name, Observation
from search.store import names, outbox, writer
from search.store.writer import Counts, Writer
from tests.support.index import day, found, hashes, record, store

pytestmark = pytest.mark.django_db

A, B = hashes("A"), hashes("B")
LETTERS = {A["sha256"]: "A", B["sha256"]: "B", None: "?"}


def seen(number, content=(), **values):
    return {"url": "/a", "last_seen": day(number), **dict(content), **values}


def history():
    return [
        (LETTERS[r["sha256"]], r["status"], int(r["first_seen"][8:10]), int(r["last_seen"][8:10]))
        for r in found()
    ]


@pytest.fixture(params=[1, 2000], ids=["apart", "together"])
def any_batch_size(request, monkeypatch):
    monkeypatch.setattr(writer, "BATCH_SIZE", request.param)


@pytest.mark.usefixtures("any_batch_size")
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([seen(1, A), seen(3, A)], [("A", "present", 1, 3)]),
        ([seen(3, A), seen(1, A)], [("A", "present", 1, 3)]),
        ([seen(1, A), seen(2, B)], [("A", "replaced", 1, 1), ("B", "present", 2, 2)]),
        ([seen(1, A), seen(1, B)], [("A", "replaced", 1, 1), ("B", "present", 1, 1)]),
        (
            [seen(1, A), seen(2, B), seen(3, A)],
            [("A", "replaced", 1, 1), ("B", "replaced", 2, 2), ("A", "present", 3, 3)],
        ),
        (
            [seen(1, A), seen(1, B), seen(1, A)],
            [("A", "replaced", 1, 1), ("B", "replaced", 1, 1), ("A", "present", 1, 1)],
        ),
        (
            [seen(5, B), seen(1, A), seen(1, A), seen(2, A)],
            [("A", "replaced", 1, 2), ("B", "present", 5, 5)],
        ),
        (
            [seen(2, A), seen(2, B), seen(1, A)],
            [("A", "replaced", 1, 2), ("B", "present", 2, 2)],
        ),
        (
            [seen(1, A), seen(1, status="replaced")],
            [("A", "present", 1, 1), ("?", "replaced", 1, 1)],
        ),
        ([seen(1, A), seen(2, status="gone")], [("A", "gone", 1, 2)]),
        ([seen(1, A), seen(2, status="gone"), seen(3, A)], [("A", "present", 1, 3)]),
        ([seen(2, A, status="gone"), seen(1, A)], [("A", "gone", 1, 2)]),
        (
            [seen(1, A, status="gone"), seen(2, B)],
            [("A", "replaced", 1, 1), ("B", "present", 2, 2)],
        ),
        ([seen(1, A), seen(2)], [("A", "present", 1, 2)]),
        ([seen(2), seen(1, A)], [("A", "present", 1, 2)]),
        (
            [seen(1, A, size=5), seen(2, size=6)],
            [("A", "replaced", 1, 1), ("?", "present", 2, 2)],
        ),
        ([seen(1, A, size=5), seen(2, size=9, size_is_exact=False)], [("A", "present", 1, 2)]),
        (
            [seen(1, A), seen(2, md5=B["md5"])],
            [("A", "replaced", 1, 1), ("?", "present", 2, 2)],
        ),
        ([seen(1, A), seen(2, A, first_seen=day(1), status="replaced")], [("A", "replaced", 1, 2)]),
    ],
)
def test_history_of_a_url(rows, expected):
    store(*rows)
    assert history() == expected
    assert store(*rows) == Counts(unchanged=len(rows))
    assert history() == expected


@pytest.mark.usefixtures("any_batch_size")
def test_undated_source_with_two_contents_for_a_url_can_be_imported_again():
    rows = [{"url": "/a", "size": 1}, {"url": "/a", **A}, {"url": "/b"}, {"url": "/a", **B}]
    store(*rows, first_seen=100, last_seen=100)
    assert store(*rows, first_seen=200, last_seen=200) == Counts(unchanged=4)
    assert [(r["sha256"], r["size"], r["status"]) for r in found("status:any filename:a")] == [
        (A["sha256"], 1, "replaced"),
        (B["sha256"], None, "present"),
    ]


def test_undated_content_that_really_comes_back_is_a_third_row():
    for content in (A, B, A):
        store({"url": "/a", **content})
    assert [(letter, status) for letter, status, *_ in history()] == [
        ("A", "replaced"),
        ("B", "replaced"),
        ("A", "present"),
    ]


@pytest.mark.parametrize("days", [(1, 2, 3), (1, 1, 1)])
def test_exported_history_imports_the_same_in_either_order(days):
    store(*(seen(number, content) for number, content in zip(days, (A, B, A), strict=True)))
    exported, expected = found(), sorted(history())
    for rows in (exported, exported[::-1]):
        Observation.objects.all().delete()
        store(*rows)
        assert sorted(history()) == expected


def test_counts_tell_new_from_changed_and_unchanged():
    assert store("/a", "/b", "/b", {"url": "/c", **A}) == Counts(new=3, unchanged=1)
    again = store("/a", {"url": "/b", "size": 1}, {"url": "/c", **B}, "/d")
    assert again == Counts(new=1, changed=2, unchanged=1)


def test_record_with_fewer_values_erases_nothing():
    full = seen(1, A, size=5, mime="text/plain", modified=day(1), ip="192.0.2.1", country_code="NL")
    store(full)
    [before] = found()
    store(seen(2, size=1024, size_is_exact=False, modified=day(9), modified_is_exact=False))
    assert found() == [before | {"last_seen": day(2)}]


def test_older_record_fills_blanks_and_overwrites_nothing():
    store(seen(5, mime="text/plain", size=1024, size_is_exact=False))
    store(seen(1, mime="text/html", size=1000, modified=day(1)))
    [row] = found()
    assert (row["mime"], row["size"], row["size_is_exact"]) == ("text/plain", 1000, True)
    assert row["modified"] == day(1)


def test_detected_media_type_beats_a_newer_declared_one():
    store(seen(1, mime="text/plain"))
    store(seen(1, A, mime="text/x-python"), is_measured=True)
    store(seen(2, mime="application/octet-stream"))
    assert found()[0]["mime"] == "text/x-python"


def test_scheme_port_bytes_and_query_each_make_another_url():
    urls = [
        "http://example.org/caf%E9",
        "http://example.org/caf%E8",
        "https://example.org/caf%E9",
        "https://example.org:80/caf%E9",
        "http://example.org/caf%E9?v=2",
        "http://example.org/caf%C3%A9",
        "http://example.org/cafe%CC%81",
        "http://example.org/a%00b/" + "c" * 8000,
    ]
    store(*urls, "HTTP://user:secret@Example.org:80/caf%e9#top")
    assert [row["url"] for row in found()] == urls


def test_names_and_directories_are_stored_once():
    store("/x/a", "/y/a", "/x/b", "https://other.example/x/a")
    store("/y/b")
    assert (Name.objects.count(), Directory.objects.count(), Host.objects.count()) == (2, 2, 2)


def test_names_with_the_same_lookup_key_stay_apart(monkeypatch):
    monkeypatch.setattr(names, "lookup_key", lambda raw: 7)
    store("/a")
    store("/b", "/a")
    assert [row["filename"] for row in found()] == ["a", "b"]


@pytest.mark.usefixtures("any_batch_size")
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_record_that_joins_two_subsets_merges_their_files(order):
    rows = [
        {"url": "/one", "sha256": A["sha256"]},
        {"url": "/two", "md5": A["md5"]},
        {"url": "/three", **A},
    ]
    store(*(rows[index] for index in order))
    assert File.objects.count() == 1
    assert len(found(f"sha1:{A['sha1']}")) == 3


def test_hashes_from_two_sources_for_one_url_are_both_kept():
    store({"url": "/a", "sha256": A["sha256"]})
    assert store({"url": "/a", "sha1": A["sha1"]}) == Counts(changed=1)
    assert [(row["sha256"], row["sha1"]) for row in found()] == [(A["sha256"], A["sha1"])]
    assert found(f"sha1:{A['sha1']}") == found(f"sha256:{A['sha256']}") == found("sha1:*")
    assert found(f"-sha1:{A['sha1']}") == found("md5:*") == []


def test_hashes_that_only_share_a_url_do_not_affect_other_urls():
    store(*(seen(1, md5=A["md5"], url=url) for url in ("/latest.zip", "/v1.zip")))
    store(seen(9, sha256=B["sha256"], url="/latest.zip"))
    assert [row["filename"] for row in found(f"hash:{B['sha256']}")] == ["latest.zip"]


def test_newer_export_updates_a_copy_whichever_row_comes_first():
    export = [seen(1, A, status="replaced"), seen(2, B)]
    for rows in (export, export[::-1]):
        Observation.objects.all().delete()
        store(seen(1, A))
        store(*rows)
        assert history() == [("A", "replaced", 1, 1), ("B", "present", 2, 2)]


@pytest.mark.usefixtures("any_batch_size")
@pytest.mark.parametrize("weak", ["sha1", "md5"])
def test_colliding_contents_stay_apart_and_their_shared_hash_joins_neither(weak):
    rows = [
        {"url": "/a", "sha256": A["sha256"], weak: A[weak]},
        {"url": "/b", "sha256": B["sha256"], weak: A[weak]},
        {"url": "/either", weak: A[weak]},
        {"url": "/either-too", weak: A[weak]},
    ]
    for _ in range(2):
        store(*rows)
        assert [r["sha256"] for r in found(f"{weak}:{A[weak]}")] == [*LETTERS, None]
        assert File.objects.count() == 3


def test_contradicting_weak_hash_is_reported_and_only_a_measurement_corrects_it():
    store({"url": "/a", **A, "md5": B["md5"]})
    warnings = []
    careful = Writer(warnings.append)
    careful.write([record({"url": "/b", **A})])
    assert warnings == ["a row: the index has another SHA1 or MD5 for this SHA256, and keeps it"]
    assert {row["md5"] for row in found()} == {B["md5"]}
    store({"url": "/c", **A}, is_measured=True)
    assert {row["md5"] for row in found()} == {A["md5"]}


def test_changes_wait_for_each_subscriber_until_acknowledged(monkeypatch):
    first, second = Mock(), Mock(side_effect=[KeyboardInterrupt, None])
    monkeypatch.setitem(outbox.SUBSCRIBERS, "first", first)
    monkeypatch.setitem(outbox.SUBSCRIBERS, "second", second)
    with pytest.raises(KeyboardInterrupt):
        store(seen(1, A))
    store(seen(1, A))
    assert first.call_args_list == [call({Observation.objects.get().host_id})]
    assert second.call_args_list == first.call_args_list * 2
    assert not Job.objects.exists()


_sightings = st.builds(
    lambda name, number, content, kinds, status: {
        "url": f"/{name}",
        "last_seen": day(number),
        "status": status,
        **hashes(content, "sha256", *kinds),
    },
    st.sampled_from("xy"),
    st.integers(1, 3),
    st.sampled_from("AB"),
    st.sets(st.sampled_from(["sha1", "md5"])),
    st.sampled_from(["present", "gone"]),
)


@settings(max_examples=100)
@given(st.lists(_sightings, min_size=1, max_size=7))
def test_newest_record_is_current_and_a_second_import_changes_nothing(rows):
    with transaction.atomic():
        store(*rows)
        before = found()
        newest = {row["url"][1:]: row for row in sorted(rows, key=lambda row: row["last_seen"])}
        assert sorted(
            (r["filename"], r["sha256"], r["status"]) for r in before if r["status"] != "replaced"
        ) == sorted((name, r["sha256"], r["status"]) for name, r in newest.items())
        assert store(*rows) == Counts(unchanged=len(rows))
        assert found() == before
        transaction.set_rollback(True)


@pytest.mark.django_db(transaction=True)
def test_concurrent_writers_create_no_duplicates(monkeypatch):
    monkeypatch.setattr(writer, "BATCH_SIZE", 20)
    rows = [{"url": f"/d{n % 7}/f{n}", **hashes(str(n % 50))} for n in range(200)]
    counts = []

    def write(order):
        counts.append(store(*order))
        connections.close_all()

    threads = [threading.Thread(target=write, args=(o,)) for o in (rows, rows[::-1], rows)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [count.total for count in counts] == [200] * 3
    assert sum(count.new for count in counts) == Observation.objects.count() == 200
    assert (File.objects.count(), Name.objects.count(), Directory.objects.count()) == (50, 200, 7)
