"""Picture files: checking them, naming their content, and sending them. Safe to call from threads.

Only pixels leave this module. A photo's file may also hold a GPS position, its owner's name and an uncropped thumbnail.
"""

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

_PHOTO_FORMATS = ("JPEG", "MPO")
_ENDINGS = {"PNG": b"IEND\xaeB`\x82", "JPEG": b"\xff\xd9"}
_ORIENTATION = 0x0112
# What is kept: the pixels, and plain numbers that say how to show them. Every other chunk or segment is dropped.
_PNG_CHUNKS = frozenset([b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"cICP", b"pHYs"])
_JPEG_SEGMENTS = frozenset([*range(0xC0, 0xD0), *range(0xDA, 0xE0)])
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, 0xD9
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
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
        return as_data_url(media_types[0], _without_metadata(files[0].read()))
    with _converting:
        return _converted(files)


def pixels_only(content: bytes, path: str) -> tuple[str, bytes]:
    """The media type and bytes of a picture that is to be stored or published, at its full size.

    A PNG or JPEG is not encoded again, unless its metadata turns it or sets its colours. `path` is for messages.
    """
    from . import rendering

    with opened(content, path) as image:
        if _needs_no_metadata(image, content):
            return f"image/{str(image.format).lower()}", _without_metadata(content)
        pages = list(_pages_as_seen(image, path))
        sheet = rendering.stitch(pages, MAX_PIXELS)
        return rendering.encode(sheet, image.format in _PHOTO_FORMATS, MAX_PICTURE_BYTES)


def picture_name(name: str, media_type: str) -> str:
    """The file's name, with another suffix if `pixels_only` changed its format."""
    suffixes = (".png",) if media_type == "image/png" else (".jpg", ".jpeg")
    return name if name.lower().endswith(suffixes) else Path(name).stem + suffixes[0]


def as_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode('ascii')}"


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
    """The media type of a picture whose pixels can be sent as they are, or None for one that needs converting."""
    content = file.read()
    with opened(content, file.path) as image:
        kind = image.format or ""
        if not _is_whole(kind, content):  # only decoding tells whether it is cut short
            with _converting:
                image.load()
            return None
        is_ordinary = (
            len(content) <= MAX_SENT_BYTES
            and max(image.size) <= MAX_SENT_SIDE
            and not (kind == "PNG" and content[24] == 16)  # bits per sample
            and _needs_no_metadata(image, content)
        )
        if is_ordinary and image.has_transparency_data:
            with _converting:
                is_ordinary = image.convert("RGBA").getchannel("A").getextrema() == (255, 255)
    with opened(content, file.path) as image:
        image.verify()
    return f"image/{kind.lower()}" if is_ordinary else None


def _is_whole(kind: str, content: bytes) -> bool:
    return kind in _ENDINGS and content.endswith(_ENDINGS[kind])


def _needs_no_metadata(image: "Image", content: bytes) -> bool:
    """Whether this is a PNG or JPEG that looks the same without it."""
    from .rendering import to_srgb

    if not _is_whole(image.format or "", content) or getattr(image, "is_animated", False):
        return False
    if image.mode not in ("RGB", "RGBA", "L", "LA", "P", "1") or to_srgb(image):
        return False
    # Pillow decodes a whole PNG to look for EXIF data, so ask only where there may be some.
    may_be_turned = image.format == "JPEG" or any(tag in content for tag in (b"eXIf", b"type exif", b"Orientation"))
    return not may_be_turned or image.getexif().get(_ORIENTATION) not in range(2, 9)


@functools.lru_cache(maxsize=16)
def _converted(files: tuple[_File, ...]) -> str:
    from . import rendering

    pages = []
    is_photo = True
    for file in files:
        with opened(file.read(), file.path) as image:
            is_photo &= image.format in _PHOTO_FORMATS
            pages += [
                rendering.shrink(page, MAX_SENT_SIDE**2 // len(files)) for page in _pages_as_seen(image, file.path)
            ]
    return as_data_url(*rendering.encode(rendering.stitch(pages, MAX_SENT_SIDE), is_photo, MAX_SENT_BYTES))


def _pages_as_seen(image: "Image", path: str) -> Iterator["Image"]:
    from . import rendering

    pixels = 0
    for page in rendering.pages(image):
        pixels += page.width * page.height
        if pixels > MAX_PIXELS:
            raise _too_many_pixels(path)
        yield rendering.as_seen(page)


@contextmanager
def opened(content: bytes, path: str) -> Iterator["Image"]:
    """Whatever is wrong with the picture, here or as the block decodes it, raises `InputError`."""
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


def _without_metadata(content: bytes) -> bytes:
    """A PNG or JPEG with the same compressed pixels, which is far quicker than encoding them again."""
    return b"".join((_png_pieces if content.startswith(b"\x89PNG") else _jpeg_pieces)(memoryview(content)))


def _png_pieces(content: memoryview) -> Iterator[memoryview]:
    yield content[:8]
    start, kind = 8, b""
    while kind != b"IEND" and start + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        if kind in _PNG_CHUNKS:
            yield content[start : start + length + 12]
        start += length + 12


def _jpeg_pieces(content: memoryview) -> Iterator[memoryview | bytes]:
    yield content[:2]
    end, kind = 2, 0
    while marker := _JPEG_MARKER.search(content, end):
        if kind == _START_OF_SCAN:  # its pixels run up to the next marker
            yield content[end : marker.start()]
        start, kind = marker.start(), content[marker.start() + 1]
        if kind == _END_OF_IMAGE:  # a phone may append a second picture or a video
            break
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4], "big")
        if kind in _JPEG_SEGMENTS:
            yield content[start:end]
        # These two headers tell RGB from YCbCr. The first may go on with a thumbnail.
        elif kind == 0xE0 and end - start >= 16 and content[start + 4 : start + 9] == b"JFIF\0":
            yield b"\xff\xe0\0\x10%b\0\0" % bytes(content[start + 4 : start + 16])
        elif kind == 0xEE and end - start >= 16 and content[start + 4 : start + 9] == b"Adobe":
            yield b"\xff\xee\0\x0e%b" % bytes(content[start + 4 : start + 16])
    yield _ENDINGS["JPEG"]
