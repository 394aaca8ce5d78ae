"""Lists what each page of a PDF prints, through PDFium."""

import ctypes
import functools
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pypdfium2
from PIL.Image import Image
from pypdfium2 import PdfMatrix, raw

from livek12bench.evaluate.errors import InputError

from .geometry import Area, Glyph, PageObjects, Sheet, around, partition, usual_size
from .records import check_pages, is_red
from .symbols import UNKNOWN, decoded, encoding_in_pdf, warning_of

_DPI, _CLOSE_UP_DPI, _LONGEST_SIDE = 150, 300, 3000
_THIN = 2.0  # points
_MOST_SEGMENTS = 2000  # a longer path is no table


def read_sheets(path: Path) -> Iterator[Sheet]:
    return map(_sheet, _pages(path))


def render_pages(path: Path) -> Iterator[Image]:
    return map(_picture, _pages(path))


def _pages(path: Path) -> Iterator[Any]:
    try:
        with pypdfium2.PdfDocument(path) as document:
            check_pages(path, len(document))
            for page in document:
                yield page
                page.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(f"{path} is encrypted. Open it with its password, and save a copy without one.") from None
        raise InputError(f"{path} is damaged, or is no PDF. Download or export it again.") from None


def _picture(page: Any) -> Image:
    return page.render(scale=min(_DPI / 72, _LONGEST_SIDE / max(page.get_size()))).to_pil().convert("RGB")


def _close_up(page: Any, area: Area) -> Image:
    width, height = page.get_size()
    margins = [max(margin, 0) for margin in (area.left, height - area.bottom, width - area.right, area.top)]
    scale = min(_CLOSE_UP_DPI / 72, _LONGEST_SIDE / max(area.width, area.height))
    return page.render(scale=scale, crop=margins).to_pil().convert("RGB")


def _sheet(page: Any) -> Sheet:
    width, height = page.get_size()
    sheet = Sheet(_picture(page), width, height, PageObjects(), close_up=functools.partial(_close_up, page))
    left, bottom, right, top = page.get_bbox()
    view = PdfMatrix(
        *{
            0: (1, 0, 0, -1, -left, top),
            90: (0, 1, 1, 0, -bottom, -left),
            180: (-1, 0, 0, 1, right, -bottom),
            270: (0, -1, -1, 0, top, right),
        }[page.get_rotation()]
    )
    text = page.get_textpage()
    add_glyphs(text.raw, view, sheet)
    for index in range(raw.FPDFPage_CountObjects(page)):
        _add_object(raw.FPDFPage_GetObject(page, index), view, sheet.objects)
    return sheet


