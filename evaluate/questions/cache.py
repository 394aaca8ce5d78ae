"""The cache of pictures that arrive inside a dataset. Each is a file named by its content, and is never decoded."""

import os
import threading
from pathlib import Path
from typing import Any

from ..files.pictures import content_name

_SUFFIXES = {
    b"\x89P": ".png",
    b"\xff\xd8": ".jpg",
    b"RI": ".webp",
    b"GI": ".gif",
    b"BM": ".bmp",
    b"II": ".tif",
    b"MM": ".tif",
}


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
