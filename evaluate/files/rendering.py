"""Decoded pictures: what a viewer shows of one, several laid out on one sheet, and encoding within a size.

Providers scale a picture down by its longer side, so a tall strip loses its print. Pages are therefore set in rows,
left to right and then downwards, in the arrangement nearest to a square.
"""

import functools
import io
import itertools
import math
from collections.abc import Iterator, Sequence

from PIL import Image, ImageChops, ImageCms, ImageOps, ImageSequence, ImageStat

_SUBFILE_TYPE, _IS_THUMBNAIL = 254, 1
_MOST_TIFF_PAGES = 200
_PROFILE_MODES = {"L": "L", "LA": "L", "P": "RGB", "RGB": "RGB", "RGBA": "RGB", "CMYK": "CMYK", "LAB": "LAB"}
_UNSEEN_DIFFERENCE = 3  # of 255, by which the many spellings of the sRGB profile differ
_GAP = 12
_UNSCALED_SIDE = 2048  # a stack no taller than this loses little or nothing
_STRIP_RATIO = 4


def pages(image: Image.Image) -> Iterator[Image.Image]:
    """Every page of a TIFF, as scanners write them. Of an animation, the first frame."""
    if image.format != "TIFF":
        yield image
        return
    for index, page in zip(itertools.count(), ImageSequence.Iterator(image)):
        if index == _MOST_TIFF_PAGES:
            raise ValueError(f"it has more than {_MOST_TIFF_PAGES} pages")
        if index == 0 or not page.getexif().get(_SUBFILE_TYPE, 0) & _IS_THUMBNAIL:
            yield page


def as_seen(source: Image.Image) -> Image.Image:
    """A copy that is upright, 8 bits deep, grey or sRGB, on white where it was transparent, and without metadata."""
    image = ImageOps.exif_transpose(source)
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    if transform := to_srgb(image):
        image = _through(transform, image)
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    if image.mode not in ("L", "RGB"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    image.info = {}
    return image


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit scan white."""
    values = image.convert("F")
    brightest = max(values.getextrema())
    assert isinstance(brightest, int | float)
    white = next((top for top in (1, 255, 4095, 65535) if brightest <= top), brightest)
    return values.point(lambda value: value * (255 / white) + 0.5).convert("L")


def to_srgb(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """What the picture's colour profile does, or None if nobody could see it. A profile may name a device or person."""
    profile, mode = image.info.get("icc_profile"), _PROFILE_MODES.get(image.mode)
    return _transform(profile, mode) if isinstance(profile, bytes) and mode else None


@functools.lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:  # viewers ignore a broken profile too
        return None
    if mode not in ("L", "RGB"):
        return transform
    colours = Image.frombytes("RGB", (216, 1), b"".join(map(bytes, itertools.product(range(0, 256, 51), repeat=3))))
    colours = colours.convert(mode)
    difference = ImageChops.difference(transform.apply(colours), colours.convert("RGB"))
    return transform if max(difference.tobytes()) > _UNSEEN_DIFFERENCE else None


def _through(transform: ImageCms.ImageCmsTransform, image: Image.Image) -> Image.Image:
    layer = image.convert("RGBA") if image.has_transparency_data else None
    converted = transform.apply((layer or image).convert(_PROFILE_MODES[image.mode]))
    if layer:
        converted.putalpha(layer.getchannel("A"))
    return converted


def encode(image: Image.Image, is_photo: bool, most_bytes: int) -> tuple[str, bytes]:
    """The media type and the bytes: PNG where that fits, else JPEG, made smaller only when it must be."""
    if not is_photo and len(content := _saved(image, "PNG", compress_level=3)) <= most_bytes:
        return "image/png", content
    quality = 92
    while len(content := _saved(image, "JPEG", quality=quality)) > most_bytes:
        if quality == 80:
            scale = 0.95 * (most_bytes / len(content)) ** 0.5
            size = max(1, int(image.width * scale)), max(1, int(image.height * scale))
            image = image.resize(size, Image.Resampling.LANCZOS)
        quality = 80
    return "image/jpeg", content


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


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
