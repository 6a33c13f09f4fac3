"""The pages of one digest, and of one recipient's digests."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from search.alerts import channels, delivery
from search.alerts.forms import without_path
from search.models import Estate, FindingDigest, Owner
from search.models.owners import DigestRecipient
from search.owners.contents import contents_of, summary_of
from search.owners.messages import sample_payload
from search.owners.services import send_now
from search.query.errors import QueryError
from search.values.text import counted

_DIGESTS_PER_PAGE = 10
_ROWS_PER_PAGE = 50


@require_safe
def digest(request: HttpRequest, digest_id: int) -> HttpResponse:
    """Show the start of each section, or page through one."""
    found = get_object_or_404(FindingDigest, id=digest_id)
    contents = contents_of(found)
    chosen = [each for each in contents if each.part == request.GET.get("section")]
    page, start = None, 0
    if chosen:
        page = Paginator(range(chosen[0].total), _ROWS_PER_PAGE).get_page(request.GET.get("page"))
        start = page.start_index() - 1
    context = {
        "digest": found,
        "summary": summary_of(contents),
        "sections": [(c, c.load(start, start + _ROWS_PER_PAGE)) for c in chosen or contents],
        "page": page,
    }
    return render(request, "owners/digest.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def digests(request: HttpRequest, owner_id: int | None = None) -> HttpResponse:
    """List a recipient's digests with their deliveries. A POST is one of the page's buttons."""
    model = "estate" if owner_id is None else "owner"
    may_change = request.user.has_perm(f"search.change_{model}")
    may_view = request.method != "POST" and request.user.has_perm(f"search.view_{model}")
    if not (may_change or may_view):
        raise PermissionDenied
    recipient = Estate.load() if owner_id is None else get_object_or_404(Owner, id=owner_id)
    action, results = request.POST.get("action"), None
    if action == "test" and recipient.addresses:
        results = channels.send_test(recipient, sample_payload(recipient), request.user)
    elif request.method == "POST":
        _send(request, recipient, is_again=action == "again")
        return redirect(recipient.deliveries_url)
    rows = FindingDigest.objects.filter(owner=recipient.owner).prefetch_related("deliveries")
    page = Paginator(rows.order_by("-id"), _DIGESTS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "recipient": recipient,
        "webhook": without_path(recipient.webhook_url),
        "chat": without_path(recipient.chat_url),
        "may_change": may_change,
        "settings_url": reverse(f"admin:search_{model}_change", args=[recipient.pk]),
        "results": results,
        "refused": delivery.refused_deliveries(recipient).count(),
        "page": page,
        "rows": [
            (row, summary_of(contents_of(row)), deliveries)
            for row, deliveries in delivery.with_deliveries(list(page))
        ],
    }
    return render(request, "owners/digests.html", context)


def _send(request: HttpRequest, recipient: DigestRecipient, *, is_again: bool) -> None:
    if is_again:
        count = counted(delivery.send_again(recipient), "delivery", "deliveries")
        messages.success(request, f"{count} will be tried again.")
        return
    try:
        send_now(recipient, request.user)
    except QueryError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, "A worker will send the digest, if there is anything to say.")
