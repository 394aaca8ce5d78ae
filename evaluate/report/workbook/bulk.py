"""The rows of the large sheets go round openpyxl, which takes over a second to load and save those of one sweep.

They are spliced into the saved file as XML, behind a comment that any other program drops when it saves. While the
comment is there, they are lifted out again before loading, and put back as they were.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from xml.sax.saxutils import escape

from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from ..listings import Cell
from ..text import cell_text

_START = re.compile(rb"<!--livek12bench rows of ([0-9a-f]+)-->")
_END = b"</sheetData>"
_HEADER_ONLY = re.compile(rb'(<dimension ref="A1:[A-Z]+)1"')


def rows_xml(rows: Iterable[Sequence[Cell]], width: int, styles: Mapping[tuple[int, int], int]) -> bytes:
    """The rows below a header. `styles` has style ids by position in `rows`."""
    letters = [get_column_letter(column + 1) for column in range(width)]
    parts = []
    for index, row in enumerate(rows):
        number = index + 2
        parts.append(f'<row r="{number}">')
        for column, value in enumerate(row):
            start = f'<c r="{letters[column]}{number}" s="{styles.get((index, column), 0)}"'
            if value is None or value == "":
                parts.append(f"{start}/>")
            elif isinstance(value, str):
                text = escape(cell_text(value))
                parts.append(f'{start} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
            else:
                parts.append(f"{start}><v>{value:.15g}</v></c>")
        parts.append("</row>")
    return "".join(parts).encode()


def lift_out(content: bytes) -> tuple[bytes, dict[str, bytes]]:
    """The file without those rows, and the rows by their sheet's title."""
    lifted = {}

    def without_rows(name: str, part: bytes) -> bytes:
        if not (name.startswith("xl/worksheets/") and (start := _START.search(part))):
            return part
        end = part.index(_END, start.end())
        lifted[bytes.fromhex(start[1].decode()).decode()] = part[start.end() : end]
        return part[: start.start()] + part[end:]

    return _repacked(content, without_rows, zipfile.ZIP_STORED), lifted


def splice_in(content: bytes, rows: Mapping[Worksheet, bytes]) -> bytes:
    """`content` is what openpyxl has just saved, in which these sheets have only their header."""
    sheets = {sheet.path.lstrip("/"): sheet for sheet in rows}

    def with_rows(name: str, part: bytes) -> bytes:
        if name not in sheets:
            return part
        title, body = sheets[name].title.encode().hex().encode(), rows[sheets[name]]
        part = _HEADER_ONLY.sub(rb'\g<1>%d"' % (body.count(b"<row ") + 1), part, count=1)
        return part.replace(_END, b"<!--livek12bench rows of %b-->%b%b" % (title, body, _END), 1)

    return _repacked(content, with_rows, zipfile.ZIP_DEFLATED)


def _repacked(content: bytes, change: Callable[[str, bytes], bytes], compression: int) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w", compression, compresslevel=2) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return packed.getvalue()
