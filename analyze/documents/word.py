"""Reads a Word file paragraph by paragraph, with every formula and picture at its place in the line.

What a paragraph prints is either in its text, or the line gets a warning: an element that is not known here is one.
"""

import functools
import html
import io
import itertools
import math
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsmap, qn
from lxml import etree  # type: ignore[import-untyped]
from metafile_render import MetafileError, render_metafile
from PIL import Image, ImageOps

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.rendering import as_seen

from .mathtype import metafile_equation, mtef_latex, object_latex
from .records import MAX_UNPACKED_BYTES, MEGABYTE, Document, Line, html_table, is_red, picture_link
from .symbols import UnreadFormula, decoded, encoding_of, warning_of
from .word_formulas import field_latex, local_name, office_math_latex

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what both an encrypted file and an old .doc start with
_UNPRINTED = re.compile(
    r"\w+Pr|Fallback|(bookmark|comment|move|perm|customXml)\w+|proofErr|lastRenderedPageBreak|softHyphen|(ff|fld)Data"
)
_WRAPPERS = {"hyperlink", "smartTag", "AlternateContent", "Choice", "oMathPara", "dir", "bdo"}
_UNREAD_PARTS = {"footnoteReference": "a footnote", "endnoteReference": "an endnote", "ruby": "words set over others"}
_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MOST_CELL_LINES = 12  # a table with a fuller cell only lays out the page
_EQ_FIELD = re.compile(r"\s*eq\b(.*)", re.IGNORECASE | re.DOTALL)
_LINK = re.compile(r"!\[\w*\]\([^)]*\)")
_CAPTION = re.compile(r"[(（]?(第? ?\d+ ?题图?|图 ?\w{1,2}|[甲乙丙丁]|备用图|Fig(ure|\.)? ?[\d.]+)[)）]?|")
# A figure in front of a question's number or a heading ends the question above, unless that one speaks of none.
_FIGURES_ABOVE = re.compile(r"(?:\s*!\[\]\([^)]*\))+\s*(?=\d+[.．、](?!\d)|[一二三四五六七八九十]+[、.．])")
_NUMBER_CELL = re.compile(r"\d{1,2}[.．、]")
_QUESTION_LENGTH = 12  # characters; beside a number, a longer cell is no key in a table of keys


class _Span(NamedTuple):
    text: str
    tag: str = ""
    warning: str = ""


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
    if document.files and not any(_LINK.sub("", line.text).strip() for line in document.lines):
        raise InputError(f"{path} holds only pictures. Save it as PDF, whose pages are then read by OCR.")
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


def value_of(element: Any, path: str, attribute: str = "val") -> str | None:
    """A switch that is given without a value is on."""
    found = None if element is None else element.find(path, nsmap)
    return None if found is None else found.get(qn(f"w:{attribute}"), "on" if attribute == "val" else None)


def _symbol_fonts(source: Any) -> set[str]:
    """Those that the file says have symbols at the codes of letters."""
    tables = [rel.target_part for rel in source.part.rels.values() if rel.reltype == RELATIONSHIP_TYPE.FONT_TABLE]
    fonts = [font for table in tables for font in parse_xml(table.blob)]
    return {font.get(qn("w:name")) for font in fonts if value_of(font, "w:charset") == "02"}


