from urllib.parse import quote_plus

from django import template
from django.urls import get_script_prefix
from django.utils.html import format_html
from django.utils.safestring import SafeString

from search.views.cards import Link

register = template.Library()


@register.filter
def search_url(query: str) -> str:
    # A page has two hundred of these, and the search is at the site's root.
    return f"{get_script_prefix()}?q={quote_plus(query)}"


@register.simple_tag
def query(*parts: str) -> str:
    return search_url("".join(parts))


@register.filter
def as_link(link: Link) -> SafeString:
    # <bdi> keeps a right-to-left name from reordering what stands beside it.
    title = format_html(' title="{}"', link.hint) if link.hint else ""
    return format_html('<a href="{}"{}><bdi>{}</bdi></a>', search_url(link.query), title, link.text)


@register.filter
def as_example(query: str) -> SafeString:
    return format_html('<a class="example" href="{}"><code>{}</code></a>', search_url(query), query)
