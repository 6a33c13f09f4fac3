"""Recognise tables of personal data or of passwords, by their headings and their values."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from search.inspection.values import is_placeholder, words_of
from search.values.inspection import Label

MIN_PEOPLE = 3
_MIN_ADDRESSES_ALONE = 10
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 500
_MAX_HEADING_CHARACTERS = 60

# A heading is tested as its words in lower case, joined with nothing.
_HEADINGS = {
    "person": r"(?:first|last|given|family|full|sur|fore|middle|maiden|[fl])name|^(?:first|last)$"
    r"|(?:customer|employee|patient|student|member|holder|guest|donor|client|applicant)(?:name)?$"
    r"|^(?:vor|nach|achter|voor)na+me?$|^pr.?nom|^apellido|^cognome|^sobrenome",
    "name": r"^(?:display|user|contact|billing|shipping)?name$|^nom(?:bre|e)?$|^naam$|^login$",
    "email": r"e?mail(?:add?ress?e?)?\d?$|^correo|^courriel",
    "phone": r"phone|mobile|^tel(?:efon\w*|.?fono)?$|^cell$|msisdn|^handy",
    "address": r"address\d?$|addressline|street|post(?:al)?code|^zip|^adres|^stra.{1,2}e|^plz$",
    "private": r"birth|^dob$|^born$|geburts|geboorte|naissance|nacimiento|ssn$|socialsecurity"
    r"|^nino$|^ni(?:number|no)$|national(?:id|insurance)|passport|taxid|^(?:bsn|cpf|dni|mrn|pan)$"
    r"|nhs|licen[cs]enumber|iban|card(?:number|no)|creditcard|^ccnum|accountnumber|bankaccount"
    r"|salary|(?:gross|net)pay|gehalt|salaire|diagnos|medication",
    "password": r"pass(?:word|wd|wort)?(?:hash)?$|^pwd?$|motdepasse",
    "account": r"^(?:login)?(?:user(?:name|id)?|login(?:name)?|account|ur[il]|(?:web)?site|host)$",
    "thing": r"^(?:store|branch|shop|office|depot|venue|station|clinic|warehouse)"
    r"(?:name|id|no|code)?$|opening|hours$|^opens"
    r"|^(?:version|homepage|licen[cs]e|dist|orcid|affiliation|commit|sha)$",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _HEADINGS.items()}
_EMAIL = re.compile(r"([\w.+'-]{1,64})@[\w-]+(?:\.[\w-]+)+")
_SHARED_MAILBOX = re.compile(
    r"info|sales|support|contact|office|hello|admin|no-?reply|service|store|shop|branch|help|press"
    r"|team|billing|accounts|orders|enquir|inquir|reception|jobs|careers|security|webmaster"
)
_NUMBER = re.compile(r"[+(]?(?:[A-Z]{2})?\d[\d ()./A-Z-]{5,40}")
_JSON_FIELD = re.compile(r'"([^"\\\n]{1,60})"\s*:\s*(?:"([^"\n]{0,200})"|([-\d.]+)|[\[{])')
_XML_FIELD = re.compile(r"<([\w:.-]{1,60})(?: [^<>]{0,200})?>([^<>]{1,200})</")
_CELL_TEXT = re.compile(r"<(?:t|text:p|Data)(?: [^<>]{0,200})?>([^<]{1,200})<")
_SPREADSHEET = re.compile(r"<(?:sst|worksheet|Workbook|office:spreadsheet)\b")
_XLS_TEXTS = re.compile(rb"\xfc\0.[\0-\x20]...\0...\0(?=[^\0]\0[\0\x01][^\0])", re.DOTALL)
_PASSWORD_EXPORT = re.compile(
    r'"encryptedPassword"\s*:\s*"[\w+/]{20}|<KeePassFile>|\*\*\*5642bee8-a5ff-11dc'
    r'|"login"\s*:\s*\{.{0,600}?"password"\s*:\s*"(?=.{0,300}"totp")|"encKeyValidation_DO_NOT_EDIT"',
    re.DOTALL,
)
_EXPORT_WORDS = ("encryptedPassword", "<KeePassFile>", "5642bee8", '"totp"', "encKeyValidation")
_HEADING_WORDS = "mail name naam nom pass pwd phone birth ssn iban card".split()


def label_of_table(text: str) -> Label | None:
    """Judge the start of a text that may be CSV, JSON, XML, vCards or a workbook's sheet."""
    first = text.lstrip()[:1]
    if first in "[{<" and _has_any(text, _EXPORT_WORDS) and _PASSWORD_EXPORT.search(text):
        return Label.PASSWORD_STORE
    if text.startswith("BEGIN:VCARD") and text.count("BEGIN:VCARD") >= MIN_PEOPLE:
        return Label.PERSONAL_DATA
    if first == "<" and _SPREADSHEET.search(text[:4096]):
        return _label_of_sheet(_CELL_TEXT.findall(text))
    if first in "[{<":
        start = text[:8192].lower()
        if not _has_any(start, _HEADING_WORDS) or _has_any(start[:1024], ("<html", "<svg")):
            return None
        pattern = _XML_FIELD if first == "<" else _JSON_FIELD
        return _label_of_records([(match[1], match[2] or "") for match in pattern.finditer(text)])
    return _label_of_delimited(text)


