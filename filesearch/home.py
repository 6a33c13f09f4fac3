"""Where things are on disk: the user's data, and the project's own templates and static files."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path


def bundled(folder: str) -> Path:
    """Find `templates` or `static`: inside this package in a wheel, or beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def open_home(setting: str) -> tuple[Path, str]:
    """Return the data folder and its secret key, making both on first use."""
    home = Path(setting).expanduser().absolute() if setting else user_data_path("filesearch")
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return home, _secret_key(home / "secret_key")
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep data in {home}: {error.strerror}. "
            "Set FILESEARCH_HOME to a folder that you can write to."
        ) from error


def _secret_key(path: Path) -> str:
    if not path.exists():
        # Linking a finished file into place means that processes starting together agree on a key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    key = path.read_text().strip()
    if not key:
        raise ImproperlyConfigured(f"{path} is empty. Delete it, and a new key will be made.")
    return key
