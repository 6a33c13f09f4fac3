"""Settings come from the environment, and none is needed to start. See docs/settings.md."""

import os
from datetime import timedelta

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from filesearch import __version__
from filesearch import environment as env
from filesearch.home import bundled, open_home

django_stubs_ext.monkeypatch()

HOME, SECRET_KEY = open_home(env.text("FILESEARCH_HOME"))
DEBUG = env.flag("FILESEARCH_DEBUG")
ALLOWED_HOSTS = env.items("FILESEARCH_ALLOWED_HOSTS") or ["localhost", "127.0.0.1", "[::1]"]
DATABASES = {
    "default": {
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
        **env.database("DATABASE_URL", embedded=HOME / "index.sqlite3"),
    }
}
OPENSEARCH_NODES = env.cluster_nodes("FILESEARCH_OPENSEARCH_URL")
OPENSEARCH_CA_FILE = env.certificates("FILESEARCH_OPENSEARCH_CA_FILE")
OPENSEARCH_SHARDS = env.integer("FILESEARCH_OPENSEARCH_SHARDS", 1, 1024)
OPENSEARCH_REPLICAS = env.integer("FILESEARCH_OPENSEARCH_REPLICAS", 0, 100, default=1)

_CORES = os.cpu_count() or 1
WEB_WORKERS = env.integer("FILESEARCH_WEB_WORKERS", 1, 256, default=min(max(_CORES, 2), 4))
# Downloads may take half of the threads, so one thread is not enough.
WEB_THREADS = env.integer("FILESEARCH_WEB_THREADS", 2, 256, default=4)

GEO_FILES = env.items("FILESEARCH_GEO_FILES")
QUERY_SECONDS = env.number("FILESEARCH_QUERY_SECONDS", 5)
FACET_SECONDS = env.number("FILESEARCH_FACET_SECONDS", 2)
MAX_LOOKUP_HASHES = int(env.number("FILESEARCH_MAX_LOOKUP_HASHES", 100_000))
# Room for that many lines of sha256sum, pasted into a form.
DATA_UPLOAD_MAX_MEMORY_SIZE = max(2**22, 400 * MAX_LOOKUP_HASHES)
MAX_LISTING_BYTES = int(env.number("FILESEARCH_MAX_LISTING_MB", 128) * 2**20)
MAX_HASH_BYTES = int(env.number("FILESEARCH_MAX_HASH_MB", 256) * 2**20)
SECRET_RULES = env.items("FILESEARCH_SECRET_RULES")
ADVISORY_SOURCES = env.items("FILESEARCH_ADVISORY_SOURCES")
MAX_DEPTH = int(env.number("FILESEARCH_MAX_DEPTH", 64))
ALLOW_NETWORKS = env.networks("FILESEARCH_ALLOW_NETWORKS")
LEASE_SECONDS = env.number("FILESEARCH_LEASE_SECONDS", 120)
SCAN_THREADS = env.integer("FILESEARCH_SCAN_THREADS", 1, 64, default=8)
USER_AGENT = f"FileSearchEngine/{__version__}"

ALERT_SECONDS = env.number("FILESEARCH_ALERT_SECONDS", 60)
RETENTION_DAYS = (
    env.number("FILESEARCH_RETENTION_DAYS", 0) if env.text("FILESEARCH_RETENTION_DAYS") else None
)
DEFAULT_FROM_EMAIL = env.text("FILESEARCH_EMAIL_FROM") or "filesearch@localhost"
EMAIL_TIMEOUT = 30
(EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS, EMAIL_USE_SSL) = (
    env.mail_server("FILESEARCH_EMAIL_URL")
)

ACCESS = env.choice("FILESEARCH_ACCESS", "public", "login")
PROXIES = env.networks("FILESEARCH_PROXIES")
REQUESTS_PER_MINUTE = int(env.number("FILESEARCH_REQUESTS_PER_MINUTE", 6000))
SITE_URL = env.site_url("FILESEARCH_SITE_URL")
if SITE_URL.startswith("https:"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # A monitor on the same machine does not go through the proxy.
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "img-src", "form-action")},
    }
}

