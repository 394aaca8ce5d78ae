"""Reads PDFs and photos in order: pages, columns, tables, figures and rows, without running heads."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from livek12bench.evaluate.files.pictures import check_picture
from livek12bench.evaluate.files.rendering import as_seen
from livek12bench.evaluate.files.rendering import pages as picture_pages

from .geometry import (
    Area,
    Glyph,
    PageObjects,
    Sheet,
    area_of,
    around,
    clusters,
    ink_of,
    partition,
    runs,
    usual_size,
    words,
)
from .pdf import read_sheets
from .records import SCALE, Document, Line, Place, check_pages, html_table, picture_link
from .rows import BLANK, DRAWN, OPENING, TextRow, fold_formulas, row_text, set_rows

_MARGIN = 110  # thousandths of the page's height
_FEW_WORDS, _GARBLED = 80, 0.2  # glyphs on a page, and the share of them that cannot be read
_PAGE_NUMBER = re.compile(
    r"[-—·]?0[-—·]?|0/0|[^。，]{0,40}(第0页|共0页)[^。，]{0,30}|page0(of0)?|.{0,20}(www\.|https?://).{0,50}",
    re.IGNORECASE,
)
_CONTENT = re.compile(
    r"[A-G0][.．、)）]|[(（][A-G0][)）]|第0题|【|答案|解|故|<table|(?i:q0|question|problem|answer|sol)"
)


@dataclass(frozen=True)
class TextBlock:
    text: str
    area: Area
    warning: str = ""
    is_figure: bool = False
    formulas: tuple[tuple[str, Area], ...] = ()


class Cell(NamedTuple):
    area: Area
    down: int
    across: int


def read_pages(paths: Sequence[Path]) -> Document:
    """Of one PDF, or of photos."""
    document = Document()
    for number, sheet in enumerate(_sheets(paths)):
        document.pages.append(document.keep(sheet.picture))
        document.lacks_font |= sheet.lacks_font
        for block in Layout(sheet, document).read():
            formulas = tuple((latex, document.keep(sheet.formula_picture(area))) for latex, area in block.formulas)
            document.lines.append(Line(block.text, _place(number, block.area, sheet), block.warning, formulas))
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
    objects = sheet.objects
    if sum(bool(glyph.warning) for glyph in objects.glyphs) > _GARBLED * len(objects.glyphs):
        return False
    covered = sum(picture.width * picture.height for picture in objects.pictures) / (sheet.width * sheet.height)
    is_printed = covered > (0.5 if objects.glyphs else 0.05) or len(objects.drawings) > (300 if objects.glyphs else 10)
    return len(objects.glyphs) > _FEW_WORDS or not is_printed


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


# One page.

_CAPTION = re.compile(r"图?[(（]?[\w①-⑩]{1,2}[)）.．]?|图[(（]\w[)）]")
_NO_LABEL = re.compile(r"\d+[.．、](?!\d)|【|故选|答案|(?i:answer)")
_WORDS = re.compile("[一-鿿]{2}|[a-z]{4}")
_SENTENCE = re.compile("[。？，；：]|[（(][)）]|^[)）]$|故选|题图")
_FORMULA_HEIGHT = 2.3  # in sizes of the text: a lower picture in a row is a formula
_TALLEST_CELL = 0.45  # of the page: a taller one is a frame around the paper
_FEW_GLYPHS = 3  # more text inside a figure's outline may be an answer
_OVER_PICTURE = "words are printed over a picture"
_SHARED_FIGURE = "a figure stands beside both this question and its neighbour"
_UNACCOUNTED = "something is printed here that is not in the text"
_NEW_PART = re.compile(r"\d+[.．、](?!\d)|【|答案|解[析答:：]|[一二三四五六七八九十]+[、.．]|(?i:answer|solution)")


class Layout:
    def __init__(self, sheet: Sheet, document: Document) -> None:
        self._sheet, self._document = sheet, document
        self._size = usual_size(sheet.objects.glyphs)
        self._prose = [area_of(run) for run in runs(sheet.objects.glyphs) if len(words(run)) > PROSE]
        self._accounted: list[Area] = []  # where ink has gone into the text, or into a picture

    def read(self) -> list[TextBlock]:
        objects = replace(self._sheet.objects)
        objects.pictures = [one for one in objects.pictures if self._is_foreground(one) and self._sheet.shows(one)]
        objects.drawings = list(filter(self._is_foreground, objects.drawings))
        listed = [*objects.rules, *objects.drawings, *self._sheet.objects.pictures]
        if not self._sheet.is_scanned:  # such as hatching, which a PDF may list as a white box
            unlisted = self._sheet.ink_outside([*listed, *(ink_of([glyph]) for glyph in objects.glyphs)])
            objects.drawings += [patch for patch in unlisted if any(_gap(patch, one) < 3 for one in listed)]
        tables = self._take_tables(objects)
        self._take_figures(objects)
        columns = self._columns(objects, tables)
        blocks = [block for column in columns for block in unwrapped(self._blocks(*column), self._size)]
        return blocks if self._sheet.is_scanned else self._with_all_ink_checked(blocks)

    def _with_all_ink_checked(self, blocks: list[TextBlock]) -> list[TextBlock]:
        """Whatever the page shows among its lines must be in their text. This needs no idea of what may go wrong."""
        if not blocks:
            return blocks
        size, printed = self._size, around(block.area for block in blocks)
        for patch in self._sheet.ink_outside(self._accounted):
            is_ruling = min(patch.width, patch.height) < 2.5 and max(patch.width, patch.height) > 10 * size
            is_frame = patch.width > 20 * size and patch.height > _TALLEST_CELL * self._sheet.height
            gaps = [(_gap(block.area, patch), at) for at, block in enumerate(blocks)]
            gap, at = min(gaps)
            is_among = printed.holds(patch)
            if not (is_ruling or is_frame) and (gap < 0.5 * size or (is_among and patch.height > 0.4 * size)):
                blocks[at] = replace(blocks[at], warning=blocks[at].warning or _UNACCOUNTED)
        return blocks

    def _is_foreground(self, area: Area) -> bool:
        """Not what lies behind sentences, as a watermark or a frame does."""
        return area.height < 2 * self._size or sum(map(area.holds, self._prose)) < 2

    def _take_tables(self, objects: PageObjects) -> list[TextBlock]:
        tables = []
        for rules in clusters(objects.rules, 1.5):
            outline = around(rules)
            if min(outline.width, outline.height) < self._size:
                continue
            rows = cells_of(rules)
            cells = [cell.area for row in rows for cell in row]
            glyphs = [glyph for glyph in objects.glyphs if outline.holds(glyph.area)]
            filled = sum(any(cell.holds(glyph.area) for glyph in glyphs) for cell in cells)
            is_frame = outline.height > _TALLEST_CELL * self._sheet.height and len(words(glyphs)) > 150
            if is_frame and (not cells or max(cell.height for cell in cells) > _TALLEST_CELL * self._sheet.height):
                objects.rules = [
                    rule
                    for rule in objects.rules
                    if rule not in rules or rule.height < 3 < rule.width < outline.width / 4
                ]
            elif (
                filled >= max(2, len(cells) / 4)
                and len(words(glyphs)) > 5
                and not _is_crossed(cells, [*objects.drawings, *objects.pictures])
            ):
                tables.append(self._table(rows, outline, objects))
        return tables

    def _table(self, rows: list[list[Cell]], outline: Area, objects: PageObjects) -> TextBlock:
        inside: list[TextBlock] = []
        texts: list[list[tuple[str, int, int]]] = []
        for row in rows:
            texts.append([])
            for cell in row:
                inner = _take(objects, cell.area)
                left, top, right, bottom = cell.area
                borders = (left, top, right, top), (left, bottom, right, bottom), (left, top, left, bottom)
                self._accounted += [Area(*border).grown(_NEAR) for border in (*borders, (right, top, right, bottom))]
                within = cell.area.grown(-2)
                inner.rules = [rule for rule in inner.rules if within.holds(rule) and rule.width < within.width]
                self._take_figures(inner)
                blocks = self._blocks(inner, [])
                inside += blocks
                text = re.sub(r"(?<=[一-鿿，。；、])\n|\n(?=[一-鿿])", "", "\n".join(block.text for block in blocks))
                texts[-1].append((text.replace("\n", " "), cell.down, cell.across))
        objects.rules = [rule for rule in objects.rules if not outline.grown(2).holds(rule)]
        warning = next((block.warning for block in inside if block.warning), "")
        return TextBlock(html_table(texts), outline, warning, formulas=sum((one.formulas for one in inside), ()))

    def _take_figures(self, objects: PageObjects) -> None:
        """Strokes that lie together become one picture, with the labels in and around them."""
        fold_formulas(objects)
        size, drawn = self._size, set(objects.drawings)
        text, labels = partition(runs(objects.glyphs), self._is_text)
        # Words after a picture in a line go on with that line.
        more, labels = partition(labels, lambda run: _WORDS.search(words(run)) and _is_level_with(run, text))
        lines = list(map(area_of, text + more))
        strokes = [*objects.drawings, *objects.rules, *filter(self._is_low, objects.pictures)]
        apart = [stroke for stroke in strokes if not any(_gap(line, stroke) < 0.5 * size for line in lines)]
        # OCR's boxes cut a figure into pieces.
        groups = clusters(strokes, size if self._sheet.is_scanned else 0.3 * size) + clusters(apart, 1.2 * size)
        figures = [picture for picture in objects.pictures if not self._is_low(picture)]
        for group in groups:
            outline, is_drawn = around(group), bool(drawn.intersection(group)) or len(group) > 4
            if is_drawn and not self._is_low(outline) and outline.width > size and self._is_foreground(outline):
                figures.append(outline)
        gap = size if self._sheet.is_scanned else 0.3
        figures = _merged(figures, gap)
        # Strokes near a bitmap are another figure, or a formula in the next line.
        figures = [
            self._grown(one, figures, [] if one in objects.pictures else apart, labels, lines) for one in figures
        ]
        figures = self._with_captions(_merged(figures, gap), objects)
        for figure in figures:
            for run in runs(glyph for glyph in objects.glyphs if figure.grown(size).holds(glyph.area)):
                is_label = len(words(run)) <= PROSE and not _NO_LABEL.match(words(run))
                if is_label and all(figure.holds(glyph.area) for glyph in run):
                    objects.glyphs = [glyph for glyph in objects.glyphs if glyph not in run]
            objects.rules = [rule for rule in objects.rules if not figure.holds(rule)]
            objects.drawings = [drawing for drawing in objects.drawings if not figure.holds(drawing)]
        low = [
            one for one in objects.pictures if self._is_low(one) and not any(figure.holds(one) for figure in figures)
        ]
        objects.pictures = figures + _merged(low, gap)

    def _is_low(self, picture: Area) -> bool:
        return picture.height < _FORMULA_HEIGHT * self._size

    def _is_text(self, run: Sequence[Glyph]) -> bool:
        """Not a figure's label: it is long, starts at the margin, opens a question or an option, or has a stop."""
        text, left = words(run), run[0].area.left
        is_at_margin = any(abs(line.left - left) < 1 for line in self._prose)
        return len(text) > PROSE or is_at_margin or bool(OPENING.match(text) or _SENTENCE.search(text))

    def _grown(
        self,
        figure: Area,
        figures: Sequence[Area],
        strokes: Sequence[Area],
        labels: Sequence[Sequence[Glyph]],
        lines: Sequence[Area],
    ) -> Area:
        """With the loose strokes and the labels near it, as far as that takes in no text and no other figure's."""
        size = self._size
        lines = [line.grown(-1) for line in lines if not line.grown(-1).meets(figure)]
        # A formula or red print beside a figure may be an answer.
        loose = [(area_of(run), 0.0 if run[0].is_red or "=" in words(run) else 0.9 * size) for run in labels]
        loose += [(stroke, 2.5 * size) for stroke in strokes if self._is_low(stroke) and stroke.width < 12 * size]
        others = [other for other in figures if not other.meets(figure)]
        loose = [
            (area, reach)
            for area, reach in loose
            if not any(_gap(other, area) < min(_gap(figure, area), 0.9 * size) for other in others)
        ]
        while True:
            near, loose = partition(loose, lambda one: _gap(figure, one[0]) <= one[1])  # noqa: B023
            if not near:
                return figure
            for area, _ in near:
                if not any(map(around([figure, area]).meets, lines)):
                    figure = around([figure, area])

    def _with_captions(self, pictures: Sequence[Area], objects: PageObjects) -> list[Area]:
        """Figures side by side become one with their labels, which text could not tie to them: A, B, C or 甲, 乙."""
        joined = []
        for group in _side_by_side(pictures):
            whole, size = around(group), self._size
            strip = Area(whole.left - 2 * size, whole.top, whole.right + 2 * size, whole.bottom + 1.6 * size)
            loose = [
                one for one in objects.glyphs if strip.holds(one.area) and not any(p.holds(one.area) for p in group)
            ]
            labels = runs(loose, 0.8)
            are_labels = all(
                _CAPTION.fullmatch(words(run)) and area_of(run).y > whole.bottom - 1.5 * size for run in labels
            )
            is_beside = any(whole.top < area.y < whole.bottom and area.left > whole.left for area in self._prose)
            if group[1:] and are_labels and not is_beside:
                joined.append(around([whole, *map(area_of, labels)]))
                objects.glyphs = [glyph for glyph in objects.glyphs if glyph not in loose]
            else:
                joined += group
        return joined

    def _columns(self, objects: PageObjects, tables: list[TextBlock]) -> list[tuple[PageObjects, list[TextBlock]]]:
        gutter = find_gutter(objects.glyphs, tables, self._sheet.width > self._sheet.height)
        if not gutter:
            return [(objects, tables)]
        far = max(self._sheet.width, self._sheet.height) * 2
        columns = []
        for area in (
            Area(-far, -far, far, gutter.top),
            Area(-far, gutter.top, gutter.x, gutter.bottom),
            Area(gutter.x, gutter.top, far, gutter.bottom),
            Area(-far, gutter.bottom, far, far),
        ):
            inside, tables = partition(tables, lambda table: area.holds(table.area))  # noqa: B023
            columns += self._columns(_take(objects, area), inside)
        return columns

    def _blocks(self, objects: PageObjects, tables: list[TextBlock]) -> list[TextBlock]:
        rules = objects.rules
        rows = set_rows(objects, self._size)
        self._accounted += [*(ink_of([glyph]) for glyph in objects.glyphs), *set(rules) - set(objects.rules)]
        blocks, loose = [(table.area.y, table) for table in tables], []
        for picture in [*objects.pictures, *self._signs(objects, rows)]:
            beside = [
                row for row in rows if picture.top < row.baseline - 0.3 * row.size < picture.bottom + 0.2 * row.size
            ]
            is_low = self._is_low(picture)
            if max(picture.width, picture.height) < 0.4 * self._size:
                self._accounted.append(picture)  # a publisher's mark
            elif len(beside) == 1 or (beside and is_low):
                row = min(beside, key=lambda row: abs(row.baseline - picture.y))
                is_over = any(picture.grown(-1).holds(glyph.area) for glyph in row.glyphs)
                row.warning = row.warning or _OVER_PICTURE * is_over
                row.insert(self._link(picture, "inline" * is_low), picture)
            elif beside:
                y, warning = _anchor(beside, rows)
                covered = sum(picture.grown(-1).holds(glyph.area) for row in beside for glyph in row.glyphs)
                warning = warning or _OVER_PICTURE * (covered > _FEW_GLYPHS)
                blocks.append((y, TextBlock(self._link(picture, "floating"), picture, warning, is_figure=True)))
            else:
                loose.append(picture)
        for group in _side_by_side(loose):
            is_low = self._is_low(around(group))
            links = " ".join(self._link(picture, "inline" * is_low) for picture in sorted(group))
            blocks.append((around(group).y, TextBlock(links, around(group), is_figure=True)))
        for row in rows:
            text, warning = row_text(row)
            formulas = tuple(formula for glyph in row.glyphs for formula in glyph.formulas)
            if text.strip() not in ("", BLANK):  # ruled lines to write on
                blocks.append(
                    (row.baseline - 0.3 * row.size, TextBlock(text.strip(), row.area, warning, False, formulas))
                )
        return [block for _, block in sorted(blocks, key=lambda pair: pair[0])]

    def _signs(self, objects: PageObjects, rows: Sequence[TextRow]) -> list[Area]:
        """Strokes too small for a figure. Those that touch a glyph give its row a warning; the others are pictures."""
        apart = []
        for sign in map(around, clusters(objects.drawings, 2)):
            reach = sign.grown(0.3 * self._size)
            touched = [row for row in rows if any(reach.meets(glyph.area) for glyph in row.glyphs)]
            if max(sign.width, sign.height) > 2.5 and touched:
                row = min(touched, key=lambda row: abs(row.baseline - 0.4 * row.size - sign.y))
                row.warning = DRAWN
                row.glyphs[0] = row.glyphs[0]._replace(area=_as_tall(row.glyphs[0].area, sign))
            elif min(sign.width, sign.height) > 0.4 * self._size:
                apart.append(sign)
        return apart

    def _link(self, picture: Area, kind: str) -> str:
        self._accounted.append(picture)
        crop = self._sheet.close_up if kind == "inline" and self._sheet.close_up else self._sheet.crop
        return picture_link(self._document.keep(crop(picture.grown(0.5))), kind)