class _Body:
    def __init__(self, source: Any, document: Document) -> None:
        self._lists, self._objects = _Lists(source), _Objects(source.part, document)
        self._styles = {style.get(qn("w:styleId")): style for style in source.styles.element}
        self._symbol_fonts = _symbol_fonts(source)
        self._fields: list[str] = []  # the instructions of the fields that are open

    def lines(self, parent: Any) -> Iterator[Line]:
        for child in parent:
            name = local_name(child)
            if name == "p":
                yield from self._paragraph(child)
            elif name == "tbl":
                yield from self._table(child)
            elif name == "altChunk":
                yield Line(_NOT_DRAWN, None, "another document is inserted here; save the paper again in Word")
            elif not _UNPRINTED.fullmatch(name):
                yield from self.lines(child)

    def _paragraph(self, paragraph: Any) -> Iterator[Line]:
        floating: list[Any] = []
        spans = [_Span(self._lists.label(paragraph)), *self._spans(paragraph, floating)]
        text = ""
        for tag, group in itertools.groupby((span for span in spans if span.text), lambda span: span.tag):
            words = "".join(span.text for span in group)
            if tag == "u" and re.search(r"\s{2,}|^\s+$|[_▲]", words):
                words = re.sub(r"\s{2,}|^\s+$", "____", words)
            elif tag:
                words = re.sub(r"\S(.*\S)?", rf"<{tag}>\g<0></{tag}>", words)
            text += words
        warning = next((span.warning for span in spans if span.warning), warning_of(text))
        if above := _FIGURES_ABOVE.match(text):
            yield Line(above[0].replace("![]", "![floating]").strip(), None, warning)
            text = text[above.end() :]
        if text.strip() or warning:
            yield from (Line(line.strip(), None, warning) for line in (text.strip() or _NOT_DRAWN).split("\n"))
        for element in sorted(floating, key=_offset):
            yield from self._floating(element)

    def _floating(self, element: Any) -> Iterator[Line]:
        """It is anchored anywhere in the paragraph, so it is put after it."""
        if local_name(element) != "txbxContent":
            span = self._objects.read(element)
            yield from [Line(span.text, None, span.warning)] * bool(span.text)
            return
        for line in self.lines(element):
            is_caption = _CAPTION.fullmatch(_LINK.sub("", line.text).strip())
            yield line if is_caption else Line(line.text, None, "a text box floats here, and may label a figure")

    def _spans(self, parent: Any, floating: list[Any], tag: str = "") -> Iterator[_Span]:
        for child in parent:
            name = local_name(child)
            if name == "r":
                if (own := self._tag(child)) is not None:
                    yield from self._spans(child, floating, own)
                    yield _Span("", own, self._warning(child))
            elif name in ("fldChar", "instrText", "fldSimple"):
                yield from self._field(child, tag)
                yield from self._spans(child, floating, tag)
            elif name in _WRAPPERS:
                yield from self._spans(child, floating, tag)
            elif not _UNPRINTED.fullmatch(name):
                span = self._printed(child, floating, tag)
                if name != "t" and self._fields and _EQ_FIELD.match(self._fields[-1]):
                    self._fields[-1] += span.text  # a symbol or an object among the field's instructions
                    span = span._replace(text="")
                yield span

    def _printed(self, element: Any, floating: list[Any], tag: str) -> _Span:
        name = local_name(element)
        if name == "t":
            return _Span(self._text(element).replace("$", r"\$"), tag)
        if name == "sym":
            char, font = chr(int(element.get(qn("w:char"), "0"), 16) & 0xFFFF), element.get(qn("w:font"), "")
            return _Span(decoded(char, self._encoding(font)), tag)
        if name in _SIGNS:
            return _Span(_SIGNS[name], tag)
        if name in ("drawing", "pict", "object") and (boxes := list(element.iter(qn("w:txbxContent")))):
            floating += boxes
            return _Span("", "", _SHAPES * _is_group(element))
        if name in ("drawing", "pict", "object") and _is_floating(element):
            floating.append(element)
            return _Span("")
        if name in ("drawing", "pict", "object", "oMath"):
            return self._objects.read(element)
        words = "".join(node.text or "" for node in element.iter(qn("w:t")))
        return _Span(words, tag, f"it has {_UNREAD_PARTS.get(name, f'an element {name}')}, which is not read")

    def _text(self, element: Any) -> str:
        """In the Symbol font, p is printed as π."""
        run, text = element.getparent(), element.text or ""
        ascii_font, *others = (self._setting(run, "rFonts", use) for use in ("ascii", "hAnsi", "eastAsia", "cs"))
        known = [encoding for font in (ascii_font, *others) if (encoding := self._encoding(font)) is not None]
        private = known[0] if known else None if ascii_font else encoding_of("Symbol")
        latin = self._encoding(ascii_font), self._encoding(others[0])
        return "".join(decoded(char, private if char > "\xff" else latin[char > "\x7f"]) for char in text)

    def _encoding(self, font: str) -> dict[int, str] | None:
        return encoding_of(font) or ({} if font in self._symbol_fonts else None)

    def _field(self, element: Any, tag: str) -> Iterator[_Span]:
        """An EQ field is a formula that has its instruction, and no text."""
        step, instruction = element.get(qn("w:fldCharType")), element.get(qn("w:instr"), "")
        if step == "begin":
            self._fields.append("")
        elif step == "end" and self._fields:
            instruction = self._fields.pop()
        elif local_name(element) == "instrText" and self._fields:
            text = self._text(element)
            is_script = tag in ("sub", "sup") and text.strip(" ,")
            self._fields[-1] += {"sub": "_{%s}", "sup": "^{%s}"}[tag] % text if is_script else text
        if re.match(r"\s*(symbol|autonum|listnum)", instruction, re.IGNORECASE):
            yield _Span("", "", "a field prints a sign or a number, which is not read")
        if found := _EQ_FIELD.match(instruction):
            try:
                latex, warning = field_latex(found[1]), _LOST * ("$" in found[1] or "![" in found[1])
            except (UnreadFormula, RecursionError):
                latex, warning = found[1].strip(), _LOST
            if self._fields and _EQ_FIELD.match(self._fields[-1]):
                self._fields[-1] += found[1]
            else:
                yield _Span(f"${latex}$" * bool(latex), "", warning)

    def _setting(self, run: Any, name: str, attribute: str = "val") -> str:
        """The run's own, its style's, or that of its paragraph's style."""
        found = value_of(run, f"w:rPr/w:{name}", attribute)
        for style in (value_of(run, "w:rPr/w:rStyle"), value_of(run.getparent(), "w:pPr/w:pStyle")):
            found = found or (value_of(self._styles.get(style), f"w:rPr/w:{name}", attribute) if style else None)
        return "" if found in (None, "0", "false", "none") else str(found)

    def _warning(self, run: Any) -> str:
        """What is printed, but cannot be said in text."""
        if not (text := "".join(node.text or "" for node in run.findall(qn("w:t"))).strip()):
            return ""
        if self._setting(run, "strike") or self._setting(run, "dstrike"):
            return f"{text[:20]} is struck out"
        if self._setting(run, "u") == "double" and len(text) < 9:
            return f"{text} is underlined twice, which may be a reaction's equals sign"
        if self._setting(run, "eastAsianLayout", "combine"):
            return f"{text[:20]} is set as two lines in one"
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
                yield from (Line(f"{number.text} {first.text}", None, first.warning), *others)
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
        yield Line(
            html_table(grid), None, next((line.warning for lines in cells for line in lines if line.warning), "")
        )


