"""The state of background work, for the pages that staff use."""

from django import template

from search.ops.warnings import current_warnings

register = template.Library()


@register.simple_tag
def work_warnings() -> list[str]:
    return current_warnings()
