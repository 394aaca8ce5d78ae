"""Finds the files that a paper's picture paths mean, and caches the pictures that arrive inside a dataset.

A missing picture is reported later, by whoever sends it. A cached one is named by its content, and is never decoded.
In a question's text, `![](#2)` stands for the second of its `images`.
"""

import base64
import contextlib
import os
import re
import threading
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..errors import InputError
from ..files.pictures import content_name, is_link
from ..records import Picture, Question
from .values import read_list

FIGURE_LINK = re.compile(r"!\[\]\(#([1-9]\d{0,3})\)")
_BETWEEN_PATHS = re.compile(r"(\.(?:png|jpe?g|webp|gif|bmp|tiff?))\s*[;,|；，、\n]\s*", re.IGNORECASE)
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")
_NO_PICTURE = frozenset(["-", "n/a", "null", "none", "nan", "无"])
# What JSON makes of the single backslashes in "images\fig.png".
_LOST_BACKSLASHES = str.maketrans({"\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t", "\\": "/"})
_SUFFIXES = {
    b"\x89P": ".png",
    b"\xff\xd8": ".jpg",
    b"RI": ".webp",
    b"GI": ".gif",
    b"BM": ".bmp",
    b"II": ".tif",
    b"MM": ".tif",
}


def text_and_figures(question: Question) -> tuple[str | Picture, ...]:
    """Each figure stands where the text links to it, and the others follow the text."""
    if unknown := unknown_figures(question):
        raise InputError(f"Question {question.id}: {unknown}.")
    pictures = [Picture((path,)) for path in question.images]
    pieces = FIGURE_LINK.split(question.text)  # text, number, text, ...
    linked = {int(number) for number in pieces[1::2]}
    parts = [
        pictures[int(piece) - 1] if at % 2 else piece
        for at, piece in enumerate(pieces)
        if piece.strip() or not linked  # providers refuse a blank part
    ]
    return (*parts, *(picture for number, picture in enumerate(pictures, 1) if number not in linked))


def with_figures_named(text: str) -> str:
    """For a model that gets the figures after the text, or not at all."""
    return FIGURE_LINK.sub(r"[figure \1]", text)


def unknown_figures(question: Question) -> str:
    """What is wrong if the text links to a figure that is not listed, or ""."""
    highest = max(map(int, FIGURE_LINK.findall(question.text)), default=0)
    if highest <= len(question.images):
        return ""
    return f"its text links to figure {highest}, but it lists {len(question.images)}; add the figure or delete the link"


class Figures:
    """Paths are relative to the first of `folders` that has the file."""

    def __init__(self, folders: Sequence[Path], cache_dir: Path | None = None) -> None:
        self._folders = [str(folder.absolute()) for folder in folders]
        self._cache = picture_folder(cache_dir)
        self._listings: dict[str, dict[str, list[str]]] = {}

    def paths(self, value: Any) -> tuple[str, ...]:
        return tuple(map(self._find, self.names(value))) if value else ()

    def names(self, value: Any) -> list[str]:
        """Each picture of a field, as it is written there."""
        if not value:
            return []
        names = read_list(with_stored_pictures(value, self._cache))
        if isinstance(value, str):
            names = [part for name in names for part in _BETWEEN_PATHS.sub("\\1\0", name).split("\0") if part]
        return [name for name in names if name.casefold() not in _NO_PICTURE]

    def _find(self, name: str) -> str:
        if inline := _DATA_URL.match(name):
            try:
                return store_picture(base64.b64decode(name[inline.end() :]), self._cache)
            except ValueError:
                raise ValueError("holds a data URL that is not valid base64. Give the path of a file") from None
        if name.lower().startswith("file://"):
            name = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(name[len("file://") :]))
        elif is_link(name):
            return name
        name = name.strip('"').translate(_LOST_BACKSLASHES)  # Explorer's "Copy as path" adds the quotes
        exact = [os.path.normpath(os.path.join(folder, name)) for folder in self._folders]  # noqa: PTH118 - speed
        return next(filter(os.path.isfile, exact), None) or self._search(name) or exact[0]

    def _search(self, name: str) -> str | None:
        """Match as Windows and macOS do, in any case. Of a path from another machine, match the longest end."""
        parts = [part for part in name.split("/") if part not in ("", ".")]
        is_absolute = re.match(r"/|[A-Za-z]:/", name)
        for start in range(max(0, len(parts) - 8), len(parts)) if is_absolute else [0]:
            for folder in self._folders:
                if found := self._walk(folder, parts[start:]):
                    return found
        return None

    def _walk(self, path: str, parts: Sequence[str]) -> str | None:
        for part in parts:
            matches = [part] if part == ".." else self._listing(path).get(_folded(part), [])
            if part not in matches and len(matches) != 1:
                return None
            path = f"{path}{os.sep}{part if part in matches else matches[0]}"
        return os.path.normpath(path) if Path(path).is_file() else None

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with contextlib.suppress(OSError):
                for entry in Path(folder).iterdir():
                    listing.setdefault(_folded(entry.name), []).append(entry.name)
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def cache_folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "livek12bench"


def picture_folder(cache_dir: Path | None = None) -> Path:
    return (cache_dir or cache_folder()).absolute() / "images"


def store_picture(content: bytes, folder: Path) -> str:
    path = folder / (content_name(content) + _SUFFIXES.get(content[:2], ".bin"))
    if not path.is_file() or path.stat().st_size != len(content):
        # Not synced: that would double a first load, and a file that a power cut left short is written again.
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return str(path)


def with_stored_pictures(value: Any, folder: Path) -> Any:
    """A row's value with each embedded picture replaced by its path, and all else fit for JSON."""
    if isinstance(value, dict):
        if value.keys() == {"bytes", "path"}:  # how `datasets` stores an image
            return store_picture(value["bytes"], folder) if isinstance(value["bytes"], bytes) else value["path"]
        return {name: with_stored_pictures(item, folder) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_stored_pictures(item, folder) for item in value]
    if isinstance(value, bytes):
        return store_picture(value, folder)
    return value if value is None or isinstance(value, str | int | float) else str(value)