def _has_any(text: str, words: Iterable[str]) -> bool:
    """This is many times quicker than a regular expression."""
    return any(word in text for word in words)


def label_of_old_workbook(data: bytes) -> Label | None:
    """Judge the start of an .xls file by its table of texts, each of which follows its length."""
    if not (table := _XLS_TEXTS.search(data)):
        return None
    cells, at = list[str](), table.end()
    while len(cells) < _SAMPLE_CELLS and (length := int.from_bytes(data[at : at + 2], "little")):
        is_wide = data[at + 2 : at + 3] == b"\x01"
        start, at = at + 3, at + 3 + length * (1 + is_wide)
        cells.append(data[start:at].decode("utf-16-le" if is_wide else "latin-1", "replace"))
    return _label_of_sheet(cells)


def _label_of_sheet(cells: list[str]) -> Label | None:
    """A workbook keeps its texts apart from their places, but in order, so headings come first."""
    headings = []
    for cell in cells[:40]:
        if _EMAIL.fullmatch(cell) or _NUMBER.fullmatch(cell):
            break
        headings.append(cell)
    kinds = _kinds_of(headings[:12])
    if {"password", "account"} <= kinds and "person" not in kinds and cells[6:]:
        return Label.PASSWORD_STORE
    return Label.PERSONAL_DATA if is_personal(headings, cells) else None


def _label_of_records(fields: list[tuple[str, str]]) -> Label | None:
    counts = Counter(key for key, _ in fields)
    least = max(MIN_PEOPLE, max(counts.values(), default=0) // 8)
    headings = {key for key, count in counts.items() if count >= least}
    # A manifest lists its authors in much the same way.
    is_manifest = not counts.keys().isdisjoint(
        {"authors", "contributors", "maintainers", "developer"}
    )
    values = [value for key, value in fields if key in headings]
    return Label.PERSONAL_DATA if not is_manifest and is_personal(headings, values) else None


def _label_of_delimited(text: str) -> Label | None:
    lines = text.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS]
    # A title or a comment may come before the headings.
    for number, line in enumerate(lines[:4]):
        delimiter = max(",;\t|", key=line.count)
        if (
            len(line) < 4096
            and _has_any(line.lower(), _HEADING_WORDS)
            and not _has_any(line, "=:{")
        ):
            with suppress(csv.Error):
                headings, *rows = csv.reader(lines[number:], delimiter=delimiter)
                fitting = [row for row in rows if len(row) == len(headings)]
                is_table = 2 * len(fitting) >= len([row for row in rows if row])
                if is_table and (label := _label_of_rows(headings, fitting)):
                    return label
    return None


def _label_of_rows(headings: list[str], rows: list[list[str]]) -> Label | None:
    kinds = _kinds_of(headings)
    if "password" in kinds and kinds & {"account", "email"}:
        column = next(i for i, heading in enumerate(headings) if "password" in _kinds_of([heading]))
        passwords = {row[column].strip() for row in rows}
        if any(len(value) > 5 and not is_placeholder(value) for value in passwords):
            return Label.PASSWORD_STORE
    values = (value.strip() for row in rows for value in row)
    return Label.PERSONAL_DATA if is_personal(headings, values) else None


def _kinds_of(headings: Iterable[str]) -> set[str]:
    keys = {"".join(words_of(h)) for h in headings if len(h) <= _MAX_HEADING_CHARACTERS}
    return {name for name, pattern in _PATTERNS.items() if any(map(pattern.search, keys))}


def is_personal(headings: Sequence[str] | set[str], values: Iterable[str]) -> bool:
    """Whether the headings are about people, and enough distinct values bear that out."""
    kinds = _kinds_of(headings)
    if not kinds & {"email", "phone", "address", "private"}:
        return False
    if "thing" in kinds and not kinds & {"person", "private"}:
        return False
    distinct = set(values)
    mailboxes = (match[1].lower() for match in map(_EMAIL.fullmatch, distinct) if match)
    emails = sum(not _SHARED_MAILBOX.match(mailbox) for mailbox in mailboxes) * ("email" in kinds)
    numbers = sum(bool(_NUMBER.fullmatch(value)) for value in distinct)
    is_named = bool(kinds & {"person", "name"})
    if emails >= (MIN_PEOPLE if is_named or kinds & {"phone", "private"} else _MIN_ADDRESSES_ALONE):
        return True
    if "private" in kinds and is_named:
        return numbers >= MIN_PEOPLE or len(distinct) >= 5 * len(headings) * ("person" in kinds) > 0
    return "person" in kinds and bool(kinds & {"phone", "address"}) and numbers >= MIN_PEOPLE
