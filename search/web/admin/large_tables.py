"""What makes Django's admin fit for tables of millions of rows."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import models
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect

from search.backends.base import MAX_COUNT
from search.models import Observation
from search.query.budget import time_budget
from search.query.errors import QueryError
from search.store.audit import record
from search.store.outbox import drain_outbox, write_transaction
from search.web.admin.audited import AuditedAdmin
from search.web.admin.pages import confirmation
from search.web.tasks import queue_deletion

M = TypeVar("M", bound=models.Model)

_NAMES_LOGGED = 50


def capped_count(rows: QuerySet[Any]) -> int:
    return rows.order_by().values("pk")[:MAX_COUNT].count()


def count_in_words(rows: QuerySet[Any]) -> str:
    count = capped_count(rows)
    return f"{count:,}" + (" or more" if count == MAX_COUNT else "")


class CappedPaginator(Paginator[Any]):
    @cached_property
    def count(self) -> int:
        assert isinstance(self.object_list, QuerySet)
        return capped_count(self.object_list)

    @property
    def is_capped(self) -> bool:
        return self.count == MAX_COUNT


class BudgetedChangeList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        with time_budget(force_plan=False):
            super().get_results(request)
            len(self.result_list)


class LargeTableAdmin(AuditedAdmin[M]):
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    ordering = ["-id"]
    actions = ["delete_selected"]
    dependents: type[models.Model] = Observation
    """What else goes when a row is deleted."""
    deletion_batch_size = 5000
    """A deletion of more rows than this, dependents included, is left to a job."""

    def dependents_of(self, rows: QuerySet[M]) -> QuerySet[Any]:
        return rows

    def undeletable(self, rows: QuerySet[M]) -> dict[int, str]:
        """Map the id of each row that must stay to the reason."""
        return {}

    def remarks_on_deleting(self, rows: QuerySet[M]) -> list[str]:
        """They are shown before and after."""
        return []

    def _warn(self, request: HttpRequest, remarks: Iterable[str]) -> None:
        for remark in remarks:
            self.message_user(request, remark, messages.WARNING)

    def _may_delete_dependents(self, request: HttpRequest) -> bool:
        return request.user.has_perm(f"search.delete_{self.dependents._meta.model_name}")

    def delete_rows(self, rows: QuerySet[M]) -> int:
        raise NotImplementedError

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return BudgetedChangeList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        try:
            if "\0" in "".join(str(value) for value in request.GET.values()):
                raise QueryError("A NUL character cannot be searched for")
            return super().changelist_view(request, extra_context)
        except QueryError as error:
            if not request.GET:
                raise
            self.message_user(request, str(error), messages.ERROR)
            return HttpResponseRedirect(request.path)

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        if request.method == "POST":
            with write_transaction():
                response = super().changeform_view(request, object_id, form_url, extra_context)
            drain_outbox()
            return response
        # Django's wraps even a GET in a transaction, which on SQLite would wait for any import.
        return self._changeform_view(request, object_id, form_url, extra_context)  # type: ignore[attr-defined,no-any-return]

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        # Not in one transaction, as Django's is: a large host goes in batches.
        return self._delete_view(request, object_id, extra_context)  # type: ignore[attr-defined,no-any-return]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django's own loads and lists every related row."""
        rows = self.model._default_manager.filter(pk__in=[row.pk for row in objs])
        needs = (
            set() if self._may_delete_dependents(request) else {self.dependents._meta.verbose_name}
        )
        self._warn(request, self.remarks_on_deleting(rows))
        kept = self.undeletable(rows)
        self._warn(request, kept.values())
        return [str(row) for row in objs], self._losses(rows), needs, [*map(str, objs)] * bool(kept)

    def _losses(self, rows: QuerySet[M]) -> dict[str, str]:
        return {
            str(self.opts.verbose_name_plural): count_in_words(rows),
            str(self.dependents._meta.verbose_name_plural): count_in_words(
                self.dependents_of(rows)
            ),
        }

    def delete_model(self, request: HttpRequest, obj: M) -> None:
        rows = self.model._default_manager.filter(pk=obj.pk)
        if self._needs_job(rows):
            job = queue_deletion(rows, f"the {self.opts.verbose_name} {obj}", request.user)
            request.deletion_job = job  # type: ignore[attr-defined]
        else:
            self.delete_rows(rows)
            drain_outbox()

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: int) -> HttpResponse:
        if job := getattr(request, "deletion_job", None):
            return redirect(job)
        return super().response_delete(request, obj_display, obj_id)

    def _needs_job(self, rows: QuerySet[M]) -> bool:
        most = self.deletion_batch_size
        return any(
            chosen.order_by().values("pk")[most:].exists()
            for chosen in (rows, self.dependents_of(rows))
        )

    @admin.action(permissions=["delete"], description="Delete selected %(verbose_name_plural)s")
    def delete_selected(self, request: HttpRequest, rows: QuerySet[M]) -> HttpResponse | None:
        if not self._may_delete_dependents(request):
            raise PermissionDenied
        kept = self.undeletable(rows)
        rows = rows.exclude(pk__in=list(kept))
        self._warn(request, [*list(kept.values())[:_NAMES_LOGGED], *self.remarks_on_deleting(rows)])
        if not request.POST.get("post"):
            return confirmation(self, request, "delete_selected", self._losses(rows))
        # One entry for them all, written first: a deletion that breaks off is on record too.
        some = rows.order_by()[:_NAMES_LOGGED]
        chosen = {"filter": request.GET.urlencode(), "among them": ", ".join(map(str, some))}
        what = f"{rows.count():,} {self.opts.verbose_name_plural}"
        record(request.user, "deleted", what, {k: (v, None) for k, v in chosen.items() if v})
        if self._needs_job(rows):
            return redirect(queue_deletion(rows, what, request.user))
        summary = f"{self.delete_rows(rows):,} {self.opts.verbose_name_plural}"
        drain_outbox()
        self.message_user(request, f"Deleted {summary}.", messages.SUCCESS)
        return None