OIDC_ISSUER = env.issuer(
    "FILESEARCH_OIDC_ISSUER", "FILESEARCH_OIDC_CLIENT_ID", "FILESEARCH_OIDC_CLIENT_SECRET"
)
OIDC_CLIENT_ID = env.text("FILESEARCH_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = env.text("FILESEARCH_OIDC_CLIENT_SECRET")
OIDC_GROUPS_CLAIM = env.text("FILESEARCH_OIDC_GROUPS_CLAIM") or "groups"
OIDC_GROUPS = {
    "viewer": env.items("FILESEARCH_OIDC_VIEWER_GROUPS") or ["viewer"],
    "analyst": env.items("FILESEARCH_OIDC_ANALYST_GROUPS") or ["analyst"],
    "curator": env.items("FILESEARCH_OIDC_CURATOR_GROUPS") or ["curator"],
}
OIDC_ONLY = env.flag("FILESEARCH_OIDC_ONLY")
if OIDC_ONLY and not OIDC_ISSUER:
    raise ImproperlyConfigured(
        "FILESEARCH_OIDC_ONLY needs FILESEARCH_OIDC_ISSUER, or nobody can sign in."
    )

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "search.accounts.backends.NoPasswords"
    if OIDC_ONLY
    else "django.contrib.auth.backends.ModelBackend",
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# If the user name alone counted, a stranger could lock anyone out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_CALLABLE = "search.web.errors.locked_out"
AXES_CLIENT_IP_CALLABLE = "search.accounts.clients.client_address"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
AXES_SENSITIVE_PARAMETERS: list[str] = []

LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "search"

INSTALLED_APPS = [
    "search",
    # The admin is loaded with the URLs, so that commands need not wait for it.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_filters",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "search.site.middleware.request_log.RequestLogMiddleware",
    "search.site.middleware.notices.NoticeMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "search.site.middleware.redirects.RedirectMiddleware",
    "search.site.middleware.access.AccessMiddleware",
    "search.site.middleware.slow_readers.SlowReaderMiddleware",
    "search.site.middleware.errors.ErrorMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "filesearch.urls"
WSGI_APPLICATION = "filesearch.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [bundled("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "search.site.sign_in.template_context",
            ]
        },
    }
]

MACRO_FOLDER = bundled("templates") / "macros"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "/static/"
STATICFILES_DIRS = [bundled("static")]
# Serving the files from where they are installed spares the user a `collectstatic` step.
WHITENOISE_USE_FINDERS = True

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": [
        "search.web.api.parsers.JsonParser",
        "rest_framework.parsers.MultiPartParser",
        "rest_framework.parsers.FormParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["search.web.api.renderers.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "search.web.api.renderers.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "File Search Engine",
    "DESCRIPTION": "Search the metadata of files that servers expose through directory listings.",
    "VERSION": __version__,
    "SERVE_INCLUDE_SCHEMA": False,
    "SECURITY": [{"token": []}],
    # The default hook merges enums by field name, but each `result` and `status` has its own.
    "POSTPROCESSING_HOOKS": ["search.site.api_errors.add_to_schema"],
}

LOGS_ARE_JSON = env.choice("FILESEARCH_LOG", "text", "json") == "json"
_LOG_LEVELS = {"django": "ERROR", "axes": "WARNING", "search": "INFO" if LOGS_ARE_JSON else "ERROR"}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "lines": {"()": f"search.ops.logs.{'Json' if LOGS_ARE_JSON else 'Text'}Formatter"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
    "loggers": {name: {"handlers": ["stderr"], "level": at} for name, at in _LOG_LEVELS.items()},
}

KNOWN_VARIABLES = env.NAMES_READ
