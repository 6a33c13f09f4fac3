"""Template filters that format sizes, times, versions and untrusted text."""

from django import template
from django.utils.html import format_html
from django.utils.timesince import timesince

from search.backends import notices
from search.values import text, versions
from search.values.sizes import format_size, scaled_size
from search.values.times import (
    DAY_SECONDS,
    HOUR_SECONDS,
    format_iso,
    format_plain,
    format_span,
    now,
    to_datetime,
)

register = template.Library()
register.filter("printable", text.printable)
register.filter("version_range", versions.version_range)
register.filter("size", format_size)
register.filter("utc", format_plain)
register.filter("until", format_span)


@register.filter
def spaced_size(size_bytes: int | None) -> str:
    if size_bytes is None:
        return ""
    number, unit = scaled_size(size_bytes)
    return f"{number:g} {unit}"


@register.filter
def age(seconds: int | None) -> str:
    """Format a time as "3 days ago", with the exact time as its tooltip."""
    if seconds is None:
        return ""
    days = (now() - seconds) // DAY_SECONDS
    # Django would say "2 weeks" for 17 days, and "4 weeks" for 30.
    words = timesince(to_datetime(seconds), depth=1).replace("\xa0", " ")
    if days >= 1 and ("day" in words or "week" in words):
        words = text.counted(days, "day")
    return format_html(
        '<time datetime="{}" title="{} UTC">{}</time>',
        format_iso(seconds),
        format_plain(seconds),
        format_plain(seconds)[:10] if days < 0 else f"{words} ago",
    )


@register.filter
def duration(seconds: int) -> str:
    """Format a length of time as minutes, hours or days."""
    if seconds < HOUR_SECONDS:
        return f"{seconds // 60} min"
    if seconds < 2 * DAY_SECONDS:
        return f"{seconds / HOUR_SECONDS:.1f} h"
    return f"{seconds / DAY_SECONDS:,.1f} days"


@register.simple_tag
def cluster_notice() -> str:
    return notices.current()
