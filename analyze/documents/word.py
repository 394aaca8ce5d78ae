"""Reads a Word file paragraph by paragraph, with every formula and picture at its place in the line."""

import functools
import itertools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import docx
from docx.oxml.ns import qn
from lxml import etree  # type: ignore[import-untyped]

from livek12bench.evaluate.errors import InputError

from .limits import MAX_UNPACKED_BYTES, MEGABYTE
from .records import Document, Line, html_table, is_red, with_formulas_named
from .symbols import doubt_of, readable
from .word_lists import Lists
from .word_objects import Objects, field_formula, local_name, value_of

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what both an encrypted file and an old .doc start with
_UNSEEN = {"Fallback", "pPr", "rPr", "rt"}
_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MOST_CELL_LINES = 12  # a table with a fuller cell only lays out the page
_NUMBER_CELL = re.compile(r"\d{1,2}[.．、]")
_QUESTION_LENGTH = 12  # characters; beside a number, a longer cell is no key in a table of keys


class _Span(NamedTuple):
    text: str
    tag: str = ""
    doubt: str = ""


def read_word(path: Path) -> Document:
    with path.open("rb") as file:
        if file.read(4) == _COMPOUND_FILE:
            raise InputError(f"{path} is encrypted, or in Word's old format. Save it as .docx, without a password.")
    try:
        with zipfile.ZipFile(path) as package:
            if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB, which is the limit."
                )
        source = docx.Document(str(path))
    except InputError:
        raise
    except Exception:  # noqa: BLE001 - zipfile, zlib, lxml and python-docx each have errors of their own
        raise InputError(f"{path} is damaged, or is no Word file. Open it in Word, and save it again.") from None
    document = Document()
    _as_printed(source.element.body)
    document.lines = list(_Body(source, document).lines(source.element.body))
    return document


def _as_printed(body: Any) -> None:
    """Accepts tracked changes, and unwraps what only marks text. A paragraph that is gone takes no number."""
    for row in body.xpath(".//w:tr[w:trPr/w:del]"):
        row.getparent().remove(row)
    ended = body.xpath(".//w:p[w:pPr/w:rPr[w:del or w:moveFrom]]")
    etree.strip_elements(body, *map(qn, ("w:del", "w:moveFrom", "w:sdtPr", "w:pPrChange", "w:rPrChange")))
    etree.strip_tags(body, *map(qn, ("w:ins", "w:moveTo", "w:sdt", "w:sdtContent", "w:customXml")))
    for paragraph in reversed(ended):  # its end was deleted, so it runs into the next
        if (following := paragraph.getnext()) is not None and local_name(following) == "p":
            at = int(following.find(qn("w:pPr")) is not None)
            following[at:at] = [child for child in paragraph if local_name(child) != "pPr"]
            paragraph.getparent().remove(paragraph)


