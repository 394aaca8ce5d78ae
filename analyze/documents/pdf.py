"""Lists what each page of a PDF prints, through PDFium."""

import ctypes
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pypdfium2
from PIL.Image import Image
from pypdfium2 import PdfMatrix, raw

from livek12bench.evaluate.errors import InputError

from .geometry import Area, Glyph, PageObjects, Sheet, around, partition, usual_size
from .records import check_pages, is_red
from .symbols import decoded, encoding_of, warning_of

_DPI, _LONGEST_SIDE = 150, 3000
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


def _sheet(page: Any) -> Sheet:
    width, height = page.get_size()
    sheet = Sheet(_picture(page), width, height, PageObjects())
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
    elif stroked.value:
        objects.rules += sides
    else:  # a thin box is a rule, and a wide one is shading
        objects.rules += [box for box in map(around, outlines) if min(box.width, box.height) < _THIN]


def _point(segment: Any, matrix: PdfMatrix) -> Area:
    x, y = ctypes.c_float(), ctypes.c_float()
    raw.FPDFPathSegment_GetPoint(segment, x, y)
    return Area(*matrix.on_point(x.value, y.value) * 2)


_HIDDEN = 0.15  # of a page's glyphs, at most
_HANGING = "()[]{}|√∑∏∫\ufffd"  # TeX's tall signs hang from their origin
_DOTS = 13  # of a dotted line, these are enough


def add_glyphs(text: Any, view: PdfMatrix, sheet: Sheet) -> None:
    # Bold is often made by printing twice.
    once = {(glyph.text, round(glyph.area.left), round(glyph.baseline)): glyph for glyph in _glyphs(text, view, sheet)}
    inked, blank = partition(once.values(), sheet.has_ink)
    # A few glyphs that leave no ink are hidden. Many are in a font that neither the file nor this machine has.
    sheet.lacks_font = len(blank) > _HIDDEN * len(once)
    glyphs = inked + blank * sheet.lacks_font
    size = usual_size(glyphs)
    sizes = {round(glyph.size) for glyph in glyphs if glyph.text.isalnum()}
    sheet.objects.glyphs = []
    for glyph in glyphs:
        if glyph.size < 1.5 * size or round(glyph.size) in sizes:
            sheet.objects.glyphs.append(glyph)
        elif glyph.text != ".":  # a huge full stop is a publisher's mark, clipped out of sight
            sheet.objects.glyphs.append(_shrunk(glyph, size))


def _shrunk(sign: Glyph, size: float) -> Glyph:
    """A stretched bracket must not draw the rows around it into its own."""
    area = sign.area._replace(top=sign.baseline - 0.85 * size, bottom=sign.baseline + 0.15 * size)
    return sign._replace(area=area._replace(right=min(area.right, area.left + size)), size=size)


def _glyphs(text: Any, view: PdfMatrix, sheet: Sheet) -> Iterator[Glyph]:
    """Not what is invisible, slanted as a watermark, or turned along the margin."""
    x, y, box, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    colour, font = [ctypes.c_uint() for _ in range(4)], ctypes.create_string_buffer(128)
    whole = Area(0, 0, sheet.width, sheet.height)
    for index, char in _characters(text):
        raw.FPDFText_GetMatrix(text, index, matrix)
        along, across = matrix.a * view.a + matrix.b * view.c, matrix.a * view.b + matrix.b * view.d
        scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(along, across) or 1)
        size = abs(raw.FPDFText_GetFontSize(text, index)) * scale
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
        if size < 3 or abs(across) > 0.2 * abs(along) or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            continue
        raw.FPDFText_GetFontInfo(text, index, font, len(font), None)
        char = "\ufffd" if raw.FPDFText_HasUnicodeMapError(text, index) == 1 else char
        char = decoded(char, encoding_of(font.value.decode("latin-1")))
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        raw.FPDFText_GetLooseCharBox(text, index, box)
        left, _, right, _ = view.on_rect(box.left, box.bottom, box.right, box.top)
        start, baseline = view.on_point(x.value, y.value)
        if char in _HANGING and (middle := _middle(text, index, view)) > baseline + 0.2 * size:
            baseline = middle + 0.25 * size
        area = Area(start if left <= start < right else left, baseline - 0.85 * size, right, baseline + 0.15 * size)
        raw.FPDFText_GetFillColor(text, index, *colour)
        shade = [part.value for part in colour[:3]]
        glyph = Glyph(char, area, baseline, size, warning_of(char), is_red(*shade), _follows_space(text, index))
        if char.strip() and whole.holds(area) and (min(shade) < 245 or sheet.has_ink(glyph)):
            yield glyph


def _follows_space(text: Any, index: int) -> bool:
    return raw.FPDFText_GetUnicode(text, index - 1) in (0x20, 0xA0) and not raw.FPDFText_IsGenerated(text, index - 1)


def _middle(text: Any, index: int, view: PdfMatrix) -> float:
    """The height of the middle of its ink."""
    left, right, bottom, top = sides = [ctypes.c_double() for _ in range(4)]
    raw.FPDFText_GetCharBox(text, index, *sides)
    return Area(*view.on_rect(left.value, bottom.value, right.value, top.value)).y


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
