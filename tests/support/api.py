"""Writing through the API as a script does, and reading the audit log."""

import json

from django.contrib.auth.models import Group, User
from django.test import Client

from search.accounts.tokens import make_token
from search.models import AuditLogEntry


class Script:
    """Sends JSON with a token of a new member of a group."""

    def __init__(self, group, scope="full"):
        self.user = User.objects.create_user(f"{group}-{scope}", password="password")
        self.user.groups.add(Group.objects.get(name=group))
        self.use(make_token(self.user, "script", scope))

    def use(self, token):
        self._client = Client(True, headers={"Authorization": f"Bearer {token}"})

    def __call__(self, method, route, body=None, status=200):
        data = "" if body is None else json.dumps(body)
        answer = self._client.generic(method, f"/api/v1/{route}", data, "application/json")
        assert answer.status_code == status, answer.content
        return answer.json() if answer.content else None


def audited(kind):
    """The action and the changes of each entry about one kind of thing, oldest first."""
    entries = AuditLogEntry.objects.filter(subject__startswith=kind).order_by("id")
    return [(entry.action, entry.changes) for entry in entries]