def _is_level_with(run: Sequence[Glyph], others: Sequence[Sequence[Glyph]]) -> bool:
    first = run[0]
    return any(abs(one[0].baseline - first.baseline) < 0.3 and abs(one[0].size - first.size) < 0.3 for one in others)


def _gap(one: Area, other: Area) -> float:
    return max(one.left - other.right, other.left - one.right, one.top - other.bottom, other.top - one.bottom)


def _merged(pictures: Sequence[Area], gap: float) -> list[Area]:
    """Pieces of one picture overlap, or are strips of one width. Two figures that merely touch stay two."""
    merged: list[Area] = []
    for picture in sorted(pictures, key=lambda picture: picture.top):
        while other := next((other for other in merged if _are_one(picture, other, gap)), None):
            merged.remove(other)
            picture = around([picture, other])
        merged.append(picture)
    return merged


def _are_one(one: Area, other: Area, gap: float) -> bool:
    are_strips = abs(one.left - other.left) + abs(one.right - other.right) < 1
    is_beside = one.top < other.y < one.bottom or other.top < one.y < other.bottom
    return _gap(one, other) <= gap and (gap > 1 or are_strips or is_beside)


def _anchor(beside: Sequence[TextRow], rows: Sequence[TextRow]) -> tuple[float, str]:
    """Where in the text a figure beside it goes, and a warning if it may be another question's.

    It belongs to the text at its top, and may hang down beside what follows. It is put at the end of that paragraph.
    """
    texts = {id(row): words(sorted(row.glyphs, key=lambda glyph: glyph.area.left)) for row in rows}
    parts: list[list[TextRow]] = []
    for row in beside:
        if not parts or _NEW_PART.match(texts[id(row)]):
            parts.append([])
        parts[-1].append(row)
    if len(parts) > 1 and len(parts[0]) == 1 and not _NEW_PART.match(texts[id(beside[0])]):
        del parts[0]  # it only reaches up beside the last line before
    own, start = parts[0], parts[0][0].baseline
    rivals = [part for part in parts[1:] if texts[id(part[0])][0].isdigit() and part[1:]]
    for part in rivals:
        part[0].warning = part[0].warning or _SHARED_FIGURE
    later = [row for row in rows if row.baseline > start]
    stops = [
        row.baseline - 0.6 * row.size
        for row in later
        if OPENING.match(texts[id(row)]) or _NEW_PART.match(texts[id(row)])
    ]
    stops += [row.baseline for row in rows if row.baseline >= own[-1].baseline and not _OPEN_END.search(texts[id(row)])]
    y = min(stops, default=own[-1].baseline)
    return y, _SHARED_FIGURE * any(len(part) > len(own) for part in rivals)


