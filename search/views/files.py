from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from search.analysis.contents import Content, content_of
from search.forms import NoteForm
from search.query.run import search
from search.query.suppressions import hidden_digests
from search.query.syntax import quote
from search.values.hashes import kind_of_hash
from search.views.cards import cards_of
from search.views.search import PAGE_SIZE


def find_content(text: str) -> Content:
    kind = kind_of_hash(text)
    if not kind or bytes.fromhex(text) in hidden_digests():
        raise Http404
    return content_of(kind, bytes.fromhex(text))


@require_safe
def file_page(request: HttpRequest, digest: str) -> HttpResponse:
    content, cursor = find_content(digest), request.GET.get("cursor", "")
    results = search(content.query, sort="-last_seen", cursor=cursor, limit=PAGE_SIZE)
    best = content.hashes.best.hex()
    context = {
        "content": content,
        "digest": best,
        "names": [
            (n, count, f"hash:{best} filename:={quote(n)} status:any") for n, count in content.names
        ],
        "results": results,
        "cards": cards_of(results.records, is_dated=True),
        "notes": content.notes,
        "note_form": NoteForm(initial={"subject": best}),
    }
    return render(request, "search/file.html", context, status=200 if content.is_known else 404)
