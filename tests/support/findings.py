"""Reading findings and deciding on them, through the API."""

from django.test import Client

from search.models import Finding

TRACKED = "/api/v1/findings/tracked"


def tracked(**filters):
    answer = Client().get(TRACKED, {"state": "any", "sort": "opened", "limit": 1000, **filters})
    assert answer.status_code == 200, answer.json()
    return answer.json()["results"]


def states(**filters):
    """Each finding's file name and state, oldest first."""
    return [f"{row['url'].rpartition('/')[2]} {row['state']}" for row in tracked(**filters)]


def events(finding_id=None):
    finding_id = finding_id or Finding.objects.get().pk
    return Client().get(f"{TRACKED}/{finding_id}").json()["events"]


def kinds(finding_id=None):
    return [event["kind"] for event in events(finding_id)]


def decide(client, action, ids=None, status=200, **given):
    chosen = {"filter": {"state": "any"}} if ids is None else {"ids": ids}
    body = {"action": action, **chosen, **given}
    answer = client.post("/api/v1/findings/decisions", body, "application/json")
    assert answer.status_code == status, answer.content
    return {key: value for key, value in answer.json().items() if value}
