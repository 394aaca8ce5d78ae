"""A question's figure as a data URL that is small enough to embed by the thousand."""

import base64
import io
from pathlib import Path

from ..files.pictures import is_link

LONGEST_SIDE = 1400
KEPT_AS_IT_IS_BYTES = 60_000
BROWSER_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def figure_url(path: str) -> str | None:
    """None for a remote link, which is never fetched, and for a file that is not a readable picture."""
    from PIL import Image, ImageOps

    try:
        if is_link(path) or not Path(path).is_file():
            return None
        with Image.open(path) as picture:
            if picture.format in BROWSER_FORMATS and Path(path).stat().st_size <= KEPT_AS_IT_IS_BYTES:
                return _data_url(picture.format, Path(path).read_bytes())
            upright = ImageOps.exif_transpose(picture)
        if upright.mode.startswith("I;16"):
            upright = upright.convert("I").point(lambda value: value / 256)
        small = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
        small.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        encoded = io.BytesIO()
        small.save(encoded, "WEBP", quality=80, method=1)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):  # Pillow's ways to say "damaged"
        return None
    return _data_url("WEBP", encoded.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind.lower()};base64,{base64.b64encode(content).decode()}"