# The numbers and letters that Word counts by itself, and which are therefore not in a paragraph's text.

_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_COUNTERS = {
    "lowerLetter": _LETTERS,
    "upperLetter": _LETTERS.upper(),
    "lowerRoman": _ROMAN,
    "upperRoman": tuple(map(str.upper, _ROMAN)),
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    **dict.fromkeys(("chineseCounting", "japaneseCounting", "taiwaneseCounting"), "一二三四五六七八九十"),
}


class _Lists:
    def __init__(self, source: Any) -> None:
        parts = [rel.target_part for rel in source.part.rels.values() if rel.reltype == RELATIONSHIP_TYPE.NUMBERING]
        children = list(parts[0].element) if parts else []
        self._kinds = {child.get(qn("w:abstractNumId")): child for child in children}
        self._lists = {child.get(qn("w:numId")): child for child in children if child.tag == qn("w:num")}
        self._styles = {style.get(qn("w:styleId")): style for style in source.styles.element}
        self._counts: dict[str | None, dict[int, int]] = {}  # lists of one kind count on together
        self._begun: set[tuple[str, int]] = set()

    def label(self, paragraph: Any) -> str:
        name, depth = self._setting(paragraph, "numId"), int(self._setting(paragraph, "ilvl") or 0)
        if name not in self._lists or (level := self._level(name, depth)) is None:
            return ""
        counts = self._counts.setdefault(value_of(self._lists[name], "w:abstractNumId"), {})
        restart = value_of(self._lists[name], f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if restart and (name, depth) not in self._begun:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else int(value_of(level, "w:start") or 1)
        self._begun.add((name, depth))
        for deeper in [at for at in counts if at > depth]:
            del counts[deeper]
        if value_of(level, "w:numFmt") == "bullet":
            return "• "

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            kind, count = value_of(self._level(name, at), "w:numFmt") or "", counts.get(at, 1)
            signs = next((signs for start, signs in _COUNTERS.items() if kind.startswith(start)), "")
            return signs[count - 1] if 0 < count <= len(signs) else str(count)

        return re.sub(r"%(\d)", number, value_of(level, "w:lvlText", "val") or "") + " "

    def _setting(self, paragraph: Any, name: str) -> str:
        """The paragraph's own, or its style's."""
        holder, style = paragraph, value_of(paragraph, "w:pPr/w:pStyle")
        for _ in range(10):
            if (found := value_of(holder, f"w:pPr/w:numPr/w:{name}")) or style not in self._styles or not style:
                break
            holder = self._styles[style]
            style = value_of(holder, "w:basedOn")
        return found or ""

    def _level(self, name: str, depth: int) -> Any:
        kind = self._kinds.get(value_of(self._lists[name], "w:abstractNumId") or "")
        levels = [*self._lists[name].iter(qn("w:lvl")), *(() if kind is None else kind.iter(qn("w:lvl")))]
        return next((level for level in levels if level.get(qn("w:ilvl")) == str(depth)), None)


# What a paragraph holds beside its text: formulas, pictures and shapes.

_POINTS = {"pt": 1.0, "in": 72.0, "cm": 28.35, "mm": 2.835, "px": 0.75}
_EMU = 12700  # to a point
_SPECK, _LINE_HEIGHT = 3.5, 26  # points: a smaller picture is a watermark, and a lower one a part of its line
_METAFILES = (b"\xd7\xcd\xc6\x9a", b"\x01\x00", b"\x02\x00")
_LETTER_WIDTH = 14
_LONGEST_SIDE = 2000
_LOST = "a formula could not be read"
_SHAPES = "a figure is made of Word's own shapes, which are not drawn; save the paper as PDF"


_NOT_DRAWN = picture_link("not-drawn")
# A metafile's text in such a font comes out as Latin letters.
_SYMBOL_FONT = re.compile(rb"Symbol|MT Extra|Wingdings")
# Publishers mark their copies by turning a Chinese character or a full stop here and there into a MathType picture.
_ONE_CHARACTER = re.compile(
    rb"<math[^<>]*><m[io]>(&#x(?:[3-9][0-9A-Fa-f]{3}|[Ff]{2}[01][0-9A-Fa-f]);|[.,])</m[io]></math>"
)


class _Objects:
    def __init__(self, part: Any, document: Document) -> None:
        self._part, self._document = part, document

    def read(self, element: Any) -> _Span:
        pictures = [node for node in element.iter() if local_name(node) in ("blip", "imagedata")]
        if len(pictures) == 1 and (found := _ONE_CHARACTER.search(self._content(pictures[0]))):
            return _Span(html.unescape(found[1].decode()))
        try:
            if (latex := self._latex(element, pictures)) is not None:
                trimmed = re.sub(r"^(\\ )+|(?<!\\)(\\ )+$", "", latex)
                return _Span(f"${trimmed}$" if trimmed else " " * bool(latex))
            kind = ""
        except (UnreadFormula, RecursionError):
            kind = "formula"
            if not pictures:
                return _Span("".join(element.itertext()).strip(), "", _LOST)
        width, height = _size(element)
        if max(width, height) < _SPECK:
            return _Span("")
        kind = kind or ("floating" if _is_floating(element) else "inline" * (height < _LINE_HEIGHT))
        text, warning = "", _SHAPES * (_is_group(element) or not pictures)
        for node in pictures:
            picture, fault = self._picture(node)
            letter = _letter(picture, width, height) if picture and kind == "inline" and not fault else ""
            text += letter or (picture_link(self._document.keep(picture), kind) if picture else _NOT_DRAWN)
            warning = warning or fault * (kind != "formula")
        return _Span(text or _NOT_DRAWN, "", warning)

    def _latex(self, element: Any, pictures: list[Any]) -> str | None:
        """None for what is no formula. A preview's own equation comes first: it is what the page shows."""
        if local_name(element) == "oMath":
            return office_math_latex(element)
        if len(pictures) != 1 or _is_group(element):
            return None
        if (preview := self._content(pictures[0])).startswith(_METAFILES) and (mtef := metafile_equation(preview)):
            return mtef_latex(mtef)
        for node in element.iter("{*}OLEObject"):
            if re.match("equation|dsequations", node.get("ProgID", ""), re.IGNORECASE):
                return object_latex(self._content(node))
        return None

    def _content(self, element: Any) -> bytes:
        """Empty for what is only linked to, which is never fetched."""
        part = self._part.related_parts.get(element.get(qn("r:embed")) or element.get(qn("r:id")))
        return part.blob if part else b""

    def _picture(self, element: Any) -> tuple[Image.Image | None, str]:
        """As it is shown, and a warning if it may not be."""
        content, warning = self._content(element), ""
        try:
            if content.startswith(_METAFILES):
                drawn = render_metafile(content, dpi=200)
                if drawn.partial or _SYMBOL_FONT.search(content.replace(b"\0", b"")):
                    warning = "a picture in Windows' own format may be drawn wrongly; save the paper as PDF"
                content = drawn.data
            with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")) as opened:
                picture = as_seen(opened)
                left, top, right, bottom = _trimmed(element)
                width, height = picture.size
                picture = picture.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))
                picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                return _turned(picture, element), warning
        except (OSError, ValueError, SyntaxError, MetafileError, Image.DecompressionBombError):
            return None, "a picture could not be read"


