"""Reads a document page by page, and leaves out what stands in the margins of its pages."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from livek12bench.evaluate.files.pictures import check_picture
from livek12bench.evaluate.files.rendering import as_seen
from livek12bench.evaluate.files.rendering import pages as picture_pages

from .layout import Layout
from .limits import check_pages
from .marks import Area, Sheet
from .pdf import read_sheets
from .records import SCALE, Document, Line, Place, with_formulas_named

_MARGIN = 110  # thousandths of the page's height
_FEW_WORDS, _GARBLED = 80, 0.2  # glyphs on a page, and the share of them that cannot be read
_PAGE_NUMBER = re.compile(
    r"[-—·]?0[-—·]?|0/0|[^。，]{0,40}(第0页|共0页)[^。，]{0,30}|page0(of0)?|.{0,20}(www\.|https?://).{0,50}",
    re.IGNORECASE,
)
_CONTENT = re.compile(
    r"[A-G0][.．、)）]|[(（][A-G0][)）]|第0题|【|答案|解|故|<table|(?i:q0|question|problem|answer|sol)"
)


def read_pages(paths: Sequence[Path]) -> Document:
    """Of one PDF, or of photos."""
    document = Document()
    for number, sheet in enumerate(_sheets(paths)):
        document.pages.append(document.keep(sheet.picture))
        document.lacks_font |= sheet.lacks_font
        for passage in Layout(sheet, document).read():
            document.lines.append(
                Line(with_formulas_named(passage.text), _place(number, passage.area, sheet), passage.doubt)
            )
    document.lines = _without_running_heads(document.lines, len(document.pages))
    return document


def _sheets(paths: Sequence[Path]) -> Iterator[Sheet]:
    if paths[0].suffix.lower() == ".pdf":
        yield from (sheet if _has_text(sheet) else _by_ocr(sheet.picture) for sheet in read_sheets(paths[0]))
        return
    count = 0
    for path in paths:  # all are checked before the first is read
        check_picture(str(path))
        with Image.open(path) as photo:
            count += sum(1 for _ in picture_pages(photo))
    check_pages(paths[0], count)
    for path in paths:
        with Image.open(path) as photo:
            yield from (_by_ocr(as_seen(page)) for page in picture_pages(photo))


def _has_text(sheet: Sheet) -> bool:
    """Not a scan under a few words, nor letters that are drawn, nor a font that hides what its letters are."""
    marks = sheet.marks
    if sum(bool(glyph.doubt) for glyph in marks.glyphs) > _GARBLED * len(marks.glyphs):
        return False
    covered = sum(picture.width * picture.height for picture in marks.pictures) / (sheet.width * sheet.height)
    is_printed = covered > (0.5 if marks.glyphs else 0.05) or len(marks.drawings) > (300 if marks.glyphs else 10)
    return len(marks.glyphs) > _FEW_WORDS or not is_printed


def _by_ocr(picture: Image.Image) -> Sheet:
    from .ocr import read_sheet

    return read_sheet(picture)


def _place(page: int, area: Area, sheet: Sheet) -> Place:
    sides = (area.left / sheet.width, area.top / sheet.height, area.right / sheet.width, area.bottom / sheet.height)
    return Place(page, *(min(max(round(side * SCALE), 0), SCALE) for side in sides))


def _without_running_heads(lines: Sequence[Line], pages: int) -> list[Line]:
    """A page's number or web address, and whatever most pages have at one height in their margin or in one picture."""
    shapes = [_shape(line) for line in lines]
    places = [line.place or Place(0, 0, 0, 0, 0) for line in lines]
    seen = Counter(shape for shape, _ in set(zip(shapes, (place.page for place in places), strict=True)))
    kept = []
    for line, shape, place in zip(lines, shapes, places, strict=True):
        if not shape:
            kept.append(line)
            continue
        others = [other for other in places if other.page == place.page]
        is_outermost = all(other.top < place.bottom for other in others) or all(
            other.bottom > place.top for other in others
        )
        is_number = is_outermost and _PAGE_NUMBER.fullmatch(shape) and (shape != "0" or seen[shape] >= min(pages, 2))
        is_title = place.page == 0 and place.top < _MARGIN and not is_number and "![" not in shape
        if is_title or not (is_number or seen[shape] >= max(2, math.ceil(pages / 2))):
            kept.append(line)
    return kept


def _shape(line: Line) -> str:
    """Empty for a line that cannot be a running head."""
    assert line.place
    if (
        line.text.startswith("![")
        and line.text.endswith(")")
        and (line.place.bottom < _MARGIN or line.place.top > SCALE - _MARGIN)
    ):
        return f"![{line.place[1:]}"
    shape = re.sub(r"\d+", "0", re.sub(r"!\[\w*\]\(\S*?\)|\s", "", line.text))
    is_marginal = line.place.bottom < _MARGIN or line.place.top > SCALE - _MARGIN
    return shape if is_marginal and not _CONTENT.match(shape) else ""
