"""Picture files: checking them, naming their content, and sending them. Safe to call from threads."""

import base64
import functools
import hashlib
import io
import re
import struct
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .text import MEGABYTE, check_file, read_bytes

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
MAX_PICTURE_BYTES = 128 * MEGABYTE
MAX_PIXELS = 120_000_000
# The tightest of the providers' limits, which are Anthropic's: 8,000 pixels a side, and 5 MB once in base64.
MAX_SENT_SIDE = 8000
MAX_SENT_BYTES = 3_700_000

_ENDINGS = {"PNG": b"IEND\xaeB`\x82", "JPEG": b"\xff\xd9"}
_ORIENTATION = 0x0112
_CONTENT_NAME = re.compile(r"sha256-([0-9a-f]{64})-(\d+)")
_converting = threading.Lock()  # one decoded picture in memory at a time, and shared pages converted once

warnings.filterwarnings("ignore", message=r"Image size \(\d+ pixels\) exceeds limit")  # MAX_PIXELS stands for it


@dataclass(frozen=True)
class _File:
    """A path as it is now. The caches are keyed by this, so a file that is replaced is read again."""

    path: str
    size: int
    version: tuple[int, ...]

    def read(self) -> bytes:
        return read_bytes(Path(self.path), MAX_PICTURE_BYTES)


def is_link(path: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path) is not None


def check_picture(path: str) -> None:
    """Raise `InputError` unless the file is a whole picture within the limits."""
    _ordinary_type(_file(path))


def picture_digest(path: str) -> str:
    """The SHA-256 of the file's own bytes."""
    file = _file(path)
    named = _CONTENT_NAME.fullmatch(Path(path).stem)
    return named[1] if named and int(named[2]) == file.size else _digest(file)


def content_name(content: bytes) -> str:
    """A file stem that spares `picture_digest` from reading a dataset's every picture in every run."""
    return f"sha256-{hashlib.sha256(content).hexdigest()}-{len(content)}"


def data_url(paths: Sequence[str]) -> str:
    """One picture as a person would see it, within what providers accept. Several are stitched into one."""
    files = tuple(map(_file, paths))
    media_types = [_ordinary_type(file) for file in files]
    if len(files) == 1 and media_types[0]:
        return _url(media_types[0], files[0].read())
    with _converting:
        return _converted(files)


def _file(path: str) -> _File:
    if is_link(path):
        raise InputError(f"The picture {path} is a link, and links are not fetched. Download it, and give its path.")
    try:
        check_file(Path(path), MAX_PICTURE_BYTES)
    except InputError as error:
        raise InputError(f"The picture {error}") from None
    status = Path(path).stat()
    return _File(path, status.st_size, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


@functools.lru_cache(maxsize=100_000)
def _digest(file: _File) -> str:
    return hashlib.sha256(file.read()).hexdigest()


@functools.lru_cache(maxsize=100_000)
def _ordinary_type(file: _File) -> str | None:
    """The media type of a picture that can be sent as it is, or None for one that needs converting."""
    content = file.read()
    with _opened(content, file.path) as image:
        kind = image.format or ""
        is_whole = kind in _ENDINGS and content.endswith(_ENDINGS[kind])
        if not is_whole:  # only decoding tells whether it is cut short
            with _converting:
                image.load()
            return None
        is_ordinary = (
            len(content) <= MAX_SENT_BYTES
            and max(image.size) <= MAX_SENT_SIDE
            and image.mode in ("RGB", "RGBA", "L", "LA", "P", "1")
            and not (kind == "PNG" and content[24] == 16)  # bits per sample
            and not getattr(image, "is_animated", False)
        )
        # Pillow decodes a whole PNG to look for EXIF data, so ask only where there may be some.
        if is_ordinary and (kind == "JPEG" or any(tag in content for tag in (b"eXIf", b"type exif", b"Orientation"))):
            is_ordinary = image.getexif().get(_ORIENTATION) not in range(2, 9)
        if is_ordinary and image.has_transparency_data:
            with _converting:
                is_ordinary = image.convert("RGBA").getchannel("A").getextrema() == (255, 255)
    with _opened(content, file.path) as image:
        image.verify()
    return f"image/{kind.lower()}" if is_ordinary else None


@functools.lru_cache(maxsize=16)
def _converted(files: tuple[_File, ...]) -> str:
    from . import rendering

    pages = []
    is_photo = True
    for file in files:
        with _opened(file.read(), file.path) as image:
            is_photo &= image.format in ("JPEG", "MPO")
            pixels = 0
            for page in rendering.pages(image):
                pixels += page.width * page.height
                if pixels > MAX_PIXELS:
                    raise _too_many_pixels(file.path)
                pages.append(rendering.shrink(rendering.as_seen(page), MAX_SENT_SIDE**2 // len(files)))
    return _url(*rendering.encode(rendering.stitch(pages, MAX_SENT_SIDE), is_photo, MAX_SENT_BYTES))


@contextmanager
def _opened(content: bytes, path: str) -> Iterator["Image"]:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise _too_many_pixels(path)
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels(path) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{path} is not a PNG, JPEG, WebP, GIF, BMP or TIFF picture. Check the path, or save it as PNG."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, LookupError, struct.error) as error:
        raise InputError(f"The picture {path} is damaged or cut short ({error}). Save it again.") from None


def _too_many_pixels(path: str) -> InputError:
    return InputError(f"The picture {path} has more than the limit of {MAX_PIXELS:,} pixels. Scale it down.")


def _url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode('ascii')}"
