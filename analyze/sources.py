"""Finds the OCR files of papers, and reads them as lines."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ._core import InputError, read_text
from .rules.cues import option_letter, read_marker, read_tag
from .rules.wording import plain

SUFFIXES = (".md", ".markdown", ".mmd", ".jsonl")
_NAMED_BY_FOLDER = ("full", "markdown")  # as MinerU's service and its later releases name every paper


@dataclass(frozen=True)
class Source:
    name: str
    path: Path


@dataclass(frozen=True)
class Text:
    lines: list[str]
    readable: list[str]  # the same, with the running heads of pages made empty


def find_sources(folder: Path) -> list[Source]:
    if folder.is_file():
        paths = [folder]
    elif folder.is_dir():
        paths = sorted(
            (path for path in folder.rglob("*") if _is_paper(path, folder)),
            key=lambda path: (len(path.parts), path.suffix == ".jsonl", path),
        )
    else:
        raise InputError(f"{folder} does not exist. Give --ocr-dir the folder that holds the OCR text.")
    if not paths:
        raise InputError(f"{folder} holds no .md or .jsonl file. Run OCR, such as MinerU, on the papers first.")
    sources: dict[str, Source] = {}
    for path in paths:
        name = path.parent.name if path.stem in _NAMED_BY_FOLDER else path.stem
        if name.casefold() in sources:
            name = "_".join(path.relative_to(folder).with_suffix("").parts)
        while name.casefold() in sources:
            name += f"_{path.suffix[1:]}"
        sources[name.casefold()] = Source(name, path)
    return sorted(sources.values(), key=lambda source: source.name)


def _is_paper(path: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    return path.suffix.lower() in SUFFIXES and path.stem.lower() != "readme" and not hidden and path.is_file()


def read_source(path: Path) -> Text:
    text = read_text(path)
    if path.suffix.lower() != ".jsonl":
        return Text(text.split("\n"), text.split("\n"))
    pages = [page.replace("\r\n", "\n").split("\n") for page in _pages(text, path)]
    return Text([line for page in pages for line in page], _without_running_heads(pages))


def _pages(text: str, path: Path) -> list[str]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"{path}, line {number}, is not JSON. Each line must hold one page.") from None
        if not isinstance(row, dict) or not isinstance(row.get("text", 0), str | None):
            raise InputError(f'{path}, line {number}, has no "text". Each line must be like {{"text": "the page"}}.')
        rows.append(row)
    for key in ("page", "page_idx", "page_number", "page_no"):
        if all(isinstance(row.get(key), int) for row in rows):
            rows.sort(key=lambda row: row[key])
    return [row["text"] or "" for row in rows]


def _without_running_heads(pages: list[list[str]]) -> list[str]:
    """A page's number, or a line that opens or closes most pages, is no part of a question."""
    edges = [
        {*filled[:1], *filled[-1:]}
        for page in pages
        for filled in [[at for at, line in enumerate(page) if line.strip()]]
    ]
    seen = Counter(
        shape for page, ends in zip(pages, edges, strict=True) for shape in {_shape(page[at]) for at in ends}
    )
    lines = []
    for number, (page, ends) in enumerate(zip(pages, edges, strict=True), 1):
        for at, line in enumerate(page):
            shape = _shape(line) if at in ends else ""
            running = shape and seen[shape] >= max(3, len(pages) / 2) and (number, at) != (1, min(ends))
            lines.append("" if running or (shape and line.strip() == str(number)) else line)
    return lines


def _shape(line: str) -> str:
    marker = read_marker(line)
    if (marker and not marker.weak) or read_tag(line) or option_letter(plain(line)) or "$" in line:
        return ""
    return re.sub(r"\d+", "0", plain(line))
