"""Template tags that link to searches."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from search.web.navigation import search_url

register = template.Library()
register.filter(search_url)


@register.simple_tag
def query(*parts: str) -> str:
    return search_url("".join(parts))


@register.filter
def as_example(query: str) -> SafeString:
    return format_html('<a class="example" href="{}"><code>{}</code></a>', search_url(query), query)
