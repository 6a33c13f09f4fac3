"""Judge an archive's member by its name, where its content could not be judged.

The rules do the same for files. A member's name is part of the archive's content.
"""

import re

from search.values.inspection import Label

_CREDENTIALS = re.compile(
    r"(?:^|/)(?:\.env(?:\.\w+)?|[\w-]+\.env|id_(?:rsa|dsa|ecdsa|ed25519)|\.htpasswd|\.pgpass|\.netrc"
    r"|\.git-credentials|credentials(?:\.json)?|wp-config\.php|passwords?\.(?:txt|csv|xlsx?)"
    r"|\.vault_pass\S*|wallet\.dat|[^/]*(?:priv|key)[^/]*\.pem|[^/]+\.(?:key|ppk|p12|pfx|jks|kdbx?))$"
)
_DATABASE = re.compile(
    r"\.(?:sql|sqlite3?|dump|pgdump|mdb|accdb|rdb|bson)(?:\.(?:gz|bz2|xz|zst))?$"
)
_HARMLESS = re.compile(
    r"example|sample|template|public|pubkey|\.dist$|(?:^|/)(?:__macosx|migrations)/"
)


def label_by_name(path: str) -> Label | None:
    folded = path.lower()
    if _CREDENTIALS.search(folded):
        label = Label.CREDENTIALS_NAME
    elif _DATABASE.search(folded):
        label = Label.DATABASE_NAME
    else:
        return None
    return None if _HARMLESS.search(folded) else label
