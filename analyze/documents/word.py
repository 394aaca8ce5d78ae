"""Reads a Word file paragraph by paragraph, with every formula and picture at its place in the line."""

import functools
import io
import itertools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import docx
from docvortex.analyzers.native.office.equation.image import decode_image_embedded_equation
from docvortex.analyzers.native.office.equation.mtef import decode_equation_object
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsmap, qn
from loguru import logger
from lxml import etree  # type: ignore[import-untyped]
from metafile_render import MetafileError, render_metafile
from PIL import Image

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.rendering import as_seen

from .records import MAX_UNPACKED_BYTES, MEGABYTE, Document, Line, html_table, is_red, picture_link, with_formulas_named
from .symbols import readable, warning_of
from .word_formulas import field_latex, read_formula

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what both an encrypted file and an old .doc start with
_UNSEEN = {"Fallback", "pPr", "rPr", "rt"}
_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MOST_CELL_LINES = 12  # a table with a fuller cell only lays out the page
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
        warning = next((run.warning for run in runs if run.warning), warning_of(text))
        if text.strip() or warning:
            yield from (Line(with_formulas_named(line.strip()), None, warning) for line in text.strip().split("\n"))
        for box in boxes:
            yield from self.lines(box)

    def _runs(self, parent: Any, boxes: list[Any], tag: str = "") -> Iterator[_Span]:
        for child in parent:
            name = local_name(child)
            if name == "r":
                if (own := self._tag(child)) is not None:
                    yield from self._runs(child, boxes, own)
                    if warning := self._warning(child):
                        yield _Span("", own, warning)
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
                text, warning = self._objects.read(child, boxes)
                yield _Span(text, "", warning)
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
            text, warning = field_formula(instruction)
            yield _Span(text, "", warning)

    def _setting(self, run: Any, name: str) -> str:
        style = self._styles.get(value_of(run, "w:rPr/w:rStyle") or "")
        found = value_of(run, f"w:rPr/w:{name}") or value_of(style, f"w:rPr/w:{name}") or ""
        return "" if found in ("0", "false", "none") else found

    def _warning(self, run: Any) -> str:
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


class Lists:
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


logger.disable("docvortex")

# What a paragraph holds beside its text: formulas, pictures and shapes.

_POINTS = {"pt": 1.0, "in": 72.0, "cm": 28.35, "mm": 2.835, "px": 0.75}
_EMU = 12700  # to a point
_SPECK, _FORMULA_HEIGHT = 2.1, 26  # points: a smaller picture is a watermark, and a lower one a formula
_LETTER_WIDTH = 14
_LONGEST_SIDE = 2000
_LOST = "a formula could not be read"
_SHAPES = "a figure is made of Word's own shapes, which are not drawn; save the paper as PDF"


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def value_of(element: Any, path: str, attribute: str = "val") -> str | None:
    """A switch that is given without a value is on."""
    found = None if element is None else element.find(path, nsmap)
    return None if found is None else found.get(qn(f"w:{attribute}"), "on" if attribute == "val" else None)


def field_formula(instruction: str) -> tuple[str, str]:
    """The text of an EQ field, and a warning about it."""
    if not (found := re.match(r"\s*eq\b(.*)", instruction, re.IGNORECASE | re.DOTALL)):
        return "", ""
    latex = field_latex(found[1])
    return (f"${found[1].strip()}$", _LOST) if latex is None else (f"${latex}$" if latex else "", "")


class Objects:
    def __init__(self, part: Any, document: Document) -> None:
        self._part, self._document = part, document

    def read(self, element: Any, boxes: list[Any]) -> tuple[str, str]:
        """Its text and a warning about it. Text boxes are added to `boxes`."""
        inner = {local_name(node): node for node in element.iter()}
        pictures = [node for node in element.iter() if local_name(node) in ("blip", "imagedata")]
        is_formula = "oMath" in inner or (
            "OLEObject" in inner and "equation" in inner["OLEObject"].get("ProgID", "").lower()
        )
        if local_name(element) == "oMath" or (len(pictures) == 1 and "txbxContent" not in inner):
            latex, is_whole = self._latex(element, inner, pictures)
            if latex:
                return f"${_tidy(latex)}$", _LOST * (not is_whole)
            if not pictures:
                return "", _LOST * any(map(str.strip, element.itertext()))
        width, height = _size(element)
        if max(width, height) < _SPECK:
            return "", ""
        own_boxes = list(element.iter(qn("w:txbxContent")))
        boxes += own_boxes
        is_low = height < _FORMULA_HEIGHT and "anchor" not in inner
        text = ""
        for picture in map(self._picture, pictures):
            if picture and is_low and not is_formula and (letter := _letter(picture, width, height)):
                text += letter
            else:
                text += picture_link(self._document.keep(picture) if picture else "lost.png", is_formula or is_low)
        is_group = bool({"wgp", "wpc", "group"} & inner.keys())
        return text, _SHAPES * (is_group or not (pictures or own_boxes))

    def _latex(self, element: Any, inner: dict[str, Any], pictures: list[Any]) -> tuple[str | None, bool]:
        try:
            if local_name(element) == "oMath":
                return read_formula(element)
            if "OLEObject" in inner and (latex := decode_equation_object(self._content(inner["OLEObject"]))):
                return latex, True
            return decode_image_embedded_equation(self._content(pictures[0])), True
        except Exception:  # noqa: BLE001 - whatever the reason, the formula stays a picture and is flagged
            return None, False

    def _content(self, element: Any) -> bytes:
        """Empty for what is only linked to, which is never fetched."""
        part = self._part.related_parts.get(element.get(qn("r:embed")) or element.get(qn("r:id")))
        return part.blob if part else b""

    def _picture(self, element: Any) -> Image.Image | None:
        content = self._content(element)
        try:
            if content.startswith((b"\xd7\xcd\xc6\x9a", b"\x01\x00", b"\x02\x00")):
                content = render_metafile(content, dpi=200).data
            with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")) as opened:
                picture = as_seen(opened)
                left, top, right, bottom = _trimmed(element)
                picture = picture.crop(
                    (
                        left * picture.width,
                        top * picture.height,
                        (1 - right) * picture.width,
                        (1 - bottom) * picture.height,
                    )
                )
                picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                return picture
        except (OSError, ValueError, SyntaxError, MetafileError, Image.DecompressionBombError):
            return None


def _tidy(latex: str) -> str:
    """MathType names the style of every letter and number."""
    latex = re.sub(r"(\\[A-Za-z]+)(?=\\mathit\{)", r"\1 ", " ".join(latex.split()))
    return re.sub(r"\\mathit\{([A-Za-z])\}|(?<![_^])\\text\{([\d.+=-]+)\}", r"\1\2", latex)


def _letter(picture: Image.Image, width: float, height: float) -> str:
    """Publishers mark their copies by turning a full stop or a character here and there into a picture."""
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