def _as_tall(area: Area, other: Area) -> Area:
    return area._replace(top=min(area.top, other.top), bottom=max(area.bottom, other.bottom))


def _side_by_side(pictures: Sequence[Area]) -> list[list[Area]]:
    """Pictures that stand side by side."""
    groups: list[list[Area]] = []
    for picture in sorted(pictures, key=lambda picture: picture.y):
        if not groups or not picture.top < groups[-1][0].y < picture.bottom:
            groups.append([])
        groups[-1].append(picture)
    return groups


def _take(objects: PageObjects, area: Area) -> PageObjects:
    taken = PageObjects()
    taken.glyphs, objects.glyphs = partition(objects.glyphs, lambda glyph: area.holds(glyph.area))
    taken.rules, objects.rules = partition(objects.rules, area.holds)
    taken.drawings, objects.drawings = partition(objects.drawings, area.holds)
    taken.pictures, objects.pictures = partition(objects.pictures, area.holds)
    return taken


def _is_crossed(cells: Sequence[Area], drawings: Sequence[Area]) -> bool:
    """A curve over a grid makes it a graph."""
    return any(sum(cell.grown(-3).meets(drawing) for cell in cells) > 1 for drawing in drawings)


# Columns, and rows that go on in the next.

PROSE = 16  # letters in a run: more is a sentence, and no label in a figure
_OPTION = re.compile(r"[B-D][.．、]|[(（][B-D][)）]")
_OPEN_END = re.compile(r"[^。；：？！.;:?!)）_>]$")
_GOES_ON = re.compile(r"(?![一二三四五六七八九十]+[、.．]|.{1,5}[:：]|答案|解[析答]|参考|第|故)[一-鿿]|[a-z]{2,}[ ,.]")


