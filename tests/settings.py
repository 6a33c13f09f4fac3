"""The product's settings, in a throwaway home. TEST_ENGINE may be postgresql or opensearch."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith(("FILESEARCH_", "DATABASE_URL"))]:
    del os.environ[_name]
os.environ["FILESEARCH_HOME"] = tempfile.mkdtemp(prefix="filesearch-test-")
atexit.register(shutil.rmtree, os.environ["FILESEARCH_HOME"], ignore_errors=True)
os.environ["FILESEARCH_REQUESTS_PER_MINUTE"] = "100000000"
# A busy machine must not make a search time out. Tests of the budgets set their own.
os.environ["FILESEARCH_QUERY_SECONDS"] = os.environ["FILESEARCH_FACET_SECONDS"] = "30"
# No test needs the public CAs, and loading them would take a fifth of each scan.
os.environ["SSL_CERT_FILE"] = os.devnull
os.environ["PGGSSENCMODE"] = "disable"  # nor Kerberos, which each connection would look for

from filesearch.settings import *  # noqa: E402, F403
from filesearch.settings import DATABASES, HOME  # noqa: E402

if os.environ.get("TEST_ENGINE") == "postgresql":
    # conftest.py starts the server, and fills in its port.
    DATABASES["default"] = {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": "127.0.0.1",
        "USER": "filesearch",
        "NAME": "postgres",
    }
else:
    # A file, so that threads and other processes share it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "index.sqlite3")}

# The test client asks for "testserver", which is no loopback name.
ACCESS = "public"

# Otherwise, each test client would index every static file.
WHITENOISE_AUTOREFRESH = True

# The first is quick. The second is for accounts that sign in to the site in another process.
PASSWORD_HASHERS = [f"django.contrib.auth.hashers.{n}PasswordHasher" for n in ("MD5", "PBKDF2")]
