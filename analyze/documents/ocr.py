"""Finds what a photo or a scanned page prints: its words by OCR, its rules and figures by their ink."""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image
from rapidocr import RapidOCR

from .geometry import Area, Glyph, PageObjects, Sheet, around

_LONGEST_SIDE = 2400
_SIZE = 10.5  # the page is measured so that its text has this size
_SURE, _UPRIGHT = 0.85, 0.8  # OCR's scores: for a letter to be trusted, and for a page to be the right way up
_KEYS = re.compile(r"\d+\s*[.．、]\s*[A-G]+|\b[A-G][.．、]")
_FORMULA = re.compile(
    r"[A-Za-z][)\]]?\d|[A-Za-z\d][+−-](?![A-Za-z\d])|[A-Za-z][+−-]\d|[=√×∫∑∞≤≥→⇌^$\\{}²³¹⁰-₉α-ω]|\b10[-−]\d"
)


class _Found(NamedTuple):
    text: str
    score: float
    corners: Any
    words: Sequence[tuple[str, float, Any]]


def read_sheet(picture: Image.Image) -> Sheet:
    picture = picture.convert("RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture, found = _upright(picture)
    slopes = [_slope(line.corners) for line in found if len(line.text) > 8]
    turn = cv2.getRotationMatrix2D((picture.width / 2, picture.height / 2), median(slopes or [0]), 1)
    if abs(median(slopes or [0])) > 0.15:
        pixels = cv2.warpAffine(
            np.asarray(picture), turn, picture.size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        picture = Image.fromarray(pixels)

    def placed(corners: Any) -> Area:
        points = cv2.transform(np.array([corners], np.float32), turn)[0]
        return Area(*map(float, (*points.min(axis=0), *points.max(axis=0))))

    height = 0.75 * median([placed(line.corners).height for line in found] or [30])
    objects = _ink(picture, [placed(line.corners) for line in found], height)
    for line in found:
        words = [(word, placed(corners)) for word, _, corners in line.words if corners is not None]
        objects.glyphs += _pieces(line, placed(line.corners), words, objects.rules, height)
    return _in_points(picture, objects, _SIZE / height)


def read_character(picture: Image.Image) -> str:
    """The one Chinese character that it surely is, or nothing."""
    result = _reader()(picture.convert("RGB"), use_det=False, return_word_box=False)
    is_sure = result.txts and result.scores[0] > 0.99 and re.fullmatch("[一-鿿]", result.txts[0])
    return result.txts[0] if is_sure else ""


@functools.cache
def _reader() -> Any:
    return RapidOCR(
        params={"Global.log_level": "critical", "Global.use_cls": False, "Global.max_side_len": _LONGEST_SIDE}
    )


def _read(picture: Image.Image) -> list[_Found]:
    result = _reader()(picture, use_det=True, return_word_box=True, text_score=0.0)
    if not getattr(result, "txts", None):
        return []
    lines = zip(result.txts, result.scores, result.boxes, result.word_results, strict=False)
    return [_Found(*line) for line in lines if line[0].strip()]


def _upright(picture: Image.Image) -> tuple[Image.Image, list[_Found]]:
    """A page may lie on its side or on its head."""
    found = _read(picture)
    shapes = [np.ptp(line.corners, axis=0) for line in found]
    if sum(height for _, height in shapes) > sum(width for width, _ in shapes):
        picture = picture.rotate(90, expand=True)
        found = _read(picture)
    if found and _score(found) < _UPRIGHT and _score(turned := _read(picture.rotate(180))) > _score(found):
        return picture.rotate(180), turned
    return picture, found


def _score(found: Sequence[_Found]) -> float:
    return median([line.score for line in found] or [0])


def _least_score(line: _Found) -> float:
    """Of its letters, not of brackets that may be narrow or wide. Only Chinese lines have a score for each."""
    if len(line.words) != len(line.text.replace(" ", "")):
        return line.score - 0.1
    return min((score for char, score, _ in line.words if char.isalnum()), default=line.score)


def _slope(corners: Any) -> float:
    return math.degrees(math.atan2(corners[1][1] - corners[0][1], corners[1][0] - corners[0][0]))


def _ink(picture: Image.Image, lines: Sequence[Area], height: float) -> PageObjects:
    ink = cv2.adaptiveThreshold(
        np.asarray(picture.convert("L")),
        255,
        cv2.ADAPTIVE_THRESH_MEAN_C,
        cv2.THRESH_BINARY_INV,
        2 * round(height) + 3,
        30,
    )
    objects, rest, length = PageObjects(), ink.copy(), max(round(1.6 * height), 3)
    for shape in ((1, length), (length, 1)):
        straight = cv2.morphologyEx(
            cv2.dilate(ink, np.ones((2, 2), np.uint8)), cv2.MORPH_OPEN, np.ones(shape, np.uint8)
        )
        objects.rules += [blot for blot in _blots(straight) if min(blot.width, blot.height) < 0.6 * height]
        rest[cv2.dilate(straight, np.ones((5, 5), np.uint8)) > 0] = 0
    for line in lines:
        rest[max(int(line.top), 0) : int(line.bottom) + 1, max(int(line.left), 0) : int(line.right) + 1] = 0
    page = Area(0, 0, *picture.size).grown(-height)  # what touches the edge is the table that the page lay on
    blots = [blot for blot in _blots(rest) if max(blot.width, blot.height) > 0.5 * height]
    objects.drawings = [blot for blot in blots if around([page, blot]) == page]
    return objects


def _blots(ink: Any) -> list[Area]:
    stats = cv2.connectedComponentsWithStats(ink)[2][1:].tolist()
    return [Area(left, top, left + width, top + height) for left, top, width, height, _ in stats]


def _pieces(
    line: _Found, area: Area, words: Sequence[tuple[str, Area]], rules: Sequence[Area], height: float
) -> Iterator[Glyph]:
    """OCR reads on through a blank, and through the border between two cells."""
    borders = [rule.x for rule in rules if rule.height > rule.width and rule.top < area.y < rule.bottom]
    cuts, position = [(0, area.left)], 0
    for (word, before), (following, after) in itertools.pairwise(words):
        position = line.text.find(word, position) + len(word)
        is_parted = after.left - before.right > 1.5 * height or any(before.x < border < after.x for border in borders)
        if is_parted and line.text[position:].lstrip().startswith(following):
            cuts += [(position, before.right), (position, after.left)]
    cuts.append((len(line.text), area.right))
    warning = "OCR was unsure of some words" if _least_score(line) < _SURE else ""
    if _FORMULA.search(_KEYS.sub(" ", line.text)):
        warning = "OCR reads a formula without its powers, indices and fractions"
    for (start, left), (end, right) in zip(cuts[::2], cuts[1::2], strict=True):
        text = line.text[start:end].strip().replace("$", r"\$")
        if text:
            yield Glyph(text, Area(left, area.top, right, area.bottom), area.y + 0.35 * height, height, warning)


def _in_points(picture: Image.Image, objects: PageObjects, scale: float) -> Sheet:
    def scaled(area: Area) -> Area:
        return Area(*(side * scale for side in area))

    glyphs = [
        Glyph(glyph.text, scaled(glyph.area), glyph.baseline * scale, _SIZE, glyph.warning) for glyph in objects.glyphs
    ]
    objects = PageObjects(glyphs, [*map(scaled, objects.rules)], [*map(scaled, objects.drawings)])
    return Sheet(picture, picture.width * scale, picture.height * scale, objects, is_scanned=True)
