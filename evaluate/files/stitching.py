"""Lays pages out on one picture.

Providers scale a picture down by its longer side, so a tall strip loses its print. Pages are therefore set in rows,
left to right and then downwards, in the arrangement nearest to a square.
"""

import math
from collections.abc import Sequence

from PIL import Image, ImageStat

_GAP = 12
_UNSCALED_SIDE = 2048  # a stack no taller than this loses little or nothing
_STRIP_RATIO = 4


def stitch(pages: Sequence[Image.Image], longest_side: int) -> Image.Image:
    if len(pages) == 1 and pages[0].height > max(longest_side, _STRIP_RATIO * pages[0].width):
        rows = [_cut_strip(pages[0])]
    else:
        rows = _arrange(pages)
    sheet = rows[0][0] if len(rows) == len(rows[0]) == 1 else _paste(rows)
    return _scaled(sheet, longest_side / max(sheet.size))


def shrink(image: Image.Image, most_pixels: int) -> Image.Image:
    return _scaled(image, math.sqrt(most_pixels / (image.width * image.height)))


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    if scale >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)


def _arrange(pages: Sequence[Image.Image]) -> list[Sequence[Image.Image]]:
    layouts = [
        [pages[start : start + across] for start in range(0, len(pages), across)] for across in range(1, len(pages) + 1)
    ]
    return min(layouts, key=lambda rows: max(*_size(rows), _UNSCALED_SIDE))


def _size(rows: Sequence[Sequence[Image.Image]]) -> tuple[int, int]:
    width = max(sum(page.width + _GAP for page in row) for row in rows)
    height = sum(max(page.height for page in row) + _GAP for row in rows)
    return width - _GAP, height - _GAP


def _paste(rows: Sequence[Sequence[Image.Image]]) -> Image.Image:
    width, height = _size(rows)
    # Pages of very different shapes leave a sheet that is mostly empty, and could be vast.
    covered = sum(page.width * page.height for row in rows for page in row)
    scale = min(1, math.sqrt(max(2 * covered, 16 * _UNSCALED_SIDE**2) / (width * height)))
    rows = [[_scaled(page, scale) for page in row] for row in rows]
    is_grey = all(page.mode == "L" for row in rows for page in row)
    sheet = Image.new("L" if is_grey else "RGB", _size(rows), "silver")
    top = 0
    for row in rows:
        left = 0
        for page in row:
            sheet.paste(page, (left, top))
            left += page.width + _GAP
        top += max(page.height for page in row) + _GAP
    return sheet


def _cut_strip(strip: Image.Image) -> Sequence[Image.Image]:
    """Columns of a long screenshot, each cut where the picture is emptiest, so that no line of print is halved."""
    count = round(math.sqrt(strip.height / (strip.width + _GAP)))
    step = strip.height // count
    reach = min(step // 8, 200)

    def ink(y: int) -> float:
        return sum(ImageStat.Stat(strip.crop((0, y - 3, strip.width, y + 3))).var)

    cuts = [min(range(step * n - reach, step * n + reach + 1, 2), key=ink) for n in range(1, count)]
    return [
        strip.crop((0, top, strip.width, bottom)) for top, bottom in zip([0, *cuts], [*cuts, strip.height], strict=True)
    ]
