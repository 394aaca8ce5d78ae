"""What is printed on a page, whether a PDF lists it or OCR found it. Lengths are in points, from the top left."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from PIL import ImageOps
from PIL.Image import Image, fromarray, new

_FORMULA_SIDE, _SLIVER = 512, 16  # pixels; a small model sees the first at once
Thing = TypeVar("Thing")


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def grown(self, by: float) -> "Area":
        return Area(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def meets(self, other: "Area") -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )

    def covers(self, other: "Area") -> bool:
        return around([self, other]) == self

    def holds(self, other: "Area") -> bool:
        """Whether the other's centre lies in this."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom


class Glyph(NamedTuple):
    """A character, or whatever stands in a line as one: a fraction, a picture, words that OCR read."""

    text: str
    area: Area
    baseline: float
    size: float
    warning: str = ""
    is_red: bool = False
    is_spaced: bool = False  # a space was typed before it
    ink: Area | None = None  # `area` is the room that the type takes; OCR knows no more than that
    formulas: tuple[tuple[str, Area], ...] = ()  # the LaTeX that was rebuilt in it, and where that is printed
    is_underlined: bool = False

    @property
    def is_script(self) -> bool:
        return self.text.startswith(("<sub>", "<sup>"))


@dataclass
class PageObjects:
    glyphs: list[Glyph] = field(default_factory=list)
    rules: list[Area] = field(default_factory=list)  # level and upright lines
    drawings: list[Area] = field(default_factory=list)  # every other stroke
    pictures: list[Area] = field(default_factory=list)


@dataclass
class Sheet:
    picture: Image
    width: float
    height: float
    objects: PageObjects
    is_scanned: bool = False
    close_up: Callable[[Area], Image] | None = None  # draws a part of the page more finely than `picture` has it
    lacks_font: bool = False  # so its picture does not show all its text

    @cached_property
    def _grey(self) -> Any:
        return np.asarray(self.picture.convert("L"))

    def has_ink(self, glyph: Glyph) -> bool:
        area = glyph.area if glyph.area.width > 2 and glyph.text.isalnum() else glyph.area.grown(0.4 * glyph.size)
        return bool(self._grey[self._pixels(area)].min(initial=255) < 240)

    @cached_property
    def _beside_glyphs(self) -> Any:
        return self._without(self._grey < 235, (ink_of([glyph]) for glyph in self.objects.glyphs))

    def _pixels(self, area: Area) -> tuple[slice, slice]:
        left, top, right, bottom = (max(round(side * self.picture.width / self.width), 0) for side in area)
        return slice(top, bottom), slice(left, right)

    def _without(self, ink: Any, areas: Iterable[Area]) -> Any:
        for area in areas:
            ink[self._pixels(area.grown(1))] = False
        return ink

    def shows(self, picture: Area) -> bool:
        """Word puts a clear picture behind a text box."""
        return bool(self._beside_glyphs[self._pixels(picture)].any())

    def ink_outside(self, areas: Iterable[Area]) -> list[Area]:
        """The dark patches of the picture that none of the areas covers. A watermark is paler."""
        scale = self.picture.width / self.width
        ink = self._without(self._grey < 150, areas).astype(np.uint8)
        patches = cv2.connectedComponentsWithStats(ink)[2][1:].tolist() if ink.any() else []
        return [
            Area(x / scale, y / scale, (x + w) / scale, (y + h) / scale) for x, y, w, h, count in patches if count > 3
        ]

    def formula_picture(self, area: Area) -> Image:
        """In black on white, without the edges of its neighbours, which a model would read as symbols."""
        grey = np.array(ImageOps.autocontrast((self.close_up or self.crop)(area.grown(1.2)).convert("L")))
        _, patches, boxes, _ = cv2.connectedComponentsWithStats((grey < 200).astype(np.uint8))
        cut = [(patches[:, [0, -1]], cv2.CC_STAT_WIDTH), (patches[[0, -1]], cv2.CC_STAT_HEIGHT)]
        slivers = [
            patch for edges, depth in cut for patch in np.unique(edges) if patch and boxes[patch][depth] < _SLIVER
        ]
        grey[cv2.dilate(np.isin(patches, slivers).astype(np.uint8), np.ones((3, 3))) > 0] = 255
        formula = fromarray(grey)
        formula.thumbnail((_FORMULA_SIDE - 24, _FORMULA_SIDE - 24))
        # On a narrow picture, a small model repeats itself.
        picture = new("L", (_FORMULA_SIDE, max(formula.height + 40, 128)), 255)
        picture.paste(formula, ((picture.width - formula.width) // 2, (picture.height - formula.height) // 2))
        return picture

    def crop(self, area: Area) -> Image:
        scale = self.picture.width / self.width
        left, top = max(round(area.left * scale), 0), max(round(area.top * scale), 0)
        right, bottom = (
            min(round(area.right * scale), self.picture.width),
            min(round(area.bottom * scale), self.picture.height),
        )
        return self.picture.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def around(areas: Iterable[Area]) -> Area:
    lefts, tops, rights, bottoms = zip(*areas, strict=True)
    return Area(min(lefts), min(tops), max(rights), max(bottoms))


def usual_size(glyphs: Sequence[Glyph]) -> float:
    return median(glyph.size for glyph in glyphs for _ in glyph.text[:20]) if glyphs else 10.5


def partition(things: Iterable[Thing], test: Callable[[Thing], object]) -> tuple[list[Thing], list[Thing]]:
    """Those that pass the test, and the others."""
    passed: list[Thing] = []
    failed: list[Thing] = []
    for thing in things:
        (passed if test(thing) else failed).append(thing)
    return passed, failed


def clusters(areas: Iterable[Area], gap: float) -> list[list[Area]]:
    """Groups whose outlines are more than `gap` apart."""
    groups: list[tuple[Area, list[Area]]] = []
    for area in areas:
        outline, members = area, [area]
        while True:
            reach = outline.grown(gap)
            met, groups = partition(groups, lambda group: reach.meets(group[0]))  # noqa: B023
            if not met:
                break
            outline = around([outline, *(other for other, _ in met)])
            members, *smaller = sorted([members, *(others for _, others in met)], key=len, reverse=True)
            members.extend(member for others in smaller for member in others)
        groups.append((outline, members))
    return [members for _, members in groups]


def runs(glyphs: Iterable[Glyph], gap: float = 1.0, shift: float = 0.5) -> list[list[Glyph]]:
    """Glyphs that follow each other at most `gap` sizes apart, on baselines that differ by less than `shift` sizes."""
    found: list[list[Glyph]] = []
    reachable: list[list[Glyph]] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.area.left):
        reachable = [
            run for run in reachable if glyph.area.left - run[-1].area.right <= gap * max(run[-1].size, glyph.size)
        ]
        run = min(reachable, key=lambda run: abs(run[0].baseline - glyph.baseline), default=None)
        if run and abs(run[0].baseline - glyph.baseline) < shift * max(run[0].size, glyph.size):
            run.append(glyph)
        else:
            found.append([glyph])
            reachable.append(found[-1])
    return found


def words(glyphs: Iterable[Glyph]) -> str:
    """With one sign for a folded formula, power or index."""
    return "".join("$" if glyph.formulas or glyph.is_script else glyph.text for glyph in glyphs)


def ink_of(glyphs: Sequence[Glyph]) -> Area:
    return around(glyph.ink or glyph.area for glyph in glyphs) if glyphs[1:] else glyphs[0].ink or glyphs[0].area


def area_of(glyphs: Iterable[Glyph]) -> Area:
    return around(glyph.area for glyph in glyphs)
