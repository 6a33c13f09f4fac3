"""Tell a secret's value from a placeholder, a reference or a word."""

import base64
import re
from enum import IntEnum

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w\s./:-]")
_CAMEL_CASE = re.compile(r"[a-z]{2,}(?:[A-Z][a-z]{2,}){2,}[,;]?")
_CODE = re.compile(
    r"""(?:[A-Za-z_]{4}|[a-z]\.[a-z_]{3})\((?:$|[\w$.:]*\)|[a-z_]+=|["'$][\w\\])  # A call
    | ^[{\[]" | ",$ | ===[ \w] | \$[a-z_]{2,}-> | ^\$[a-z]+[A-Z][A-Za-z]+\.$
    | ^["']\ ?[.,+]\ ?(?:\$|[\w.]+\() | ^\ ?[.+]\ ?[$a-z][\w$.\[\]]*\ ?[.+]\ ?$  # Joined strings
    | ,[a-z]+\.[a-z]+=  # Minified
    | ^(?:[A-Z][A-Za-z]+\\{1,2}){2}  # A class of PHP
    | </[a-z]+> | <[a-z]+\ [a-z]+= | \)\]\( | ^&(?:\#39|quot|lt);  # Markup
    | [{;][a-z-]{3,}:[\w.]+[;}] | ^[\#.][a-z]+[_-][a-z_-]+$  # Styles and their selectors
    | ^(?:(?:first|last|nth)-|not\(|(?:visited|hover|focus|active|before|after|checked),?$)
    | \\u[\da-fA-F]{4} | ^\\x[\da-f]{2} | \\[dws][+*)] | \[(?:A-Z|a-z|0-9)  # Escapes and patterns
    """,
    re.VERBOSE,
)
_REFERENCE = re.compile(
    r"""\$\{[^}]*\}|\{\{.*\}\}|<%.*%>|<\?(?:php|=)|\#\{.+\}|%\(\w+\)s|\$\([\w. /-]+\)|\{%.*%\}
    | \{[a-z_][a-z_.\[\]'"]*\}|\{[A-Z_]+\}|\{\d?\}|\{\$\w|<[a-z _-]+>|<[A-Z _-]+>
    | ^(?:\$\{|\{\{|\$\(|<%|\$env:|%env\(|!\w+$|\*[a-z_-]+$|&[a-z_-]+$)
    | ^(?:\$(?:[A-Z_][A-Z_\d]*|[a-z_]+(?:[A-Z][a-z]+)*\d?|(?:[A-Z][a-z]+)+)(?:$|\[|->|[.,;)])
      | <.*>$ | \[[\w .-]*\]$ | %[\w.]+%$ | @[\w.]+@$ | __\w+__$ | \#\#?\w+\#\#?$ | %[sd](?:$|\\n)
      | :[a-z_]+$ | (?:[a-z_]+(?::[^|]*)?\|)+[a-z_]+(?::[^|]*)?$ | [a-z]+[ ](?:-|.*[ ]\|[ ])
      | ENC[\[(] | \{cipher\} | \{vault\} | @Microsoft\.KeyVault | \$ANSIBLE_VAULT | \(\(.*\)\)$
      | (?:vault|env|file|arn|ssm|secrets?|classpath|ref|kms|encrypted|sha\d+|urn|pkcs11):
      | \w+:// | (?:~|\.\.?)?/[a-z_.-]+(?:/|$) | [A-Za-z]:[\\/] | [a-z_-]+(?:/[a-z\d_.-]+){2,}$
      | (?:process\.env|os\.environ|ENV\[|var\.|local\.|data\.|module\.|secrets\.|import\.meta)
      | (?:anon|guest|ftp|user)[a-z]*@
      | (?:\^|\(\?).*[$)+*]$ )
    | \.(?:pem|key|json|txt|ya?ml|crt|p12|jks|php|html?|py|js|conf|png|svg|gpg)$""",
    re.VERBOSE,
)
_MASK = re.compile(r"([xX*.#?0•_])\1{4}|\.\.\.|…|(?i:abcdefg|1234567|qwerty|deadbeef|a1b2c3d4)")
_MARKER = re.compile(
    r"example|change.?(?:me|this|it)|placeholder|replace.?(?:me|this|with)|redacted|dummy|sample"
    r"|not.?(?:a.?)?(?:real|secret|set|used)|your.{0,20}(?:key|token|secret|pass)|goes.?here"
)
_MARKER_WORDS = frozenset(
    """your yours here todo tbd fixme xxx fake mock insert enter put fill replace change test
    testing foo foobar removed hidden masked generate generated choose insecure unsafe""".split()
)
# A value made only of these, and of a few digits, is a default, a label or a name in a program.
_COMMON_WORDS = frozenset(
    """password passwords passwd pass passphrase pwd pw secret secrets key keys token tokens
    salt api my the a an some any very super top long random strong secure unique new
    old current same other user username db database app application client server root
    dev development local default demo id value string str text hash hashed auth access
    private public jwt session cookie bearer basic none null nil true false yes no on
    off undefined empty unset required optional disabled enabled postgres postgresql
    mysql mariadb mongo redis guest wordpress homestead sail docker vagrant minio
    minioadmin rabbitmq elastic keyboard cat scott tiger abc bar baz field input confirm
    confirmation name type file path env sha md base utf bcrypt argon pbkdf scram hs rs
    aes v oauth plain credentials creds include omit origin prompt ask always never only
    in for production prod is this to be of and with proxy login word phrase smtp mail
    email hello world tls ssl cert x y z mypassword mypass mysecret mysecretpassword
    mysecretkey supersecret topsecret secretkey secretpassword rootpassword rootpass
    dbpassword dbpass userpass userpassword newpassword apikey testpass testpassword
    devpassword pmapass somepassword strongpassword securepassword""".split()
)
_LEET = str.maketrans("@$0345", "asoeas")
# The starts of keys and hashes that manuals, emulators and project templates give to everyone.
_DOCUMENTED: tuple[str, ...] = (
    "Eby8vdM02xNO",
    "C2y6yDjf5/R+",
    "92IXUNpkjO0r",
    "TKh8H1.PfQx3",
    "4eC39HqLyjWD",
)
_DOCUMENTED += ("16C7e42F292c", "SflKxwRJSMeK", "QWxhZGRpbjpv", "BQokikJOvBiI", "6LeIxAcTAAAA")
_DOCUMENTED += ("mF_9.B5f-4", "2YotnFZFEjr1", "tGzv3JOkF0XG", "7Fjfp0ZBr1Kt", "gX1fBat3bV")


