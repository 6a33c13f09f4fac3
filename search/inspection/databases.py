"""Tell a database or a dump with rows from a schema, a query or a migration."""

import re
import sqlite3
from contextlib import closing
from typing import Any

from search.inspection.tables import is_personal
from search.values.inspection import Label

SQLITE = b"SQLite format 3\0"

_PASSWORD_TABLES = {"logins", "moz_logins", "nssprivate"}
# Tools fill these as they make a schema.
_BOOKKEEPING = re.compile(
    r"migration|schema_(?:version|history|info)|alembic_|^sqlite_|changelog|phinxlog|sequelizemeta"
    r"|^ar_internal|^android_metadata|^django_content_type|^auth_permission|^(?:db_)?version$"
)
# Applications ship these filled.
_LOOKUPS = re.compile(
    r"role|permission|countr|currenc|language|locale|status|categor|type|time_?zone|setting|config"
    r"|option|unit|region|state|^tags?$|plan|flag|rate|priorit|colou?r|code|meta|method|reason"
    r"|^system$|^updatelog$"
)
_MAX_SEED_ROWS = 20
_SAMPLE_ROWS = 50
_MAX_SQLITE_STEPS = 1_000_000

_COMMENT = re.compile(r"\s+|--[^\n]*|#[^\n]*|/\*.*?\*/;?|\\[a-z][^\n]*", re.DOTALL)
_STATEMENT = re.compile(
    r"(?:create|alter|drop)\s+(?:\w+\s+){0,3}?(?:table|database|schema|view|index|function|procedure"
    r"|trigger|extension|sequence|type|user|role|keyspace)\b"
    r"|(?:insert|replace)\s+(?:\w+\s+){0,2}?(?:into\s|\[)|select\s"
    r"|with\s+(?:recursive\s+)?\w+\s+as\s*\("
    r"|update\s+\S+\s+set\s|delete\s+from\s|set\s+[@\w.]+\s*(?:=|\s(?:on|off|to|utf8)|\s\S+\son)"
    r"|use\s+[`\[\w\]]+\s*(?:;|go\b)|(?:begin|start)(?:\s+transaction)?\s*;|pragma\s+\w+\s*[=(;]"
    r"|lock\s+tables\s|copy\s+[^\n]+from\s+stdin|truncate\s|grant\s|delimiter\s|rem\s+inserting"
    r"|if\s+(?:not\s+)?(?:exists|object_id)\s*\(|declare\s+@|do\s+\$",
    re.IGNORECASE,
)
_DUMP_HEADER = re.compile(
    r"(?:mysql|mariadb|sql|database|cluster) (?:\S+ )?(?:dump|backup)|dumping data|data for name:"
    r"|pragma foreign_keys=off|lock tables|/\*!40\d\d\d|navicat|heidisql|script date:",
    re.IGNORECASE,
)
_INSERT = re.compile(
    r"(?:^|;)[ \t]*(?:insert|replace)\s+(?:ignore\s+|or\s+\w+\s+)?(?:into\s+)?"
    r"(?P<table>[^\s(]{1,200})\s*(?:\([^()]{0,9999}\)\s*)?"
    r"(?:overriding system value\s+)?values\s*\(\s*(?:(?:null|default)\s*,\s*)?(?:-?\d|[nex]?['\"])"
    r"(?P<rest>[^\n]{0,9999}(?:\n\s*\([^\n]{0,999}){0,30})"
    r"|^copy\s+(?P<copied>\S{1,200})[^\n]{0,9999}from stdin;\r?\n(?!\\\.)",
    re.IGNORECASE | re.MULTILINE,
)
_PRIVATE_VALUE = re.compile(r"\w@[\w-]+\.\w|\$2[aby]\$|\$P\$|pbkdf2")
_MIGRATION = re.compile(
    r"migrat|\bseed|^alter table \S+\s+add column", re.IGNORECASE | re.MULTILINE
)
_DOCUMENT_EXPORT = re.compile(
    r"""\s*\[?\s*\{\s*(?:"_id"\s*:\s*\{\s*"\$oid"|"_index"\s*:.{0,300}"_source")""", re.DOTALL
)
_DJANGO_ROW = re.compile(r'"model": "[\w.]*(?:user|session|customer|order)",\s*"pk"')


def is_sql(text: str) -> bool:
    """Whether the text starts as a script of SQL, and not as a program or a page that has some."""
    at = 0
    while (comment := _COMMENT.match(text, at)) and at < len(text):
        at = comment.end()
    is_named_a_dump = text.lstrip().startswith(("--", "/*", "#")) and _DUMP_HEADER.search(
        text[:500]
    )
    has_statement = _STATEMENT.match(text, at) or (is_named_a_dump and "\nINSERT INTO" in text)
    return bool(has_statement and (";" in text or re.search(r"(?i)\s(?:from|go|values)\b", text)))


def has_rows(text: str, start: str) -> bool:
    """Whether some SQL stores rows of data. `start` is the start of its file."""
    is_dump, rows = bool(_DUMP_HEADER.search(start)), 0
    for match in _INSERT.finditer(text):
        table = re.split(r"[.]", match["table"] or match["copied"])[-1].strip('`"[]').lower()
        if _BOOKKEEPING.search(table):
            continue
        if is_dump or match["copied"]:
            return True
        if not _LOOKUPS.search(table):
            rows += 1 + len(re.findall(r"\)\s*,\s*\(", match["rest"]))
            is_seed = rows <= _MAX_SEED_ROWS and _MIGRATION.search(start[:4096])
            if not is_seed or len(_PRIVATE_VALUE.findall(match["rest"])) > 1:
                return True
    return False


def is_document_export(text: str) -> bool:
    """Whether it is an export in JSON from MongoDB, Elasticsearch or Django."""
    return bool(_DOCUMENT_EXPORT.match(text) or (text[:1] == "[" and _DJANGO_ROW.search(text)))


def labels_of_sqlite(data: bytes) -> set[Label]:
    """Judge a database by its first rows. One that cannot be read is taken to have some."""
    labels = set()
    with closing(sqlite3.connect(":memory:")) as db:
        db.text_factory = lambda raw: raw.decode(errors="replace")
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2**20)
        db.set_progress_handler(lambda: 1, _MAX_SQLITE_STEPS)
        try:
            # These two bytes may ask for a write-ahead log, which needs a file.
            db.deserialize(data[:18] + b"\x01\x01" + data[20:])
            db.executescript("PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY")
            tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage LIMIT 1000"
            for (name,) in db.execute(tables).fetchall():
                labels |= _labels_of_table(db, str(name))
        except (sqlite3.Error, MemoryError, ValueError):
            labels.add(Label.DATABASE_ROWS)
    return labels or {Label.DATABASE_SCHEMA}


def _labels_of_table(db: sqlite3.Connection, name: str) -> set[Label]:
    if _BOOKKEEPING.search(name.lower()):
        return set()
    quoted = name.replace('"', '""')
    cursor = db.execute(f'SELECT * FROM "{quoted}" LIMIT {_SAMPLE_ROWS}')
    rows: list[list[Any]] = [[str(value)[:200] for value in row] for row in cursor]
    if not rows:
        return set()
    headings = [column[0] for column in cursor.description]
    if name.lower() in _PASSWORD_TABLES and re.search("(?i)password|a11", " ".join(headings)):
        return {Label.PASSWORD_STORE}
    values = [value for row in rows for value in row]
    return {Label.DATABASE_ROWS, *[Label.PERSONAL_DATA] * is_personal(headings, values)}