class _Body:
    def __init__(self, source: Any, document: Document) -> None:
        self._lists, self._objects = Lists(source), Objects(source.part, document)
        self._styles = {style.get(qn("w:styleId")): style for style in source.styles.element}
        self._fields: list[str] = []  # the instructions of the fields that are open

    def lines(self, parent: Any) -> Iterator[Line]:
        for child in parent:
            name = local_name(child)
            if name == "p":
                yield from self._paragraph(child)
            elif name == "tbl":
                yield from self._table(child)
            elif name not in _UNSEEN:
                yield from self.lines(child)

    def _paragraph(self, paragraph: Any) -> Iterator[Line]:
        boxes: list[Any] = []
        runs = [_Span(self._lists.label(paragraph)), *self._runs(paragraph, boxes)]
        text = ""
        for tag, group in itertools.groupby(runs, lambda run: run.tag):
            words = "".join(run.text for run in group)
            if tag == "u":
                words = re.sub(r"\s{2,}|^\s+$", "____", words)
            elif tag and words.strip():
                words = re.sub(r"\S(.*\S)?", rf"<{tag}>\g<0></{tag}>", words)
            text += words
        doubt = next((run.doubt for run in runs if run.doubt), doubt_of(text))
        if text.strip() or doubt:
            yield from (Line(with_formulas_named(line.strip()), None, doubt) for line in text.strip().split("\n"))
        for box in boxes:
            yield from self.lines(box)

    def _runs(self, parent: Any, boxes: list[Any], tag: str = "") -> Iterator[_Span]:
        for child in parent:
            name = local_name(child)
            if name == "r":
                if (own := self._tag(child)) is not None:
                    yield from self._runs(child, boxes, own)
                    if doubt := self._doubt(child):
                        yield _Span("", own, doubt)
            elif name == "t":
                text, font = child.text or "", value_of(parent, "w:rPr/w:rFonts", "ascii")
                if font == "Symbol":  # in which p is printed as π
                    text = re.sub("[!-~]", lambda char: chr(0xF000 | ord(char[0])), text)
                yield _Span(readable(text, font or "symbol").replace("$", r"\$"), tag)
            elif name == "sym":
                char = chr(0xF000 | int(child.get(qn("w:char"), "0"), 16))
                yield _Span(readable(char, child.get(qn("w:font"), "")), tag)
            elif name in _SIGNS:
                yield _Span(_SIGNS[name], tag)
            elif name in ("oMath", "object", "drawing", "pict"):
                text, doubt = self._objects.read(child, boxes)
                yield _Span(text, "", doubt)
            elif name in ("fldChar", "instrText", "fldSimple"):
                yield from self._field(child, tag)
                yield from self._runs(child, boxes, tag)
            elif name not in _UNSEEN:
                yield from self._runs(child, boxes, tag)

    def _field(self, element: Any, tag: str) -> Iterator[_Span]:
        """An EQ field is a formula that has its instruction, and no text."""
        step, instruction = element.get(qn("w:fldCharType")), element.get(qn("w:instr"))
        if step == "begin":
            self._fields.append("")
        elif step == "end" and self._fields:
            instruction = self._fields.pop()
        elif element.text and self._fields:
            self._fields[-1] += {"sub": "_{%s}", "sup": "^{%s}"}.get(tag, "%s") % element.text
        if instruction:
            text, doubt = field_formula(instruction)
            yield _Span(text, "", doubt)

    def _setting(self, run: Any, name: str) -> str:
        style = self._styles.get(value_of(run, "w:rPr/w:rStyle") or "")
        found = value_of(run, f"w:rPr/w:{name}") or value_of(style, f"w:rPr/w:{name}") or ""
        return "" if found in ("0", "false", "none") else found

    def _doubt(self, run: Any) -> str:
        """What is printed, but cannot be said in text."""
        text = "".join(node.text or "" for node in run.findall(qn("w:t"))).strip()
        if run.find(qn("w:footnoteReference")) is not None:
            return "it has a footnote, which is not read"
        if text and (self._setting(run, "strike") or self._setting(run, "dstrike")):
            return f"{text[:20]} is struck out"
        return "a digit has a dot, as in a recurring decimal" * bool(text.isdigit() and self._setting(run, "em"))

    def _tag(self, run: Any) -> str | None:
        """None for a run that is not to be seen."""
        setting = functools.partial(self._setting, run)
        is_text = run.find(qn("w:t")) is not None
        is_speck = setting("sz").isdigit() and int(setting("sz")) < 6  # in half points: a publisher's watermark
        if setting("vanish") or (is_text and is_speck):
            return None
        if script := {"subscript": "sub", "superscript": "sup"}.get(setting("vertAlign")):
            return script
        # A power may also be made by hand, of small type that is raised. Both are in half points.
        size, shift = (
            int(setting(name)) if re.fullmatch(r"-?\d+", setting(name)) else 0 for name in ("sz", "position")
        )
        if is_text and 0 < size <= 16 and abs(shift) >= 3:
            return "sup" if shift > 0 else "sub"
        colour = bytes.fromhex(setting("color")) if re.fullmatch("[0-9A-Fa-f]{6}", setting("color")) else bytes(3)
        if is_text and (is_red(*colour) or min(colour) > 245):  # a key may also be hidden in white
            return "mark"
        return "u" if setting("u") else ""

    def _table(self, table: Any) -> Iterator[Line]:
        rows = [
            [(cell, list(self.lines(cell))) for cell in row.findall(qn("w:tc"))] for row in table.findall(qn("w:tr"))
        ]
        cells = [lines for row in rows for _, lines in row]
        if all(len(row) < 2 for row in rows) or max(map(len, cells)) > _MOST_CELL_LINES:
            yield from itertools.chain(*cells)
            return
        texts = [["\n".join(line.text for line in lines) for _, lines in row] for row in rows]
        if all(len(row) == 2 and _NUMBER_CELL.fullmatch(row[0]) for row in texts) and any(
            len(row[1]) > _QUESTION_LENGTH for row in texts
        ):
            for (_, (number,)), (_, lines) in rows:  # the table only sets each number beside its question
                first, *others = lines or [Line("")]
                yield from (Line(f"{number.text} {first.text}", None, first.doubt), *others)
            return
        grid: list[list[tuple[str, int, int]]] = []
        above: dict[int, tuple[int, int]] = {}  # by column: where in the grid the cell over it stands
        for row, source in zip(rows, table.findall(qn("w:tr")), strict=True):
            column = int(value_of(source, "w:trPr/w:gridBefore") or 0)
            grid.append([("", 1, column)] if column else [])
            for cell, lines in row:
                across = int(value_of(cell, "w:tcPr/w:gridSpan") or 1)
                if value_of(cell, "w:tcPr/w:vMerge") not in (None, "restart") and column in above:
                    y, x = above[column]
                    grid[y][x] = (grid[y][x][0], grid[y][x][1] + 1, across)
                else:
                    above[column] = (len(grid) - 1, len(grid[-1]))
                    grid[-1].append((" ".join(line.text for line in lines), 1, across))
                column += across
        yield Line(html_table(grid), None, next((line.doubt for lines in cells for line in lines if line.doubt), ""))
