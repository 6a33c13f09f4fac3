"""Normalise media types, so that each has one name."""

import re
from functools import lru_cache

from search.values import InvalidValue
from search.values.text import quoted

_MEDIA_TYPE = re.compile(r"[a-z0-9][a-z0-9!#$&^_.+-]{0,126}/[a-z0-9][a-z0-9!#$&^_.+-]{0,126}")
_ALIASES = {
    "application/gzip": ["application/x-gzip", "application/x-gunzip"],
    "application/json": ["text/json", "text/x-json", "application/x-json"],
    "application/octet-stream": ["binary/octet-stream"],
    "application/pdf": ["application/x-pdf"],
    "application/sql": ["application/x-sql", "text/x-sql", "text/sql"],
    "application/vnd.rar": ["application/x-rar", "application/x-rar-compressed"],
    "application/vnd.sqlite3": ["application/x-sqlite3"],
    "application/x-bytecode.python": ["application/x-python-code", "text/x-bytecode.python"],
    "application/xml": ["text/xml"],
    "application/yaml": ["application/x-yaml", "text/yaml", "text/x-yaml"],
    "application/zip": ["application/x-zip", "application/x-zip-compressed"],
    "audio/wav": ["audio/x-wav", "audio/wave", "audio/vnd.wave"],
    "image/bmp": ["image/x-ms-bmp", "image/x-bmp"],
    "image/jpeg": ["image/jpg", "image/pjpeg"],
    "image/vnd.microsoft.icon": ["image/x-icon"],
    "inode/x-empty": ["application/x-empty"],
    "text/javascript": ["application/javascript", "application/x-javascript"],
    "text/markdown": ["text/x-markdown"],
    "text/x-c": ["text/x-csrc", "text/x-chdr"],
    "text/x-php": ["application/x-php", "application/x-httpd-php"],
    "text/x-python": ["text/x-script.python", "application/x-python", "text/x-python3"],
    "text/x-shellscript": ["application/x-sh", "text/x-sh", "application/x-shellscript"],
}
_USUAL_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases}


@lru_cache(maxsize=4096)
def parse_media_type(text: str) -> str:
    """Return a media type under its usual name, in lower case and without parameters."""
    name = text.partition(";")[0].strip().lower()
    if not _MEDIA_TYPE.fullmatch(name):
        raise InvalidValue(f"{quoted(text)} is not a media type, such as text/plain")
    return _USUAL_NAMES.get(name, name)