def find_gutter(glyphs: Sequence[Glyph], tables: Sequence[TextBlock], is_spread: bool) -> Area | None:
    """An upright line that no text crosses for most of the page, with sentences on both sides."""
    found = runs(glyphs, 0.5)
    # OCR's boxes reach beyond their words.
    areas = [area_of(run).grown(-2) for run in found] + [table.area for table in tables]
    prose = [area_of(run) for run in found if len(words(run)) > PROSE and not _OPTION.match(words(run))]
    least = 1 if is_spread else 3
    if len(prose) < 2 * least:
        return None
    whole = around(areas)
    best, most = None, 0.7 * len(areas)
    for x in sorted({int(area.left) - 1 for area in areas if 0.25 < (area.left - whole.left) / whole.width < 0.75}):
        crossing = sorted((area for area in areas if area.left < x < area.right), key=lambda area: area.top)
        tops = [whole.top - 1000, *(area.bottom for area in crossing)]
        for top, bottom in zip(tops, [*(area.top for area in crossing), whole.bottom + 1000], strict=True):
            left, right = partition((area for area in prose if top < area.y < bottom), lambda area: area.x < x)  # noqa: B023
            if min(len(left), len(right)) >= least and (count := sum(top < area.y < bottom for area in areas)) > most:
                best, most = Area(x, top, x, bottom), count
    return best


