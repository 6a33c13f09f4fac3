"""Template tags that show results, through the macros in `templates/macros`."""

from collections.abc import Sequence

from django import template
from django.utils.safestring import SafeString

from search.results.cards import Card
from search.web.macros import render_macro

register = template.Library()


@register.simple_tag(takes_context=True)
def card_list(context: template.Context, cards: Sequence[Card], **options: object) -> SafeString:
    may = (f"search.{name}" in context["perms"] for name in ("add_acceptance", "add_suppression"))
    return render_macro("cards", "cards", cards, *may, **options)


@register.simple_tag
def macro(name: str, *arguments: object) -> SafeString:
    """Call a macro by its file and name, as in `{% macro "cards.external" url "Download" %}`."""
    file, _, name = name.partition(".")
    return render_macro(file, name, *arguments)