def _is_group(element: Any) -> bool:
    """Whether several shapes or pictures make it up."""
    names = [local_name(node) for node in element.iter()]
    shapes = sum(name in ("wsp", "pic", "shape", "line", "rect", "oval", "roundrect", "polyline") for name in names)
    return shapes > 1


def _is_floating(element: Any) -> bool:
    return any(
        local_name(node) == "anchor" or "position:absolute" in node.get("style", "").replace(" ", "")
        for node in element
    )


def _offset(element: Any) -> float:
    """From the left, in points. Pictures that float side by side are anchored in any order."""
    for node in element.iter():
        if local_name(node) == "posOffset" and re.fullmatch(r"-?\d+", node.text or ""):
            return int(node.text) / _EMU
        if found := re.search(r"margin-left:\s*(-?\d*\.?\d+)pt", node.get("style", "")):
            return float(found[1])
    return math.inf


def _turned(picture: Image.Image, element: Any) -> Image.Image:
    shape = element.getparent()
    frame = shape.getparent().find("pic:spPr/a:xfrm", nsmap)
    if frame is None:
        style = dict(re.findall(r"(flip|rotation):\s*([^;]*)", shape.get("style", "")))
        flips, turn = style.get("flip", ""), style.get("rotation", "0")
        degrees = float(turn.removesuffix("fd")) / (65536 if turn.endswith("fd") else 1)
    else:
        flips = "".join(axis for axis, name in (("x", "flipH"), ("y", "flipV")) if frame.get(name) in ("1", "true"))
        degrees = int(frame.get("rot", 0)) / 60_000
    picture = ImageOps.mirror(picture) if "x" in flips else picture
    picture = ImageOps.flip(picture) if "y" in flips else picture
    return picture.rotate(-degrees, expand=True, fillcolor="white") if degrees else picture


