from copy import copy

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.db.models import Exists, Max, OuterRef
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from search.alerts import channels, delivery
from search.alerts.digests import owned_by, records_of, visible_to
from search.alerts.forms import NewSavedSearchForm, SavedSearchForm
from search.alerts.messages import sample_payload
from search.models import Delivery
from search.query.errors import QueryError
from search.query.params import filter_params, query_from
from search.results.cards import cards_of
from search.results.views import PAGE_SIZE
from search.values.text import counted, quoted
from search.web.confirming import confirm
from search.web.merging import merging
from search.web.parameters import int_param_or_404

_DIGESTS_PER_PAGE = 10


def _reading(parameters: str) -> str:
    try:
        return query_from(QueryDict(parameters)).in_words()
    except QueryError as error:
        return str(error)


@require_safe
def saved_searches(request: HttpRequest) -> HttpResponse:
    refused = Delivery.objects.filter(
        digest__saved_search=OuterRef("pk"), state=Delivery.State.REFUSED
    )
    rows = visible_to(request.user).order_by("name")
    rows = rows.annotate(latest=Max("digests__created"), has_refused=Exists(refused))
    context = {"searches": [(saved, _reading(saved.parameters)) for saved in rows]}
    return render(request, "alerts/list.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def save(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        form, parameters = NewSavedSearchForm(request.POST), request.POST.get("parameters", "")
        if form.is_valid() and (saved := form.create(request.user, once=True)):
            messages.success(request, "Saved. You will hear of files that match from now on.")
            return redirect(saved)
    else:
        parameters = filter_params(request.GET).urlencode()
        name, email = request.GET.get("q", "")[:100], getattr(request.user, "email", "")
        form = NewSavedSearchForm(initial={"parameters": parameters, "name": name, "email": email})
    context = {"form": form, "reading": _reading(parameters)}
    return render(request, "alerts/form.html", context, status=400 if form.is_bound else 200)


@require_safe
def saved_search(request: HttpRequest, saved_id: int) -> HttpResponse:
    visible = visible_to(request.user).filter(id=saved_id)
    if not (request.user.is_authenticated or visible.exists()):
        return redirect_to_login(request.get_full_path())
    saved = get_object_or_404(visible)
    digests = saved.digests.prefetch_related("deliveries").order_by("-id")
    page = Paginator(digests, _DIGESTS_PER_PAGE).get_page(request.GET.get("page"))
    wanted = int_param_or_404(request, "digest")
    digest = get_object_or_404(digests, id=wanted) if wanted else next(iter(page), None)
    found = records_of(digest, int_param_or_404(request, "after"), PAGE_SIZE) if digest else None
    context = {
        "saved": saved,
        "reading": _reading(saved.parameters),
        "page": page,
        "rows": delivery.with_deliveries(list(page)),
        "refused": delivery.refused_deliveries(saved).count(),
        "digest": digest,
        "cards": cards_of(found.records) if found else [],
        "next_after": found.next_after if found else None,
    }
    return render(request, "alerts/saved.html", context)


@require_POST
@login_required
def delete(request: HttpRequest, saved_id: int) -> HttpResponse:
    saved = get_object_or_404(owned_by(request.user), id=saved_id)
    alerts = counted(saved.digests.count(), "past alert")
    loss = f"Its alerts stop, and its addresses and {alerts} are deleted for good."
    confirm(request, f"Delete the saved search {quoted(saved.name)}?", loss)
    saved.delete()
    messages.success(request, "The saved search is deleted.")
    return redirect("saved-searches")


@require_POST
@login_required
def send_again(request: HttpRequest, saved_id: int) -> HttpResponse:
    saved = get_object_or_404(owned_by(request.user), id=saved_id)
    count = delivery.send_again(saved)
    messages.success(request, f"{counted(count, 'delivery', 'deliveries')} will be tried again.")
    return redirect(saved)


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def edit(request: HttpRequest, saved_id: int) -> HttpResponse:
    saved = get_object_or_404(owned_by(request.user), id=saved_id)
    given = request.POST if request.method == "POST" else None
    form = merging(SavedSearchForm)(given, instance=copy(saved))
    if form.is_valid():
        form.update()
        messages.success(request, "Saved.")
        return redirect(saved)
    context = {"form": form, "saved": saved, "reading": _reading(saved.parameters)}
    return render(request, "alerts/form.html", context, status=400 if form.is_bound else 200)


@require_POST
@login_required
def send_test(request: HttpRequest, saved_id: int) -> HttpResponse:
    saved = get_object_or_404(owned_by(request.user), id=saved_id)
    if not saved.addresses:
        messages.error(request, f"{channels.NO_ADDRESS}.")
        return redirect(saved)
    results = channels.send_test(saved, sample_payload(saved), request.user)
    return render(request, "alerts/test.html", {"saved": saved, "results": results})
