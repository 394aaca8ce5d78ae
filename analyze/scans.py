"""Where a paper's questions are printed, and the pictures of them that `photo` and `exam` mode show."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from livek12bench.evaluate.settings import Modes

from .documents.records import SCALE, Place
from .rules.records import Draft, Parsed, lines_in, named
from .text import Page, PrintedBlock, Text


def printed_at(ranges: Iterable[tuple[int, int]], text: Text, save_dir: Path) -> list[dict[str, Any]]:
    """One entry for each column of a page that these lines run through."""
    lines = set(lines_in(ranges))
    pages: dict[int, list[list[Place]]] = defaultdict(list)
    for place in (box.place for box in text.boxes if lines.intersection(box.lines)):
        columns = pages[place.page]
        if not columns or starts_column(place, columns[-1]):
            columns.append([])
        columns[-1].append(place)
    return [
        {
            "file": text.pages[number].file,
            "page": text.pages[number].number,
            "picture": Path(os.path.relpath(text.pages[number].picture, save_dir)).as_posix(),
            "box": [pick(place[side] for place in column) for side, pick in enumerate((min, min, max, max), 1)],
        }
        for number, columns in pages.items()
        for column in columns
    ]


def starts_column(place: Place, column: list[Place]) -> bool:
    return place.bottom < min(other.top for other in column) and place.left > max(other.right for other in column)


_PADDING, _MARGIN = 3, 12  # in thousandths of the page, and in pixels


def cut_scans(parsed: Parsed, text: Text, modes: Modes) -> dict[str, bytes]:
    """The PNG files by name. A question that cannot be shown alone, without a key, gets no photo, and is flagged."""
    if text.pages[0].lacks_font:
        cure = "install a font for its language, delete .analyze/converted, and run this again"
        parsed.flag("no_scan", f"the PDF uses a font that it does not hold; {cure}")
        return {}
    boxes, lines = text.boxes, text.lines
    owners: dict[int, list[int]] = defaultdict(list)
    for position, draft in enumerate(parsed.questions):
        for line in lines_in(draft.question_lines):
            owners[line].append(position)
    secret = set(lines_in(span for draft in parsed.questions for span in draft.answer_lines))
    secret.update(lines_in(span for draft in parsed.questions if draft.shows_key for span in draft.question_lines))
    secret |= set(range(parsed.answers_start or len(lines) + 1, len(lines) + 1))
    public = {*owners, *lines_in(parsed.frame_lines)} - secret
    shown = [box for box in boxes if box.lines and public.issuperset(box.lines)]
    hidden = [box.place for box in boxes if box.lines and secret.intersection(box.lines)]
    own: dict[int, list[PrintedBlock]] = defaultdict(list)
    for box in shown:
        for position in {position for line in box.lines for position in owners[line]}:
            own[position].append(box)
    whole = [position for position, draft in enumerate(parsed.questions) if _is_covered(draft, own[position], lines)]
    alone = [position for position in whole if _is_alone(position, own[position], owners, parsed.questions)]

    files: dict[str, bytes] = {}
    strips: dict[int, list[Image.Image]] = defaultdict(list)
    # Keys printed under the questions may be on any page, even where OCR missed them.
    keys_from = min((place.page for place in hidden), default=None) if min(secret, default=0) >= max(owners) else 0
    if keys_from is None and parsed.answers_start:
        keys_from = 0
    for count, number in enumerate(sorted({box.place.page for mine in own.values() for box in mine}), 1):
        page = _opened(text.pages[number])
        if secret and keys_from is not None and number >= keys_from:
            page = _only(page, _on_page(shown, number), [place for place in hidden if place.page == number])
            files[modes.page_name.format(n=count)] = _png(page)
        else:
            files[modes.page_name.format(n=count)] = text.pages[number].picture.read_bytes()
        for position in alone:
            strips[position] += _strips(page, _on_page(own[position], number))
    files |= {modes.photo_name.format(n=position + 1): _png(_stacked(strips[position])) for position in alone}

    if lacking := [draft for position, draft in enumerate(parsed.questions) if position not in whole]:
        files = {
            name: png for name, png in files.items() if name in {modes.photo_name.format(n=at + 1) for at in alone}
        }
        parsed.flag(
            "no_scan", f"{named(lacking)} cannot be shown whole without a key, so there is no photo of it and no pages"
        )
    if shared := [parsed.questions[position] for position in whole if position not in alone]:
        parsed.flag("no_scan", f"no photo of {named(shared)}, because several questions are printed in one block")
    return files


def _is_covered(draft: Draft, boxes: Sequence[PrintedBlock], lines: Sequence[str]) -> bool:
    needed = {line for line in lines_in(draft.question_lines) if any(map(str.isalnum, lines[line - 1]))}
    needed = {
        line
        for line in needed
        if lines[line - 1].strip()[:12] in draft.text or "![" in lines[line - 1] or line == min(needed)
    }
    return bool(boxes) and needed <= {line for box in boxes for line in box.lines}


def _is_alone(
    position: int, boxes: Sequence[PrintedBlock], owners: dict[int, list[int]], drafts: Sequence[Draft]
) -> bool:
    """A block that several questions share may be shown with each; another question's last line may not."""
    others = {(other, line) for box in boxes for line in box.lines for other in owners[line] if other != position}
    start = drafts[position].start_line
    return all(line < min(drafts[other].start_line, start) for other, line in others)


def _opened(page: Page) -> Image.Image:
    with Image.open(page.picture) as picture:
        return picture.convert("RGB")


def _on_page(boxes: Sequence[PrintedBlock], number: int) -> list[Place]:
    return [box.place for box in boxes if box.place.page == number]


def _pixels(page: Image.Image, place: Place, padding: float = 0) -> tuple[int, int, int, int]:
    left, right = (
        min(max(round(x * page.width / SCALE), 0), page.width) for x in (place.left - padding, place.right + padding)
    )
    top, bottom = (
        min(max(round(y * page.height / SCALE), 0), page.height) for y in (place.top - padding, place.bottom + padding)
    )
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _only(page: Image.Image, shown: Sequence[Place], hidden: Sequence[Place] = ()) -> Image.Image:
    sheet = Image.new("RGB", page.size, "white")
    for place in shown:
        area = _pixels(page, place, _PADDING)
        sheet.paste(page.crop(area), area[:2])
    for place in hidden:
        sheet.paste("white", _pixels(page, place, 1))
    return sheet


def _strips(page: Image.Image, places: Sequence[Place]) -> list[Image.Image]:
    """The question's part of the page, as one picture for each column that it runs through."""
    columns: list[list[Place]] = []
    for place in places:
        if not columns or starts_column(place, columns[-1]):
            columns.append([])
        columns[-1].append(place)
    strips = []
    for column in columns:
        lefts, tops, rights, bottoms = zip(*(_pixels(page, place, _PADDING) for place in column), strict=True)
        strips.append(_only(page, column).crop((min(lefts), min(tops), max(rights), max(bottoms))))
    return strips


def _stacked(strips: Sequence[Image.Image]) -> Image.Image:
    size = max(strip.width for strip in strips) + 2 * _MARGIN, sum(strip.height + _MARGIN for strip in strips) + _MARGIN
    sheet, top = Image.new("RGB", size, "white"), _MARGIN
    for strip in strips:
        sheet.paste(strip, (_MARGIN, top))
        top += strip.height + _MARGIN
    return sheet


def _png(picture: Image.Image) -> bytes:
    content = io.BytesIO()
    picture.save(content, "PNG", compress_level=3)
    return content.getvalue()
