"""The Jinja macros for what a page repeats many times: cards, evidence and facets.

Jinja renders them several times as fast as Django's templates, which hold the rest of each page.
"""

from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote_plus

from django.conf import settings
from django.urls import get_script_prefix, reverse
from django.utils.safestring import SafeString
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from search.values.sizes import format_size
from search.values.text import printable
from search.values.times import format_plain, format_span


def render_macro(file: str, name: str, *arguments: Any, **options: Any) -> SafeString:
    """Call a macro of `templates/macros/FILE.jinja`."""
    macros = _environment(get_script_prefix()).get_template(f"{file}.jinja").module
    return SafeString(getattr(macros, name)(*arguments, **options))


@cache
def _environment(root: str) -> Environment:
    """`root` is the path at which the site is mounted."""
    environment = Environment(
        loader=FileSystemLoader(settings.MACRO_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=settings.DEBUG,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["url"] = lru_cache(1024)(lambda name, *parts: reverse(name, args=parts))
    environment.filters |= {
        "printable": printable,
        "size": format_size,
        "utc": format_plain,
        "until": format_span,
        "intcomma": "{:,}".format,
        "search_url": lru_cache(1024)(lambda query: f"{root}?q={quote_plus(query)}"),
    }
    return environment
