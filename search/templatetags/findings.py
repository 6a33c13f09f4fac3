"""Template filters for findings."""

from django import template

from search.results.why import why_of_finding

register = template.Library()
register.filter("why", why_of_finding)
