"""Cuts the pictures for `photo` and `exam` mode from the PDF. Only what is known to be a question is shown."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from ._core import InputError, Modes
from .boxes import SCALE, Box, read_boxes
from .rules.records import Draft, Parsed, named

_DPI, _LONGEST_SIDE = 150, 3000
_PADDING, _MARGIN = 3, 12  # in thousandths of the page, and in pixels


def cut_scans(parsed: Parsed, lines: Sequence[str], pdf: Path, listing: Path, modes: Modes) -> dict[str, bytes]:
    """The PNG files by name. A question that cannot be shown alone, without a key, gets no photo, and is flagged."""
    boxes = read_boxes(listing, lines)
    owners: dict[int, list[int]] = defaultdict(list)
    for position, draft in enumerate(parsed.questions):
        for line in _lines(draft.question_lines):
            owners[line].append(position)
    secret = _lines(span for draft in parsed.questions for span in draft.answer_lines)
    secret |= _lines(span for draft in parsed.questions if draft.shows_key for span in draft.question_lines)
    secret |= set(range(parsed.answers_start or len(lines) + 1, len(lines) + 1))
    public = (set(owners) | _lines(parsed.frame_lines)) - secret
    shown = [box for box in boxes if box.lines and public.issuperset(box.lines)]
    hidden = [box for box in boxes if box.lines and secret.intersection(box.lines)]
    own: dict[int, list[Box]] = defaultdict(list)
    for box in shown:
        for position in {position for line in box.lines for position in owners[line]}:
            own[position].append(box)
    whole = [position for position, draft in enumerate(parsed.questions) if _is_covered(draft, own[position], lines)]
    alone = [position for position in whole if _is_alone(position, own[position], owners, parsed.questions)]

    files: dict[str, bytes] = {}
    strips: dict[int, list[Image.Image]] = defaultdict(list)
    # Keys printed under the questions may be on any page, even where OCR missed them.
    keys_from = min((box.page for box in hidden), default=None) if min(secret, default=0) >= max(owners) else 0
    if keys_from is None and parsed.answers_start:
        keys_from = 0
    for count, (number, page) in enumerate(
        _render(pdf, sorted({box.page for mine in own.values() for box in mine})), 1
    ):
        if secret and keys_from is not None and number >= keys_from:
            page = _only(
                page, [box for box in shown if box.page == number], [box for box in hidden if box.page == number]
            )
        files[modes.page_name.format(n=count)] = _png(page)
        for position in alone:
            strips[position] += _strips(page, [box for box in own[position] if box.page == number])
    files |= {modes.photo_name.format(n=position + 1): _png(_stacked(strips[position])) for position in alone}

    if lacking := [draft for position, draft in enumerate(parsed.questions) if position not in whole]:
        files = {
            name: png for name, png in files.items() if name in {modes.photo_name.format(n=at + 1) for at in alone}
        }
        parsed.flag(
            "no_scan", f"{named(lacking)} cannot be shown whole without a key, so there is no photo of it and no pages"
        )
    if shared := [parsed.questions[position] for position in whole if position not in alone]:
        parsed.flag("no_scan", f"no photo of {named(shared)}, because OCR made one block of several questions")
    return files


def _lines(ranges: Iterable[tuple[int, int]]) -> set[int]:
    return {line for first, last in ranges for line in range(first, last + 1)}


def _is_covered(draft: Draft, boxes: Sequence[Box], lines: Sequence[str]) -> bool:
    needed = {line for line in _lines(draft.question_lines) if any(map(str.isalnum, lines[line - 1]))}
    needed = {
        line
        for line in needed
        if lines[line - 1].strip()[:12] in draft.text or "![" in lines[line - 1] or line == min(needed)
    }
    return bool(boxes) and needed <= {line for box in boxes for line in box.lines}


def _is_alone(position: int, boxes: Sequence[Box], owners: dict[int, list[int]], drafts: Sequence[Draft]) -> bool:
    """A passage that several questions share may be shown with each; another question's last line may not."""
    others = {(other, line) for box in boxes for line in box.lines for other in owners[line] if other != position}
    start = drafts[position].start_line
    return all(line < min(drafts[other].start_line, start) for other, line in others)


def _render(pdf: Path, numbers: Sequence[int]) -> Iterator[tuple[int, Image.Image]]:
    try:
        import pypdfium2
    except ImportError:
        raise InputError("cutting pictures from the PDF needs the pdf extra: run `bash setup.sh pdf`") from None
    try:
        document = pypdfium2.PdfDocument(pdf)
        try:
            for number in numbers:
                page = document[number]
                scale = min(_DPI / 72, _LONGEST_SIDE / max(page.get_size()))
                yield number, page.render(scale=scale).to_pil().convert("RGB")
        finally:
            document.close()
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{pdf} cannot be read, or lacks a page: {error}") from None


def _pixels(page: Image.Image, box: Box, padding: float = 0) -> tuple[int, int, int, int]:
    left, right = (
        min(max(round(x * page.width / SCALE), 0), page.width) for x in (box.left - padding, box.right + padding)
    )
    top, bottom = (
        min(max(round(y * page.height / SCALE), 0), page.height) for y in (box.top - padding, box.bottom + padding)
    )
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _only(page: Image.Image, shown: Sequence[Box], hidden: Sequence[Box] = ()) -> Image.Image:
    sheet = Image.new("RGB", page.size, "white")
    for box in shown:
        area = _pixels(page, box, _PADDING)
        sheet.paste(page.crop(area), area[:2])
    for box in hidden:
        sheet.paste("white", _pixels(page, box, 1))
    return sheet


def _strips(page: Image.Image, boxes: Sequence[Box]) -> list[Image.Image]:
    """The question's part of the page, as one picture for each column that it runs through."""
    columns: list[list[Box]] = []
    for box in boxes:
        jumps_up = columns and box.bottom < min(other.top for other in columns[-1])
        if not columns or (jumps_up and box.left > max(other.right for other in columns[-1])):
            columns.append([])
        columns[-1].append(box)
    strips = []
    for column in columns:
        lefts, tops, rights, bottoms = zip(*(_pixels(page, box, _PADDING) for box in column), strict=True)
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
