"""Tell from the name of a setting what kind of secret its value would be."""

import re
from functools import lru_cache

from search.inspection.values import words_of

PASSWORD, SIGNING_KEY, API_KEY, PASSWORD_HASH = (
    "password",
    "signing-key",
    "api-key",
    "password-hash",
)

# What may follow the word that matters, as in SECRET_KEY_BASE or DB_PASSWORD_PROD.
_QUALIFIERS = frozenset(
    """prod production live dev staging stage old new backup value b base hex plain plaintext
    str string data fallback fallbacks default primary secondary ro rw v enc encoded
    root admin""".split()
)
_NOT_REAL = frozenset(["example", "sample", "dummy", "fake", "mock", "placeholder"])
_PASSWORD = re.compile(r"(?:pass(?:word|wd|wort|phrase|code)?|pwd?|psk|masterauth)$")
_NOT_A_PASSWORD = re.compile(
    r"(?:by|com|sur|encom|tres|over|under|low|high|band|multi|render|first|second|cgi|grpc|sub)pass$"
)
_SIGNING = re.compile(
    r"(?:secret|sign(?:ing|ature)?|(?:en|de)?crypt(?:ion)?|master|hmac|jwt|session|cookie|cipher|aes"
    r"|nonce|loggedin|validation|security|hash|fernet|auth|^app|private|shared|token|enc)key$"
    r"|(?:salt|pepper)$|(?:jwt|session|cookie|app|auth|signing|hmac|token|^)secret$"
)
_API = re.compile(r"(?:api|access|account|admin|service|server|role|subscription|write)key$")
# Charts and manifests use these for the name of a Kubernetes Secret, or of a key in one.
_REFERS_TO_SECRET = re.compile(r"existing\w*secret|(?:pull|tls|envfrom|envvars)secrets?$")
_PUBLIC = re.compile(
    r"public|publish|pubkey|site_?key|anon|search|browser|maps|csrf|xsrf|authenticity|verif|captcha_?t"
    r"|(?:page|next|continuation|sync|cancel\w*|idempotency|cache|storage|gpg|host|ssh)(?:key|token)"
    r"|(?:request|change|grant|lock)token|pusherappkey|^(?:vite|mix|reactapp|vueapp|gatsby)"
)


@lru_cache(maxsize=1024)
def kind_named(name: str) -> str | None:
    words = words_of(name)
    if not _NOT_REAL.isdisjoint(words):
        return None
    while words[1:] and words[-1] in _QUALIFIERS:
        words.pop()
    joined = "".join(words)
    if _REFERS_TO_SECRET.search(joined):
        return None
    if joined.endswith(("hash", "digest", "md", "sha")):
        return PASSWORD_HASH if _PASSWORD.search("".join(words[:-1])) else None
    if _PASSWORD.search(joined):
        return None if _NOT_A_PASSWORD.search(joined) else PASSWORD
    if _PUBLIC.search(joined) and "secret" not in joined:
        return None
    if joined.endswith(("secretaccesskey", "apisecretkey")):
        return API_KEY
    if _SIGNING.search(joined.removesuffix("s")):
        return SIGNING_KEY
    if joined.endswith(("secret", "token", "credential", "credentials")) or _API.search(joined):
        return API_KEY
    # An environment variable such as MAILER_KEY. In a program, most such names are not secrets.
    return API_KEY if name.isupper() and words[1:] and words[-1] == "key" else None
