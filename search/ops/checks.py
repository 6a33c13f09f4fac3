"""System checks for settings that are misspelt, wrong, or do not fit together."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from email.utils import parseaddr
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port, validate_host

from search.accounts.clients import is_loopback
from search.inspection.operator_rules import read_operator_rules


def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    return [*_unknown_variables(), *_host_names(), *_mail(), *_secret_rules()]


def _unknown_variables() -> Iterator[checks.CheckMessage]:
    known = sorted(settings.KNOWN_VARIABLES)
    for name in sorted(os.environ.keys() - set(known)):
        if name.startswith("FILESEARCH_") and not name.startswith("FILESEARCH_PASSWORD"):
            guesses = get_close_matches(name, known, n=1, cutoff=0.85)
            hint = f"Did you mean {guesses[0]}?" if guesses else "Unset it."
            yield checks.Warning(f"{name} is not a setting.", hint, id="search.W001")


def _host_names() -> Iterator[checks.CheckMessage]:
    for name in settings.ALLOWED_HOSTS:
        if not re.fullmatch(r"\*|[a-z0-9.-]+|\[[0-9a-f:]+\]", name.lower()):
            yield checks.Error(
                f"FILESEARCH_ALLOWED_HOSTS holds {name!r}, which no request can match.",
                "Give names alone, such as search.example.org or [::1]: no scheme, port or path.",
                id="search.E001",
            )
    if settings.DEBUG and not all(map(is_loopback, settings.ALLOWED_HOSTS)):
        yield checks.Error(
            "FILESEARCH_DEBUG would show the site's insides to other machines.",
            "Unset it, or unset FILESEARCH_ALLOWED_HOSTS.",
            id="search.E002",
        )
    host = split_domain_port(urlsplit(settings.SITE_URL).netloc)[0]
    if not (is_loopback(host) or validate_host(host, settings.ALLOWED_HOSTS)):
        yield checks.Warning(
            f"FILESEARCH_SITE_URL names {host}, which the site does not answer to.",
            "Add it to FILESEARCH_ALLOWED_HOSTS.",
            id="search.W002",
        )
    if settings.SITE_URL.startswith("https:") and not settings.PROXIES:
        yield checks.Warning(
            "Behind a proxy that is not named, all clients share one lock-out and rate limit.",
            "Set FILESEARCH_PROXIES to its address, such as 127.0.0.1.",
            id="search.W003",
        )


def _mail() -> Iterator[checks.CheckMessage]:
    if "@" not in parseaddr(settings.DEFAULT_FROM_EMAIL)[1]:
        yield checks.Error(
            "FILESEARCH_EMAIL_FROM is not an email address.",
            "Give one such as filesearch@example.org.",
            id="search.E003",
        )


def _secret_rules() -> Iterator[checks.CheckMessage]:
    for path in settings.SECRET_RULES:
        try:
            read_operator_rules(path)
        except ImproperlyConfigured as error:
            hint = "Nothing can be inspected until it is corrected, or taken out of the setting."
            yield checks.Error(str(error), hint, id="search.E004")


def check_deployment(**kwargs: Any) -> list[checks.CheckMessage]:
    if settings.ACCESS == "login":
        return []
    hint = "Set FILESEARCH_ACCESS=login. The default trusts a proxy to say that it is one."
    return [checks.Warning("The index may be read without an account.", hint, id="search.W004")]