def _add_object(thing: Any, view: PdfMatrix, objects: PageObjects) -> None:
    kind = raw.FPDFPageObj_GetType(thing)
    if kind not in (raw.FPDF_PAGEOBJ_FORM, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH):
        return
    matrix, bounds = raw.FS_MATRIX(), [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetMatrix(thing, matrix)
    raw.FPDFPageObj_GetBounds(thing, *bounds)
    inner, area = PdfMatrix.from_raw(matrix).multiply(view), Area(*view.on_rect(*(side.value for side in bounds)))
    if kind == raw.FPDF_PAGEOBJ_FORM:
        for index in range(raw.FPDFFormObj_CountObjects(thing)):
            _add_object(raw.FPDFFormObj_GetObject(thing, index), inner, objects)
    elif kind == raw.FPDF_PAGEOBJ_IMAGE:
        area = _clipped(thing, area, view)
        if min(area.width, area.height) > 0:
            is_rule = min(area.width, area.height) < 1 and max(area.width, area.height) > 4
            (objects.rules if is_rule else objects.pictures).append(area)
    else:
        _add_path(thing, area, inner, objects)


def _clipped(thing: Any, area: Area, view: PdfMatrix) -> Area:
    clip = raw.FPDFPageObj_GetClipPath(thing)
    for path in range(raw.FPDFClipPath_CountPaths(clip) if clip else 0):
        count = raw.FPDFClipPath_CountPathSegments(clip, path)
        if count > 0:
            edge = around(_point(raw.FPDFClipPath_GetPathSegment(clip, path, at), view) for at in range(count))
            area = Area(*map(max, area[:2], edge[:2]), *map(min, area[2:], edge[2:]))
    return area


def _add_path(thing: Any, area: Area, matrix: PdfMatrix, objects: PageObjects) -> None:
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(thing, filled, stroked)
    colour = [ctypes.c_uint() for _ in range(4)]
    (raw.FPDFPageObj_GetStrokeColor if stroked.value else raw.FPDFPageObj_GetFillColor)(thing, *colour)
    if not (filled.value or stroked.value) or min(part.value for part in colour[:3]) > 245 or not colour[3].value:
        return
    count = raw.FPDFPath_CountSegments(thing)
    outlines: list[list[Area]] = []
    for index in range(count if count < _MOST_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(thing, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            outlines = []
            break
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([])
        outlines[-1].append(_point(segment, matrix))
    sides = [around(ends) for outline in outlines for ends in itertools.pairwise(outline)]
    if not sides or any(min(side.width, side.height) > 0.5 for side in sides):
        objects.drawings.append(area)
        objects.rules += _root_bars(sides, area)
    elif stroked.value:
        objects.rules += sides
    else:  # a thin box is a rule, and a wide one is shading
        objects.rules += [box for box in map(around, outlines) if min(box.width, box.height) < _THIN]


def _root_bars(sides: Sequence[Area], area: Area) -> list[Area]:
    """A root sign may be one path with its bar, which then runs along the top from near the left to the right end."""
    level = [
        side for side in sides if side.height < 0.3 and side.top < area.top + 1.5 and side.right > area.right - 1.5
    ]
    bars = [side for side in level if 2 < side.left - area.left < 16 and side.width > 2.5]
    return bars[:1] if 4 <= len(sides) <= 14 else []


def _point(segment: Any, matrix: PdfMatrix) -> Area:
    x, y = ctypes.c_float(), ctypes.c_float()
    raw.FPDFPathSegment_GetPoint(segment, x, y)
    return Area(*matrix.on_point(x.value, y.value) * 2)


# The characters that a reader sees and reads.

_HIDDEN = 0.15  # of a page's glyphs, at most
_TALL = "()[]{}|〈〉√∑∏∫\ufffd"  # such a sign may be stretched, or hang from its origin as TeX's do
# Scripts that no Chinese or English paper uses. A font with an encoding of its own maps glyphs there.
_FOREIGN = re.compile("[\u0250-\u02af\u0500-\u1cff\u2c00-\u2e7f\ua000-\uf8ff\ufb50-\ufdff\ufe70-\ufeff]")
_DOTS = 13  # of a dotted line, these are enough


def add_glyphs(text: Any, view: PdfMatrix, sheet: Sheet) -> None:
    # Bold is often made by printing twice.
    once = {(glyph.text, round(glyph.area.left), round(glyph.baseline)): glyph for glyph in _glyphs(text, view, sheet)}
    inked, blank = partition(once.values(), sheet.has_ink)
    # A few glyphs that leave no ink are hidden. Many are in a font that neither the file nor this machine has.
    sheet.lacks_font = len(blank) > _HIDDEN * len(once)
    glyphs = inked + blank * sheet.lacks_font
    size = usual_size(glyphs)
    # A huge full stop is a publisher's mark, clipped out of sight.
    sheet.objects.glyphs = [glyph for glyph in glyphs if glyph.text != "." or glyph.size < 2.5 * size]


def _glyphs(text: Any, view: PdfMatrix, sheet: Sheet) -> Iterator[Glyph]:
    """Not what is invisible, slanted as a watermark, or turned along the margin."""
    x, y, box, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    colour, whole = [ctypes.c_uint() for _ in range(4)], Area(0, 0, sheet.width, sheet.height)
    for index, char in _decoded(text, list(_characters(text))):
        raw.FPDFText_GetMatrix(text, index, matrix)
        along, across = matrix.a * view.a + matrix.b * view.c, matrix.a * view.b + matrix.b * view.d
        font_size, breadth = abs(raw.FPDFText_GetFontSize(text, index)), math.hypot(along, across) or 1
        size = font_size * abs(matrix.a * matrix.d - matrix.b * matrix.c) / breadth
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
        if size < 3 or abs(across) > 0.2 * abs(along) or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            continue
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        raw.FPDFText_GetLooseCharBox(text, index, box)
        left, _, right, _ = view.on_rect(box.left, box.bottom, box.right, box.top)
        (start, baseline), ink = view.on_point(x.value, y.value), _ink(text, index, view)
        area = Area(start if left <= start < right else left, baseline - 0.85 * size, right, baseline + 0.15 * size)
        if char in _TALL and (ink.height > 1.1 * min(size, font_size * breadth) or ink.y > baseline + 0.2 * size):
            size = min(size, font_size * breadth)
            area, baseline = area._replace(top=ink.top, bottom=ink.bottom), ink.y + 0.28 * size
        raw.FPDFText_GetFillColor(text, index, *colour)
        shade = [part.value for part in colour[:3]]
        glyph = Glyph(char, area, baseline, size, warning_of(char), is_red(*shade), _follows_space(text, index), ink)
        if char.strip() and whole.holds(area) and (min(shade) < 245 or sheet.has_ink(glyph)):
            yield glyph


def _decoded(text: Any, characters: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """What a PDF says of a symbol font's characters is often only their codes: ® for →, and w for ω."""
    by_font: dict[tuple[int, bytes], list[tuple[int, str]]] = defaultdict(list)
    name = ctypes.create_string_buffer(128)
    for index, char in characters:
        raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
        font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(text, index))
        by_font[ctypes.cast(font, ctypes.c_void_p).value or 0, name.value].append((index, char))
    for (_, font_name), used in by_font.items():
        font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(text, used[0][0]))
        widths = {char: _width(font, char) for char in {char for _, char in used}}
        encoding = encoding_in_pdf(font_name.decode("latin-1"), widths)
        for index, char in used:
            is_narrow_ideograph = "一" <= char <= "鿿" and 0 < widths[char] < 850
            is_unmapped = raw.FPDFText_HasUnicodeMapError(text, index) == 1 or is_narrow_ideograph
            yield index, UNKNOWN if is_unmapped else _FOREIGN.sub(UNKNOWN, _plain_letter(decoded(char, encoding)))


def _width(font: Any, char: str) -> float:
    """In thousandths of the font's size, or 0 if the font does not say."""
    width = ctypes.c_float()
    return width.value if raw.FPDFFont_GetGlyphWidth(font, ord(char), 1000, width) else 0


def _plain_letter(char: str) -> str:
    """For mathematical italics, and for the radicals that some fonts give in place of Chinese characters."""
    is_variant = "\U0001d400" <= char <= "\U0001d7ff" or "\u2f00" <= char <= "\u2fd5" or char == "ℎ"
    return unicodedata.normalize("NFKC", char) if is_variant else char


def _follows_space(text: Any, index: int) -> bool:
    return raw.FPDFText_GetUnicode(text, index - 1) in (0x20, 0xA0) and not raw.FPDFText_IsGenerated(text, index - 1)


def _ink(text: Any, index: int, view: PdfMatrix) -> Area:
    left, right, bottom, top = sides = [ctypes.c_double() for _ in range(4)]
    raw.FPDFText_GetCharBox(text, index, *sides)
    return Area(*view.on_rect(left.value, bottom.value, right.value, top.value))


def _characters(text: Any) -> Iterator[tuple[int, str]]:
    codes = [raw.FPDFText_GetUnicode(text, index) for index in range(raw.FPDFText_CountChars(text))]
    dots = 0
    for index, (code, following) in enumerate(itertools.pairwise([*codes, 0])):
        dots = dots + 1 if code == ord(".") else 0
        if 0xD800 <= code < 0xDC00 <= following < 0xE000:  # mathematical letters come in two halves
            yield index, chr(0x10000 + (code - 0xD800 << 10) + following - 0xDC00)
        elif code == 2:  # PDFium's hyphen at the end of a line
            yield index, "-"
        elif code <= 0x10FFFF and not 0xDC00 <= code < 0xE000 and not chr(code).isspace() and dots <= _DOTS:
            yield index, chr(code)
