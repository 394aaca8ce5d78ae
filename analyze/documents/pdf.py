"""Lists what each page of a PDF prints, through PDFium."""

import ctypes
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pypdfium2
from PIL.Image import Image
from pypdfium2 import PdfMatrix, raw

from livek12bench.evaluate.errors import InputError

from .limits import check_pages
from .marks import Area, Marks, Sheet, around
from .pdf_text import add_glyphs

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
    sheet = Sheet(_picture(page), width, height, Marks())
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
        _add_object(raw.FPDFPage_GetObject(page, index), view, sheet.marks)
    return sheet


def _add_object(thing: Any, view: PdfMatrix, marks: Marks) -> None:
    kind = raw.FPDFPageObj_GetType(thing)
    if kind not in (raw.FPDF_PAGEOBJ_FORM, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH):
        return
    matrix, bounds = raw.FS_MATRIX(), [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetMatrix(thing, matrix)
    raw.FPDFPageObj_GetBounds(thing, *bounds)
    inner, area = PdfMatrix.from_raw(matrix).multiply(view), Area(*view.on_rect(*(side.value for side in bounds)))
    if kind == raw.FPDF_PAGEOBJ_FORM:
        for index in range(raw.FPDFFormObj_CountObjects(thing)):
            _add_object(raw.FPDFFormObj_GetObject(thing, index), inner, marks)
    elif kind == raw.FPDF_PAGEOBJ_IMAGE:
        area = _clipped(thing, area, view)
        if min(area.width, area.height) > 0:
            is_rule = min(area.width, area.height) < 1 and max(area.width, area.height) > 4
            (marks.rules if is_rule else marks.pictures).append(area)
    else:
        _add_path(thing, area, inner, marks)


def _clipped(thing: Any, area: Area, view: PdfMatrix) -> Area:
    clip = raw.FPDFPageObj_GetClipPath(thing)
    for path in range(raw.FPDFClipPath_CountPaths(clip) if clip else 0):
        count = raw.FPDFClipPath_CountPathSegments(clip, path)
        if count > 0:
            edge = around(_point(raw.FPDFClipPath_GetPathSegment(clip, path, at), view) for at in range(count))
            area = Area(*map(max, area[:2], edge[:2]), *map(min, area[2:], edge[2:]))
    return area


def _add_path(thing: Any, area: Area, matrix: PdfMatrix, marks: Marks) -> None:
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
        marks.drawings.append(area)
    elif stroked.value:
        marks.rules += sides
    else:  # a thin box is a rule, and a wide one is shading
        marks.rules += [box for box in map(around, outlines) if min(box.width, box.height) < _THIN]


def _point(segment: Any, matrix: PdfMatrix) -> Area:
    x, y = ctypes.c_float(), ctypes.c_float()
    raw.FPDFPathSegment_GetPoint(segment, x, y)
    return Area(*matrix.on_point(x.value, y.value) * 2)