def unwrapped(blocks: Sequence[TextBlock], size: float) -> list[TextBlock]:
    """A row that fills its room and breaks off between two words goes on in the next."""
    figures, rows = partition(blocks, lambda block: block.is_figure)
    column = around(row.area for row in rows) if rows else Area(0, 0, 0, 0)
    joined: list[TextBlock] = []
    full = None  # where in `joined` the last row is, if it was full
    for block in blocks:
        if block.is_figure:
            joined.append(block)
            continue
        area, text = block.area, block.text
        start = "" if full is None else joined[full].text
        if start.endswith("</mark>") and text.startswith("<mark>"):
            start, text = start.removesuffix("</mark>"), text.removeprefix("<mark>")
        if (
            full is not None
            and _OPEN_END.search(start)
            and _GOES_ON.match(text)
            and area.left < joined[full].area.left + 4 * size
            and area.top - joined[full].area.bottom < 2 * size
        ):
            last = joined[full]
            joined[full] = TextBlock(
                start + " " * text[0].isascii() + text,
                around([last.area, area]),
                last.warning or block.warning,
                formulas=last.formulas + block.formulas,
            )
        else:
            full = len(joined)
            joined.append(block)
        borders = [
            one.area.left
            for one in figures
            if one.area.grown(size).meets(area._replace(right=one.area.right)) and one.area.left > area.x
        ]
        room = min([column.right, *borders]) - area.right
        if room > (6 if text[-1].islower() else 2.5) * size or area.width < 15 * size:
            full = None
    return joined


