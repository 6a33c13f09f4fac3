"""Archives and workbooks, with fixed dates so that a seed always gives the same bytes."""

import gzip
import io
import sys
import tarfile
import zipfile
from collections.abc import Mapping
from xml.sax.saxutils import escape

from benchmarks.estate.planting import as_bytes
from benchmarks.estate.rows import Rows

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Members = Mapping[str, str | bytes]

_SCHEMAS = "http://schemas.openxmlformats.org"
_SHEETS = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-"


def as_gzip(content: str | bytes) -> bytes:
    return gzip.compress(as_bytes(content), 6, mtime=0)


def as_zstd(content: str | bytes) -> bytes:
    return zstd.compress(as_bytes(content))


def as_zip(members: Members) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            info = zipfile.ZipInfo(name, (2024, 3, 4, 2, 0, 0))
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def as_tar(members: Members) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            info, data = tarfile.TarInfo(name), as_bytes(content)
            info.size, info.mtime = len(data), 1_709_517_600
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def _relationships(*links: tuple[str, str]) -> str:
    items = "".join(
        f'<Relationship Id="rId{number}" Type="{_LINKS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(links, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{items}</Relationships>'


def as_workbook(table: Rows, title: str = "") -> bytes:
    """One sheet with shared strings, as Excel saves it. A title goes above the headings."""
    lines = [[title], []] if title else []
    lines += [list(table[0]), *(list(row.values()) for row in table)]
    strings: dict[str, int] = {}
    data = ""
    for number, line in enumerate(lines, 1):
        cells = "".join(
            f'<c r="{chr(65 + at)}{number}" t="s">'
            f"<v>{strings.setdefault(text, len(strings))}</v></c>"
            for at, text in enumerate(line)
        )
        data += f'<row r="{number}">{cells}</row>'
    shared = "".join(f"<si><t>{escape(text)}</t></si>" for text in strings)
    overrides = "".join(
        f'<Override PartName="/xl/{name}.xml" '
        f'ContentType="{_TYPE}officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in [
            ("workbook", "sheet.main"),
            ("worksheets/sheet1", "worksheet"),
            ("sharedStrings", "sharedStrings"),
        ]
    )
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPE}package.relationships+xml"/>'
        f"{overrides}</Types>",
        "_rels/.rels": _relationships(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook {_SHEETS} xmlns:r="{_LINKS}"><sheets>'
        '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _relationships(
            ("worksheet", "worksheets/sheet1.xml"), ("sharedStrings", "sharedStrings.xml")
        ),
        "xl/worksheets/sheet1.xml": f"<worksheet {_SHEETS}>"
        f"<sheetData>{data}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {_SHEETS}>{shared}</sst>",
    }
    declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    return as_zip({name: declaration + text for name, text in parts.items()})
