"""Finds the files of papers in a folder, and says why each other file is left out."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.text import read_text

from .documents.convert import PDF, PHOTOS, WORD
from .output import path_beside
from .rules.wording import links

TEXTS = (".md", ".markdown", ".mmd", ".jsonl")
_RANKS = {suffix: rank for rank, group in enumerate((TEXTS, (WORD,), (PDF,), PHOTOS)) for suffix in group}
_NAMED_BY_FOLDER = ("full", "markdown")  # as MinerU's service and its later releases name every paper
_BY_MINERU = re.compile(
    r"(.*_)?(origin\.\w+|layout\.(pdf|json)|spans?\.pdf|(content_list(_v2)?|middle(_json)?|model(_output)?|structured_content)\.json)"
)
_FIGURE_FOLDERS = ("images", "media", "figures", "assets")
PAGE_NUMBER = re.compile(r"[\s_.-]*(?:(?<![a-z])(?:page|pg|p)[\s_.-]*|第|[(（])?(?<!\d)\d{1,3}[)）页]?$", re.IGNORECASE)
_BY_CAMERA = re.compile(
    r"(img|image|dscn?|pxl|scan|photo|page|p|screenshot|mmexport|微信图片|图片|扫描)?[\d\s_.()-]*", re.IGNORECASE
)
_CURES = {
    **dict.fromkeys((".doc", ".wps", ".rtf", ".odt", ".pages"), "save it as .docx"),
    **dict.fromkeys((".heic", ".heif"), "save it as JPEG"),
    **dict.fromkeys((".zip", ".rar", ".7z"), "unpack it"),
    ".txt": "name it .md if it is a paper",
}


@dataclass(frozen=True)
class SourceFile:
    name: str
    paths: tuple[Path, ...]  # one file, or the photos of one paper in the order of their pages

    @property
    def path(self) -> Path:
        return self.paths[0]

    @property
    def is_text(self) -> bool:
        return not _RANKS.get(self.path.suffix.lower())


def find_sources(folder: Path) -> tuple[list[SourceFile], dict[Path, str]]:
    """The sources, and the reason for each file that is neither one nor a part of one."""
    if not folder.exists():
        raise InputError(f"{folder} does not exist. Give --ocr-dir the folder that holds the papers.")
    files = [folder] if folder.is_file() else list(_walk(folder))
    reasons = {path: reason for path in files if (reason := _reason_to_skip(path, alone=path == folder))}
    texts = [path for path in files if path.suffix.lower() in TEXTS and path not in reasons]
    parts = _parts_of(texts, files) | {path for path in files if path != folder and _is_output(path)}
    # A document may lie beside the text that was made of it, or beside MinerU's folder for it.
    read_as = {
        place: text
        for text in texts
        for place in (text.with_suffix(""), *text.parents[:2])
        if place.name in (text.stem, _stem(text))
    }
    for path in files:
        if _RANKS.get(path.suffix.lower()) and (text := read_as.get(path.with_suffix(""))):
            reasons[path] = f"{text.name} is read in its place"
    kept = [path for path in files if path not in reasons and path not in parts]
    named = _photo_groups([path for path in kept if path.suffix.lower() in PHOTOS])
    named += [(_stem(path), (path,)) for path in kept if path.suffix.lower() not in PHOTOS]
    skipped = {path: reason for path, reason in reasons.items() if path not in parts}
    return _with_distinct_names(named, folder), skipped


def _walk(folder: Path) -> Iterator[Path]:
    """Every file, and each folder that is not entered."""
    for parent, folders, files in os.walk(folder):
        closed = [name for name in folders if _is_hidden(name) or Path(parent, name).is_symlink()]
        folders[:] = sorted(set(folders) - set(closed))
        yield from (Path(parent, name) for name in sorted([*files, *closed]) if name != ".analyze")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "~$"))


def _reason_to_skip(path: Path, alone: bool) -> str:
    suffix = path.suffix.lower()
    if alone and (suffix not in _CURES or suffix == ".txt"):
        return ""  # whatever is named by itself is tried, as text if it is nothing else
    if _is_hidden(path.name):
        return "it is hidden, or an editor's own"
    if not path.is_file():
        return "it is a link to a folder, or leads to no file"
    if suffix not in _RANKS:
        return "this kind of file is not read" + (f"; {_CURES[suffix]}" if suffix in _CURES else "")
    return "a README is no paper" if path.stem.lower() == "readme" else ""


def _is_output(path: Path) -> bool:
    """What an earlier run wrote, where --save-dir lies inside --ocr-dir."""
    if path.suffix == ".json" or path.name.endswith(".json.lock"):
        return path_beside(path.with_name(path.name.removeprefix(".").removesuffix(".lock")), "source").exists()
    paper = path.parent.parent if path.parent.name == "images" else path.parent
    is_ours = paper != path.parent or re.fullmatch(r"(page_)?\d+\.png", path.name)
    return bool(is_ours) and path_beside(paper.parent / f"{paper.name}.json", "source").exists()


def _parts_of(texts: Sequence[Path], files: Sequence[Path]) -> set[Path]:
    """The figures of OCR text, and what MinerU leaves beside it."""
    others = [path for path in files if path.suffix.lower() not in TEXTS]
    linked: set[str] = set()
    for text in texts if others else ():
        try:
            found = links(read_text(text))
        except InputError:  # reported when it is read as a paper
            continue
        linked |= {unquote(link).replace("\\", "/").rpartition("/")[2] for link in found}
    folders = {text.parent for text in texts}
    figure_folders = {path.parent for path in others if path.name in linked} - folders
    return {
        path
        for path in others
        if (path.parent in folders and _BY_MINERU.fullmatch(path.name))
        or (path.name in linked and path.suffix.lower() not in (PDF, WORD))
        or (path.suffix.lower() in PHOTOS and path.parent in figure_folders)
        or (path.suffix.lower() in PHOTOS and path.parent.name in _FIGURE_FOLDERS and path.parent.parent in folders)
    }


def _stem(path: Path) -> str:
    return path.parent.name if path.stem in _NAMED_BY_FOLDER and path.suffix.lower() in TEXTS else path.stem


def _photo_groups(photos: Sequence[Path]) -> list[tuple[str, tuple[Path, ...]]]:
    """Photos whose names differ only in a closing number, or were given by a camera, are the pages of one paper."""
    groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for photo in photos:
        groups[photo.parent, "" if _BY_CAMERA.fullmatch(photo.stem) else PAGE_NUMBER.sub("", photo.stem)].append(photo)
    return [
        (
            pages[0].stem if name and len(pages) == 1 else name or folder.resolve().name,
            tuple(sorted(pages, key=_in_order)),
        )
        for (folder, name), pages in groups.items()
    ]


def _in_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.stem.casefold())


def _with_distinct_names(named: list[tuple[str, tuple[Path, ...]]], folder: Path) -> list[SourceFile]:
    """Text comes first, so that a paper keeps its name when a document of that name is added."""
    named.sort(
        key=lambda one: (
            _RANKS.get(one[1][0].suffix.lower(), 0),
            len(one[1][0].parts),
            one[1][0].suffix == ".jsonl",
            one[1],
        )
    )
    sources: dict[str, SourceFile] = {}
    for name, paths in named:
        if name.casefold() in sources:
            name = "_".join(paths[0].relative_to(folder).with_suffix("").parts)
        while name.casefold() in sources:
            name += f"_{paths[0].suffix[1:]}"
        sources[name.casefold()] = SourceFile(name, paths)
    return sorted(sources.values(), key=lambda source: source.name)
