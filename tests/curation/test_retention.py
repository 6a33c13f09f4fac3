import pytest

from search.alerts.evaluation import evaluate, newest_classified_id
from search.models import (
    AlertDigest,
    AuditLogEntry,
    Delivery,
    Directory,
    File,
    Host,
    Name,
    Observation,
    SavedSearch,
    Scan,
    ScanChange,
    Target,
)
from search.monitoring.targets import save_target
from search.store.editing import correct_host
from tests.support.index import BASE, day, found, hashes, run, store

pytestmark = pytest.mark.django_db


def test_old_history_goes_with_what_only_it_used(settings):
    old = {"last_seen": day(1)}
    store(
        {"url": "/kept", **old, **hashes("a")},
        {"url": "/kept", "last_seen": day(2), **hashes("b")},
        {"url": "/lately", "status": "gone"},
        {"url": "https://old.example/old/old", "status": "gone", **old},
        {"url": "https://corrected.example/old/old", "status": "gone", **old},
    )
    correct_host(Host.objects.get(name="corrected.example").pk, {"country_code": "JP"})
    Name.objects.create(key=1, text="stray", folded="stray")
    run("worker", "--once")
    assert (len(found()), run("prune").status) == (5, 2)
    settings.RETENTION_DAYS = 30
    run("worker", "--once")
    assert [(row["filename"], row["status"]) for row in found()] == [
        ("kept", "present"),
        ("lately", "gone"),
    ]
    assert [model.objects.count() for model in (Name, Directory, File, Host)] == [2, 1, 1, 2]
    assert (AuditLogEntry.objects.get().who, run("prune").out) == (
        "the worker",
        "Deleted: nothing\n",
    )


def test_latest_scans_and_waiting_digests_stay_and_nothing_is_news_again(admin_user):
    scans = [Scan.objects.create(url=BASE, started=1, updated=1, outcome="complete") for _ in "ab"]
    save_target(Target(url=BASE, authorised_until="2000-01-01", last_scan=scans[0]))
    store({"url": "/went-today", "status": "gone", "last_seen": day(1)})
    scans[0].differences.create(kind=ScanChange.Kind.GONE, observation=Observation.objects.get())
    SavedSearch.objects.create(user=admin_user, email="a@example.org")
    for name in ("/a", "/b"):
        store(name)
        evaluate(SavedSearch.objects.get(), newest_classified_id())
    Delivery.objects.filter(digest=AlertDigest.objects.earliest("id")).update(state="sent")
    AlertDigest.objects.update(created=1)
    assert run("prune", "--days", 30).out == "Deleted: 1 scans, 1 digests\n"
    evaluate(SavedSearch.objects.get(), newest_classified_id())
    assert (Scan.objects.get(), AlertDigest.objects.get()) == (
        scans[0],
        Delivery.objects.get().digest,
    )
