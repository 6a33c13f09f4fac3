"""Reading settings from the environment, with errors that name the variable and its cure."""

import ipaddress
import math
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def flag(name: str) -> bool:
    return text(name).lower() in {"1", "true", "yes", "on"}


def number(name: str, default: float) -> float:
    try:
        value = float(text(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < 1e9:
        raise ImproperlyConfigured(f"{name} is {text(name)!r}. Set it to a number above zero.")
    return value


def networks(name: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(item, strict=False) for item in items(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}. Give ranges such as 10.0.0.0/8.") from None


def mail_server(name: str) -> tuple[str, int, str, str, bool, bool]:
    """Host, port, user, password, and whether to use STARTTLS or TLS from the start."""
    ports = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
    try:
        url = urlsplit(text(name) or "smtp://localhost")
        port = url.port or ports[url.scheme]
        if url.scheme in ports and url.hostname:
            user, password = unquote(url.username or ""), unquote(url.password or "")
            return (
                url.hostname,
                port,
                user,
                password,
                url.scheme == "smtp+tls",
                url.scheme == "smtps",
            )
    except (KeyError, ValueError):
        pass
    # The URL may hold a password, so the message does not repeat it.
    raise ImproperlyConfigured(
        f"{name} must look like smtp://HOST:PORT, or smtp+tls:// or smtps://USER:PASSWORD@HOST."
    )


def database(name: str, embedded: Path) -> dict[str, Any]:
    url = text(name)
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": embedded,
            # A transaction that starts as a reader cannot wait for the write lock later.
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 60},
        }
    # The URL may hold a password, so the message does not repeat it.
    problem = ImproperlyConfigured(
        f"{name} must look like postgresql://USER:PASSWORD@HOST:PORT/NAME. "
        "Unset it to use the embedded database."
    )
    if not url.startswith(("postgres://", "postgresql://")):
        raise problem
    try:
        config: dict[str, Any] = environ.Env.db_url_config(url)
    except ValueError:
        raise problem from None
    config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
    return config
