"""Turns any decoded picture into what a viewer shows, and encodes that within a size."""

import contextlib
import io
import itertools
from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence

_SUBFILE_TYPE, _IS_THUMBNAIL = 254, 1
_MOST_TIFF_PAGES = 200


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
    """A copy that is upright, 8 bits deep, grey or RGB, and on white where it was transparent."""
    image = ImageOps.exif_transpose(source)
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    if image.mode in ("CMYK", "LAB"):
        image = _through_profile(image)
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


def _through_profile(image: Image.Image) -> Image.Image:
    from PIL import ImageCms

    if profile := image.info.get("icc_profile"):
        with contextlib.suppress(ImageCms.PyCMSError):  # a broken profile leaves the plain conversion
            screen = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
    return image.convert("RGB")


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
