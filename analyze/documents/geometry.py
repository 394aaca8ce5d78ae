"""What is printed on a page, whether a PDF lists it or OCR found it. Lengths are in points, from the top left."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple, TypeVar

import numpy as np
from PIL.Image import Image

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
    lacks_font: bool = False  # so its picture does not show all its text

    @cached_property
    def _grey(self) -> Any:
        return np.asarray(self.picture.convert("L"))

    def has_ink(self, glyph: Glyph) -> bool:
        scale = self.picture.width / self.width
        area = glyph.area if glyph.area.width > 2 and glyph.text.isalnum() else glyph.area.grown(0.4 * glyph.size)
        left, top, right, bottom = (max(round(side * scale), 0) for side in area)
        return bool(self._grey[top:bottom, left:right].min(initial=255) < 240)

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


def runs(glyphs: Iterable[Glyph], gap: float = 1.0) -> list[list[Glyph]]:
    """Glyphs that follow each other at about one height, at most `gap` sizes apart."""
    found: list[list[Glyph]] = []
    reachable: list[list[Glyph]] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.area.left):
        reachable = [
            run for run in reachable if glyph.area.left - run[-1].area.right <= gap * max(run[-1].size, glyph.size)
        ]
        run = min(reachable, key=lambda run: abs(run[0].baseline - glyph.baseline), default=None)
        if run and abs(run[0].baseline - glyph.baseline) < 0.5 * max(run[0].size, glyph.size):
            run.append(glyph)
        else:
            found.append([glyph])
            reachable.append(found[-1])
    return found


def words(glyphs: Iterable[Glyph]) -> str:
    """With one sign for a folded formula."""
    return "".join("$" if glyph.text.startswith("$") else glyph.text for glyph in glyphs)


def area_of(glyphs: Iterable[Glyph]) -> Area:
    return around(glyph.area for glyph in glyphs)