# The cells of a ruled table.

_NEAR = 3.0  # points
_MOST_CELLS = 1000


def cells_of(rules: Sequence[Area]) -> list[list[Cell]]:
    """Row by row; none unless the rules close a frame and divide it."""
    outline = around(rules)
    level = [rule for rule in rules if rule.width > max(rule.height, _NEAR)]
    upright = [rule for rule in rules if rule.height > max(rule.width, _NEAR)]
    xs = _distinct([outline.left, *(rule.x for rule in upright), outline.right])
    ys = _distinct([outline.top, *(rule.y for rule in level), outline.bottom])
    if not upright or not 2 <= (len(xs) - 1) * (len(ys) - 1) <= _MOST_CELLS:
        return []

    def has_top_border(row: int, column: int) -> bool:
        x = (xs[column] + xs[column + 1]) / 2
        return any(abs(rule.y - ys[row]) <= _NEAR and rule.left - 1 <= x <= rule.right + 1 for rule in level)

    def has_left_border(row: int, column: int) -> bool:
        y = (ys[row] + ys[row + 1]) / 2
        return any(abs(rule.x - xs[column]) <= _NEAR and rule.top - 1 <= y <= rule.bottom + 1 for rule in upright)

    height, width = len(ys) - 1, len(xs) - 1
    # A table that runs over the page's end may lack its top or its bottom.
    if not any(all(has_top_border(row, column) for column in range(width)) for row in (0, height)):
        return []
    rows: list[list[Cell]] = [[] for _ in range(height)]
    taken: set[tuple[int, int]] = set()
    for row, column in itertools.product(range(height), range(width)):
        if (row, column) not in taken:
            right = next(
                (at for at in range(column + 1, width) if has_left_border(row, at) or (row, at) in taken), width
            )
            bottom = next((at for at in range(row + 1, height) if has_top_border(at, column)), height)
            taken.update(itertools.product(range(row, bottom), range(column, right)))
            rows[row].append(Cell(Area(xs[column], ys[row], xs[right], ys[bottom]), bottom - row, right - column))
    return rows


def _distinct(positions: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for position in sorted(positions):
        if not kept or position - kept[-1] > _NEAR:
            kept.append(position)
    return kept