class Strength(IntEnum):
    """How surely a value is a secret, given that it is no placeholder."""

    WORDS = 1
    """Letters alone, which may as well be a label or a name."""
    MIXED = 2
    """Words with digits or symbols, as people make up."""
    RANDOM = 3


def words_of(text: str) -> list[str]:
    """Split a name or a value at its capitals, digits and punctuation, into lower-case words."""
    return [word.lower() for word in _WORD.findall(text)]


def strength_of(value: str) -> Strength:
    is_translation = len(value.encode(errors="replace")) > len(value) + 4
    is_sentence = " " in value and (len(value) < 32 or value.count(" ") * 10 > len(value))
    if is_translation or is_sentence or _CAMEL_CASE.fullmatch(value):
        return Strength.WORDS
    pieces = len(_PIECE.findall(value))
    is_hex = re.fullmatch(r"[\da-f-]{16,}|[\dA-F-]{16,}", value) and not value.isdigit()
    if is_hex or (len(value) >= 10 and pieces * 3.3 >= len(value) and value.isascii()):
        return Strength.RANDOM
    if re.search(r"[A-Za-z\d]{20}", value) and pieces * 4.5 >= len(value):
        return Strength.RANDOM
    is_mixed = re.search(r"[\d!@#$%^&*+?~]", value) and re.search(r"[^\W\d_]", value)
    return Strength.MIXED if is_mixed and " " not in value else Strength.WORDS


def is_common(words: list[str]) -> bool:
    """Whether any of the words is one that programs and labels use."""
    return not _COMMON_WORDS.isdisjoint(words)


def is_example(value: str) -> bool:
    """Whether something in the form of a key is masked, or is a manual's example."""
    if _MASK.search(value) or _MARKER.search(value.lower()):
        return True
    return any(start in value for start in _DOCUMENTED) or len(set(value)) < 4


def is_placeholder(value: str) -> bool:
    if _REFERENCE.search(value) or _CODE.search(value) or is_example(value):
        return True
    if decoded := from_base64(value):
        return is_placeholder(decoded)
    if strength_of(value) == Strength.RANDOM and len(value) >= 16:
        return False
    words = words_of(value)
    if not _MARKER_WORDS.isdisjoint(words):
        return True
    if "".join(words_of(value.rstrip("!123").translate(_LEET))) in (
        "password",
        "secret",
        "seceret",
    ):
        return True
    digits = "".join(re.findall(r"\d", value))
    is_plain_number = digits in "123456" or digits in ("256", "384", "512", "64", "32")
    return _COMMON_WORDS.issuperset(words) and (is_plain_number or not words)


def from_base64(value: str) -> str | None:
    """Return the text that a value encodes, if it is printable text in base 64."""
    if len(value) % 4 or len(value) < 8:
        return None
    try:
        text = base64.b64decode(value, validate=True).decode("ascii").rstrip("\n")
    except ValueError:
        return None
    return text if text.isprintable() else None
