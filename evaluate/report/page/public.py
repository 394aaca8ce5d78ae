"""The leaderboard that can be published: no question, key or reply, and no path or address of the machine."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.storage import remove_drafts, write_atomically
from ...typesetting import SCREEN_STYLE, render_document
from ..breakdowns import TOPIC
from ..results import Table
from . import wording
from .index import results_index
from .plot_files import draw_plots

HERE = Path(__file__).parent
PAGE = "index.html"
GENERATOR = "livek12bench leaderboard"
_ROOT = r"(?:(?:~|\.\.?|[A-Za-z]:|\\)[/\\]|/)"
_NAMED_PATH = re.compile(rf"(?:[\w-]+/)?{_ROOT}")  # a model may be a folder, after a provider's prefix
_PATH = re.compile(rf"(?<![^\s\"'(\[=,]){_ROOT}(?:[^\s\"'/\\,;()]*[/\\]+)+")
_ADDRESS = re.compile(r"\b[a-z][a-z0-9+]*://[^\s\"',;)]+")


def check_public_folder(folder: Path) -> None:
    page = folder / PAGE
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--public names a folder, but {folder} is a file. The page is written as DIR/{PAGE}.")
    if page.exists() and not (page.is_file() and GENERATOR.encode() in page.read_bytes()):
        raise InputError(f"{page} is not a leaderboard of ours, so it was left alone. Give --public another folder.")


def write_public_page(folder: Path, table: Table) -> Path:
    check_public_folder(folder)
    public = _without_paths(_without_content(table))
    pieces = render_document(
        HERE / "public.html",
        [HERE / name for name in ("route.js", "results.js", "public.js")],
        [SCREEN_STYLE, HERE / "results.css"],
        exam_text=False,
        table=public,
        plots=draw_plots(public, everything=False),
        public=True,
        questions=len(table.items),
        generator=GENERATOR,
        index=results_index(public),
        say=wording,
    )
    remove_drafts(folder, PAGE)  # or they would be published
    write_atomically(folder / PAGE, b"".join(pieces))
    return folder / PAGE


def _without_content(table: Table) -> Table:
    """The template cannot show what it is not given. A topic can give a question away."""
    return replace(
        table,
        items=(),
        suspect_keys=(),
        unused_corrections=(),
        rows=tuple(replace(row, attempts=()) for row in table.rows),
        breakdowns=tuple(breakdown for breakdown in table.breakdowns if breakdown.by != TOPIC),
    )


def _without_paths(table: Table) -> Table:
    names = []
    for row in table.rows:
        made = row.method
        names += [row.model, *made.verifiers, *made.critics, *made.readers, *made.embedded]
        names += [name for fact in ("model", "served as") for name in made.settings.get(fact, "").split("; ")]
    names += [verifier.name for verifier in (table.panel.verifiers if table.panel else ())]
    short = _short_names(names)
    known = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))) or "(?!)")

    def cleaned(text: str) -> str:
        return _PATH.sub("", _ADDRESS.sub("a server", known.sub(lambda found: short[found[0]], text)))

    return _with_strings(table, cleaned)


def _short_names(names: Iterable[str]) -> dict[str, str]:
    """A model that is named by its folder keeps its last part, and a number if that does not tell it from another."""
    paths = [name for name in dict.fromkeys(names) if _NAMED_PATH.match(name)]
    taken, short = set(names) - set(paths), {}
    parts = {path: [part for part in re.split(r"[/\\]", path) if part] or ["model"] for path in paths}
    for path, own in parts.items():
        # Checkpoints are often <run>/final, and differ only in their run.
        twins = [other for other in parts.values() if other[-1] == own[-1] and other != own]
        differing = next((part for part in reversed(own) if any(part not in twin for twin in twins)), None)
        name = base = f"{differing} {own[-1]}" if differing else own[-1]
        number = 1
        while name in taken:
            number += 1
            name = f"{base} ({number})"
        taken.add(name)
        short[path] = name
    return short


def _with_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {_with_strings(name, change): _with_strings(one, change) for name, one in value.items()}
    if isinstance(value, tuple | list):
        return tuple(_with_strings(one, change) for one in value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _with_strings(one, change) for name, one in vars(value).items()})
    return value
