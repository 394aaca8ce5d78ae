"""Copies a paper's figures beside its output. Only pictures inside the OCR folder are read; nothing is fetched."""

import base64
import binascii
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.pictures import check_picture, picture_name, pixels_only
from livek12bench.evaluate.files.storage import write_atomically
from livek12bench.evaluate.questions.figures import FIGURE_LINK

from .rules.records import Draft, Parsed, named
from .text import SourceText

_REMOTE = re.compile(r"(?:[a-z][a-z0-9+.-]+:)?//", re.IGNORECASE)
_EMBEDDED = re.compile(r"data:image/(png|jpeg|gif|webp);base64,(.*)", re.DOTALL)
_FLAGGED_ONE_BY_ONE = 2  # beyond that, remote links are the whole paper's trouble, and one flag says so


def place_figures(parsed: Parsed, paper: SourceText, answers: SourceText | None, folder: Path) -> None:
    """Turn each link into a path relative to the paper's file, under `folder`, or flag it."""
    sources = [paper, answers] if answers else [paper]
    for draft in parsed.questions:
        placed = {link: _place(link, sources, folder) for link in draft.images}
        in_solution = {link: _place(link, sources[::-1], folder) for link in draft.solution_images}
        if lost := [link for link in draft.images if not placed[link]]:
            draft.flag("missing_figure", f"no picture that can be read is at {', '.join(link[:120] for link in lost)}")
        _replace_links(draft, [placed[link] for link in draft.images])
        draft.solution_images = [path or link[:300] for link, path in in_solution.items()]
    linked = [draft for draft in parsed.questions if any(map(_REMOTE.match, draft.images))]
    cure = "remote image links are kept and never fetched; save the pictures and put their paths in 图像"
    if len(linked) > _FLAGGED_ONE_BY_ONE:
        parsed.flag("remote_figure", f"in {named(linked)}, {cure}")
    else:
        for draft in linked:
            draft.flag("remote_figure", cure)


def _replace_links(draft: Draft, paths: Sequence[str | None]) -> None:
    """`paths` has None for a figure that is lost. The others are numbered again, each once."""
    draft.images = list(dict.fromkeys(filter(None, paths)))
    shown = {str(at): f"![](#{draft.images.index(path) + 1})" for at, path in enumerate(paths, 1) if path}
    draft.text = FIGURE_LINK.sub(lambda link: shown.get(link[1], "[missing figure]"), draft.text)


def _place(link: str, sources: Sequence[SourceText], folder: Path) -> str | None:
    if _REMOTE.match(link):
        return link
    if embedded := _EMBEDDED.match(link):
        try:
            content, suffix = base64.b64decode(embedded[2]), f".{embedded[1]}"
        except binascii.Error:
            return None
    elif path := next(filter(None, (_find(link, source.figures, source.root) for source in sources)), None):
        content, suffix = path.read_bytes(), path.suffix.lower()
    else:
        return None
    # Named by content, so that two figures never collide and a rerun changes nothing.
    name = hashlib.sha256(content).hexdigest()[:16] + suffix
    if not (folder / "images" / name).exists():
        try:
            media_type, content = pixels_only(content, link)
        except InputError:
            return None
        name = picture_name(name, media_type)
        if not (folder / "images" / name).exists():
            write_atomically(folder / "images" / name, content)
    return f"{folder.name}/images/{name}"


def _find(link: str, source: Path, root: Path) -> Path | None:
    for name in dict.fromkeys([link, unquote(link).replace("\\", "/")]):
        for guess in (name, f"{source.stem}/{name}", f"images/{name.rpartition('/')[2]}"):
            try:
                path = (source.parent / guess).resolve()
                if path.is_relative_to(root.resolve()) and path.is_file():
                    check_picture(str(path))
                    return path
            except (InputError, OSError, ValueError):
                continue
    return None
