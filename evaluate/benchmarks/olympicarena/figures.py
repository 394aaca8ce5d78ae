"""OlympicArena's figures: each is downloaded once, and goes where the prompt names it."""

import hashlib
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...files.pictures import check_picture, is_link
from ...files.storage import write_atomically
from ...questions.figures import cache_folder
from ...records import Picture, Question
from ...terminal import some

if TYPE_CHECKING:
    import httpx

_PLACEHOLDER = re.compile(r"\[\s*(?:figure|图)\s*(\d{1,3})\s*\]", re.IGNORECASE)
_MOST_BYTES = 32 << 20
_AT_ONCE, _TRIES, _SECONDS = 8, 3, 60.0


def locate(link: str, folder: Path | None, place: str) -> str:
    """Where the figure is, or will be once downloaded. A local copy of the dataset may hold its figures too."""
    if re.match(r"https?://", link, re.IGNORECASE):
        return str(cache_folder() / "figures" / hashlib.sha256(link.encode("utf-8", "replace")).hexdigest()[:32])
    if folder and not is_link(link) and (path := (folder / link).resolve()).is_relative_to(folder.resolve()):
        return str(path)
    raise InputError(
        f'{place}: the figure "{link[:200]}" cannot be used. Give an http(s) link, or a file inside the local dataset.'
    )


def fetch(questions: Sequence[Question]) -> None:
    """Download what the cache lacks, and check every figure."""
    figures = {
        path: (question.id, link)
        for question in questions
        for path, link in zip(question.images, question.extra["figure_urls"], strict=True)
    }
    absent = {path: link for path, (_, link) in figures.items() if is_link(link) and not Path(path).is_file()}
    faults = _download_all(absent) if absent else {}
    for path in figures.keys() - faults.keys():
        try:
            check_picture(path)
        except InputError as error:
            faults[path] = str(error).rstrip(".")
            if path in absent:
                Path(path).unlink()
                faults[path] = "what the server sent is not a whole picture"
    if faults:
        failed = [path for path in figures if path in faults]
        name, link = figures[failed[0]]
        others = list(dict.fromkeys(figures[path][0] for path in failed if figures[path][0] != name))
        raise InputError(
            f"Problem {name}: the figure {link} cannot be read: {faults[failed[0]]}. "
            + (f"Figures of {some(others)} failed too. " if others else "")
            + f"Run this again, save the picture as {failed[0]}, or give --modality text-only or --text-only."
        )


def interleave(text: str, paths: Sequence[str]) -> tuple[str | Picture, ...]:
    """Each figure follows the first mention of its number, which stays as its label. Unmentioned ones come last."""
    waiting = dict(enumerate(paths, 1))
    parts: list[str | Picture] = []
    position = 0
    for mention in _PLACEHOLDER.finditer(text):
        if path := waiting.pop(int(mention[1]), None):
            parts += [text[position : mention.end()], Picture((path,))]
            position = mention.end()
    if text[position:].strip():
        parts.append(text[position:])
    return (*parts, *(Picture((path,)) for path in waiting.values()))


def _download_all(links: dict[str, str]) -> dict[str, str]:
    """Returns what went wrong, by path."""
    import httpx

    with httpx.Client(follow_redirects=True, timeout=_SECONDS) as client, ThreadPoolExecutor(_AT_ONCE) as pool:
        faults = pool.map(lambda path: _download(client, links[path], Path(path)), links)
        return {path: fault for path, fault in zip(links, faults, strict=True) if fault}


def _download(client: "httpx.Client", link: str, path: Path) -> str | None:
    import httpx

    fault = None
    for attempt in range(_TRIES):
        time.sleep(attempt / 2)
        content, deadline = bytearray(), time.monotonic() + _SECONDS
        try:
            with client.stream("GET", link) as response:
                response.raise_for_status()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _MOST_BYTES or time.monotonic() > deadline:
                        return f"it is larger than {_MOST_BYTES >> 20} MB, or took more than {_SECONDS:g} s"
        except httpx.HTTPStatusError as error:
            fault = f"HTTP {error.response.status_code}"
            if error.response.is_client_error and error.response.status_code not in (408, 429):
                break
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            fault = str(error).rstrip(".") or type(error).__name__
        else:
            write_atomically(path, bytes(content))
            return None
    return fault