def _letter(picture: Image.Image, width: float, height: float) -> str:
    """The full stop or the Chinese character that a publisher has turned into a plain picture, or ""."""
    ink = picture.convert("L").point(lambda level: 255 * (level < 160)).getbbox()
    if not ink or width > _LETTER_WIDTH:
        return ""
    if max((ink[2] - ink[0]) * width / picture.width, (ink[3] - ink[1]) * height / picture.height) < 2.2:
        return "."
    from .ocr import read_character

    return read_character(picture)


def _size(element: Any) -> tuple[float, float]:
    """As it is shown, in points."""
    for node in element.iter():
        if local_name(node) == "extent":
            return int(node.get("cx", 0)) / _EMU, int(node.get("cy", 0)) / _EMU
        found = re.findall(r"(?:^|;)\s*(width|height):\s*(\d*\.?\d+)(pt|in|cm|mm|px)", node.get("style", ""))
        if len(sides := {side: float(number) * _POINTS[unit] for side, number, unit in found}) == 2:
            return sides["width"], sides["height"]
    return _LONGEST_SIDE, _LONGEST_SIDE


def _trimmed(picture: Any) -> list[float]:
    """The share that is cut off at each side. What is cut off may be another figure, or a key."""
    if (edges := picture.getparent().find(qn("a:srcRect"))) is not None:
        return [max(int(edges.get(side, 0)), 0) / 100_000 for side in "ltrb"]
    shares = [picture.get(f"crop{side}", "0") for side in ("left", "top", "right", "bottom")]
    return [max(float(share.rstrip("f")), 0) / (65536 if share.endswith("f") else 1) for share in shares]
