from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError

from search.accounts.forms import TokenForm
from search.accounts.tokens import make_token, revoke_token
from search.management import base
from search.models import Token
from search.output import aligned
from search.values.text import counted, quoted, storable
from search.web.forms import first_error


class Command(base.Command):
    help = "Manage API tokens. A token acts as its user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Print a new token.", allow_abbrev=False)
        create.add_argument("user", metavar="USER", help="The user name of an account.")
        create.add_argument("--name", required=True, help="What the token is for.")
        create.add_argument(
            "--scope",
            choices=Token.Scope.values,
            default=Token.Scope.READ.value,
            help="read searches, full does all that the user may in the API, and metrics reads "
            "only /metrics. Default: read.",
        )
        create.add_argument(
            "--replace", action="store_true", help="Revoke the user's other tokens of this name."
        )
        listing = actions.add_parser("list", help="Print the tokens, without their secrets.")
        listing.add_argument("user", nargs="?", metavar="USER", help="Default: every user.")
        revoke = actions.add_parser("revoke", help="Revoke a token.")
        revoke.add_argument("id", metavar="ID", type=base.number_between(1), help="From list.")

    def handle(self, **given: Any) -> None:
        match given["action"]:
            case "create":
                self._create(_find_user(given["user"]), given)
            case "list":
                self._list(None if given["user"] is None else _find_user(given["user"]))
            case "revoke":
                self._revoke(given["id"])

    def _create(self, user: User, given: dict[str, Any]) -> None:
        form = TokenForm(given)
        if not form.is_valid():
            raise base.usage_error(f"--{first_error(form)}")
        if not user.is_active:
            raise CommandError(
                f"The account {quoted(user)} is deactivated, so no token would work."
            )
        self.stdout.write(
            make_token(user, **form.cleaned_data, who=base.operator(), replaces=given["replace"])
        )

    def _list(self, user: User | None) -> None:
        tokens = (user.tokens if user else Token.objects).select_related("user").order_by("id")
        rows = [(t.pk, t.user, t.scope, t.created.date(), t.last_used, t.name) for t in tokens]
        for line in aligned(["ID", "USER", "SCOPE", "MADE", "LAST USED", "NAME"], rows):
            self.stdout.write(line, ending="")
        self.log(f"{counted(len(rows), 'token')}.")

    def _revoke(self, token_id: int) -> None:
        if (token := Token.objects.filter(id=token_id).first()) is None:
            raise CommandError(f"There is no token {token_id}. See `filesearch tokens list`.")
        revoke_token(token, base.operator())
        self.stdout.write(f"{token}: revoked")


def _find_user(name: str) -> User:
    if user := User.objects.filter(username=storable(name)).first():
        return user
    raise base.usage_error(
        f"There is no user {quoted(name)}. Add one in the admin, or with createsuperuser."
    )
