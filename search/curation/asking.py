"""Suppress from a page, after asking first where that looks like a slip."""

from django.contrib import messages
from django.http import HttpRequest

from search.curation.suppressions import count_hidden, reach_of, suppress
from search.models import Suppression
from search.values.text import counted
from search.web.confirming import confirm, is_confirmed

_MANY_OBSERVATIONS, _MANY_HOSTS = 1000, 5
_READINGS: dict[str, str] = {
    Suppression.Kind.HOST: "This is read as the name of a host with its subdomains, not a file.",
    Suppression.Kind.URL: "This is read as one URL and all under it. A * is no wildcard here.",
    Suppression.Kind.HASH: "This is read as the hash of a content, wherever it is.",
}


def suppress_for(request: HttpRequest, target: Suppression, reason: str) -> None:
    is_new = not Suppression.objects.filter(key=target.key).exists()
    if is_new and not is_confirmed(request):
        _ask_if_odd(request, target)
    made = suppress(target, reason, request.user)
    done = f"Suppressed {made}" if is_new else f"Your reason is added to the suppression of {made}"
    messages.success(request, f"{done}, which hides {counted(count_hidden(made), 'observation')}.")


def _ask_if_odd(request: HttpRequest, target: Suppression) -> None:
    rows, hosts = reach_of(target)
    is_top_level = target.kind == Suppression.Kind.HOST and not {".", ":"} & set(target.target)
    if not rows:
        effect = "It would hide nothing now, but would hide whatever matches later."
    elif rows >= _MANY_OBSERVATIONS or hosts >= _MANY_HOSTS or is_top_level:
        effect = f"It would hide {counted(rows, 'observation')} on {counted(hosts, 'host')}."
    else:
        return
    confirm(request, f"Suppress {target}?", effect, _READINGS[target.kind])
