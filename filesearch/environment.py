"""Read settings from the environment. An error names the variable and says how to fix it."""

import importlib.util
import ipaddress
import math
import os
import re
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from search.values.text import whole_number
from search.values.urls import DEFAULT_PORTS

NAMES_READ: set[str] = set()


def text(name: str) -> str:
    NAMES_READ.add(name)
    return os.environ.get(name, "").strip()


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def flag(name: str) -> bool:
    yes, no = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
    return choice(name, *yes, *no) in yes


def choice(name: str, *choices: str) -> str:
    """Return the chosen value in lower case, or "" if the variable is not set."""
    value = text(name).lower()
    if value and value not in choices:
        raise ImproperlyConfigured(
            f"{name} is {text(name)!r}. Set it to one of: {', '.join(choices)}."
        )
    return value


def site_url(name: str) -> str:
    url = text(name).rstrip("/") or "http://127.0.0.1:8000"
    if not re.fullmatch(r"https?://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?", url.lower()):
        raise ImproperlyConfigured(
            f"{name} must look like https://search.example.org, with no path or password."
        )
    return url.lower()


def issuer(name: str, *needed: str) -> str:
    """Return the URL of an OpenID provider, which is set together with some other variables."""
    url, names = text(name), [name, *needed]
    if missing := [each for each in names if not text(each)]:
        if len(missing) < len(names):
            raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    elif not re.fullmatch(
        r"(?:https://[^/\s@]+|http://(?:localhost|127\.0\.0\.1)(?::\d+)?)(/\S*)?", url
    ):
        raise ImproperlyConfigured(f"{name} must look like https://id.example.org/realms/staff.")
    return url.removesuffix("/.well-known/openid-configuration")


def number(name: str, default: float) -> float:
    try:
        value = float(text(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < 1e9:
        raise ImproperlyConfigured(f"{name} is {text(name)!r}. Set it to a number above zero.")
    return value


def integer(name: str, lowest: int, highest: int, default: int = 0) -> int:
    value = whole_number(text(name), lowest, highest) if text(name) else default
    if value is None:
        raise ImproperlyConfigured(
            f"{name} is {text(name)!r}. Set it to a whole number from {lowest} to {highest}."
        )
    return value


def cluster_nodes(name: str) -> list[dict[str, Any]]:
    nodes = []
    for position, url in enumerate(items(name), 1):
        try:
            nodes.append(cluster_node(url))
        except ValueError:
            # The URL may hold a password, so the message does not repeat it.
            raise ImproperlyConfigured(
                f"Node {position} of {name} must look like https://USER:PASSWORD@HOST:9200, or "
                "http://HOST:9200. Percent-encode any of , / ? # @ in a password."
            ) from None
    if nodes and not importlib.util.find_spec("opensearchpy"):
        raise ImproperlyConfigured(
            f"{name} needs the opensearch extra. Install it: pip install opensearch-py"
        )
    return nodes


def cluster_node(address: str) -> dict[str, Any]:
    """Parse a node's URL into options for opensearch-py."""
    url = urlsplit(address)
    is_whole = url.hostname and (url.username is None) == (url.password is None)
    if url.scheme not in DEFAULT_PORTS or not is_whole or re.search("[?#]|//.*/.*@", address):
        raise ValueError
    # The client sends these as Latin-1, and the server reads them as UTF-8.
    credentials = unquote_to_bytes(os.fsencode(f"{url.username}:{url.password}")).decode("latin-1")
    return {
        "host": url.hostname,
        "port": url.port or DEFAULT_PORTS[url.scheme],
        "use_ssl": url.scheme == "https",
        "url_prefix": url.path.rstrip("/"),
        # Django's debug page hides this value, because its key has "auth" in it.
        "http_auth": credentials if url.username else None,
    }


def certificates(name: str) -> str:
    if path := text(name):
        try:
            ssl.create_default_context(cafile=path)
        except OSError as error:
            cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else None
            raise ImproperlyConfigured(f"{name} is {path!r}: {cause or error.strerror}.") from None
    return path


def networks(name: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(item, strict=False) for item in items(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}. Give ranges such as 10.0.0.0/8.") from None


def mail_server(name: str) -> tuple[str, int, str, str, bool, bool]:
    """Return the host, port, user, password, and whether to use STARTTLS or implicit TLS."""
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
