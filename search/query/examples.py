"""The examples on the Syntax page. Tests check that each one finds something in the demo."""

from typing import NamedTuple

from search.query.fields import EMPTY_MD5


class Example(NamedTuple):
    example: str
    meaning: str


EXAMPLES = {
    "Words": [
        Example("backup", "The path or the host name contains it, in any letter case."),
        Example('"annual report"', r"The same, taken literally. Inside quotes, write \" and \\."),
        Example(EMPTY_MD5, "A word of 32, 40 or 64 hex digits also matches as a hash."),
        Example(
            "https://shop.sample.example.com/backup/",
            "A pasted URL finds that file, or what is under that directory.",
        ),
        Example("c++", "A + or - inside a word is just a character."),
        Example("*", "Everything, as an empty query does."),
    ],
    "Fields": [
        Example("country:NL", "Look in one field. Later colons belong to the value."),
        Example("extension:(sql bak)", "Any of these values."),
        Example("filename:=README", "The whole value, with exact letter case."),
        Example("sha256:*", "The value is known."),
        Example("status:any .env", "Without status, results hold only the files that are present."),
    ],
    "Combining": [
        Example("backup extension:sql", "All of the terms. AND between them means the same."),
        Example("id_rsa OR id_ed25519", "Any of them. Operators are upper-case."),
        Example("config -directory:site-packages", "Not this one. NOT before it means the same."),
        Example("-country:CA", "A negation keeps the files whose value is unknown."),
        Example(
            "(extension:sql OR extension:zip) NOT host:example.org",
            "Brackets group. Without them, NOT binds tightest, then AND, then OR.",
        ),
    ],
    "Patterns": [
        Example(
            "filename:db*.sql",
            "An unquoted * makes a pattern for the whole value. %, _ and ? are ordinary.",
        ),
        Example("*.sql", "On its own, a pattern is for the file name."),
        Example(
            r'filename:~"dump-[0-9]+\.sql"',
            "A regular expression for the whole of a filename, directory or host, with exact "
            r"letter case. It may use literals, the dot, classes, groups, alternatives, repeats "
            r"up to 255, and ASCII \d, \w and \s.",
        ),
    ],
    "Sizes and times": [
        Example("size:>10MB", "Compare with >, >=, < or <=. Units are powers of 1024."),
        Example(
            "modified:>=2025-08-07",
            "A date stands for its whole UTC day, so > starts after it ends.",
        ),
        Example("modified:2025-08-07T14:39:13Z", "A time is in UTC unless it has an offset."),
        Example("last_seen:>now-52w", "Count back from now in hours (h), days (d) or weeks (w)."),
    ],
    "LeakIX style": [
        Example(
            "+host:example.com +(extension:sql extension:bak) -path:test",
            "A + anywhere switches the style: + marks what is required, unmarked terms are "
            "alternatives, and a AND b means +a +b.",
        ),
        Example(
            "+extension:sql backup",
            "Beside a + term, an unmarked one does not filter at all. The page says so.",
        ),
    ],
}
