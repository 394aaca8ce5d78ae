"""The two pages: the report, which opens from disk, and the leaderboard that can be published.

Their templates, scripts and styles are in `web/`.
"""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ..benchmarks.protocol import Grid
from ..errors import InputError
from ..files.storage import remove_drafts, replacing, write_atomically
from ..typesetting import SCREEN_STYLE, render_document
from . import listings, methods
from .columns import HEADLINES, SCORES
from .findings import FILTERS, TOPIC
from .page_data import KINDS, Archive, report_index, results_index
from .pool import BLENDED
from .results import Estimate, ExamPaper, Grade, Group, Notice, Row, Sitting, Table
from .spool import Spool

HERE = Path(__file__).with_name("web")
SCRIPTS = (
    *("archive.js", "route.js", "results.js", "search.js", "script.js", "corrections.js", "correcting.js"),
    *("steps.js", "suspects.js", "filters.js", "browse.js", "report.js"),
)
LARGEST_FILE_BYTES = 50_000_000
_PART = re.compile(r"[0-9a-f]{16}\.js")
PAGE = "index.html"
GENERATOR = "livek12bench leaderboard"
_ROOT = r"(?:(?:~|\.\.?|[A-Za-z]:|\\)[/\\]|/)"
_NAMED_PATH = re.compile(rf"(?:[\w-]+/)?{_ROOT}")  # a model may be a folder, after a provider's prefix
_PATH = re.compile(rf"(?<![^\s\"'(\[=,]){_ROOT}(?:[^\s\"'/\\,;()]*[/\\]+)+")
_ADDRESS = re.compile(r"\b[a-z][a-z0-9+]*://[^\s\"',;)]+")
ABSENT = "–"


# The report


def texts_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_texts")


def write_page(path: Path, table: Table, *, single_file: bool = False) -> Path:
    """Write the report at `path`, and beside it `<stem>_plots/` and, if need be, `<stem>_texts/`."""
    from .plots import draw_plots, save_plots  # Matplotlib is slow to import

    plots = draw_plots(table)
    save_plots(path.with_name(f"{path.stem}_plots"), table, plots)
    archive = Archive(table, Spool(path.parent))
    index, folder = report_index(table, archive), texts_folder(path)

    def page(beside: bool) -> Iterable[bytes]:
        return render_document(
            HERE / "report.html",
            [HERE / name for name in SCRIPTS],
            [SCREEN_STYLE, HERE / "results.css", HERE / "report.css", HERE / "steps.css"],
            loads_scripts=beside,
            index={**index, "folder": folder.name if beside else ""},
            bulk=() if beside else archive.parts(),
            **_context(table, plots, public=False),
        )

    beside = not single_file and archive.size + sum(map(len, page(beside=True))) >= LARGEST_FILE_BYTES
    wanted = _write_parts(folder, archive) if beside else set()
    with replacing(path) as file:
        file.writelines(page(beside))
    for old in folder.glob("*.js"):
        if _PART.fullmatch(old.name) and old.name not in wanted:
            old.unlink()
    with contextlib.suppress(OSError):  # it stays if it holds anything
        folder.rmdir()
    return path


def _write_parts(folder: Path, archive: Archive) -> set[str]:
    """A part is named by its content, so the last report stays whole until this one replaces it."""
    folder.mkdir(exist_ok=True)
    names = set()
    for name, content in archive.parts():
        path, script = folder / f"{name}.js", f'document.currentScript.content = "{content}";\n'.encode()
        if not path.exists() or path.read_bytes() != script:
            path.write_bytes(script)
        names.add(path.name)
    return names


# The public leaderboard: no question, key or reply, and no path or address of the machine


def check_public_folder(folder: Path) -> None:
    page = folder / PAGE
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--public names a folder, but {folder} is a file. The page is written as DIR/{PAGE}.")
    if page.exists() and not (page.is_file() and GENERATOR.encode() in page.read_bytes()):
        raise InputError(f"{page} is not a leaderboard of ours, so it was left alone. Give --public another folder.")


def write_public_page(folder: Path, table: Table) -> Path:
    from .plots import draw_plots

    check_public_folder(folder)
    public = _without_paths(_without_content(table))
    pieces = render_document(
        HERE / "public.html",
        [HERE / name for name in ("route.js", "results.js", "public.js")],
        [SCREEN_STYLE, HERE / "results.css"],
        exam_text=False,
        generator=GENERATOR,
        index=results_index(public),
        filters=_filters(public),
        **_context(public, draw_plots(public, everything=False), public=True),
    )
    remove_drafts(folder, PAGE)  # or they would be published
    write_atomically(folder / PAGE, b"".join(pieces))
    return folder / PAGE


def _filters(table: Table) -> dict[str, Any]:
    """The values that each filter offers, and the distinct leaderboards, each with the choices that lead to it."""
    offered = {name: sorted({view[place] for view in table.views} - {""}) for place, name in enumerate(FILTERS)}
    boards: dict[str, tuple[Group, list[tuple[str, ...]]]] = {}
    for view, group in table.views.items():
        boards.setdefault(repr(group), (group, []))[1].append(view)
    has_choice = any(len(values) > 1 for values in offered.values())
    return {"offered": offered, "boards": list(boards.values())} if has_choice else {"offered": {}, "boards": []}


def _without_content(table: Table) -> Table:
    """The template cannot show what it is not given. A topic, or a field of one's own, can give a question away."""
    return replace(
        table,
        items=(),
        suspect_keys=(),
        papers=tuple(_only_grades(paper) for paper in table.papers if paper.has_a_grade),
        warnings=tuple(Notice(warning.text) for warning in table.warnings),
        rows=tuple(replace(row, attempts=(), missing=(), blend=BLENDED * bool(row.blend)) for row in table.rows),
        breakdowns=tuple(
            one for one in table.breakdowns if one.by != TOPIC and (one.by in FILTERS or not one.requested)
        ),
    )


def _only_grades(paper: ExamPaper) -> ExamPaper:
    grades = {
        model: Grade(grade.points, tuple(Sitting(one.points) for one in grade.sittings))
        for model, grade in paper.grades.items()
    }
    return replace(paper, keys=(), numbers=(), grades=grades)


def _without_paths(table: Table) -> Table:
    names = []
    for row in table.rows:
        made = row.method
        names += [row.model, *made.verifiers, *made.critics, *made.readers, *made.embedded]
        names += [*made.step_verifiers, *made.drafters]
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


# For the templates


def _context(table: Table, plots: Iterable[Any], *, public: bool) -> dict[str, Any]:
    names = sorted(HEADLINES, key=lambda name: name != table.ranked_by)
    grids: dict[str, list[tuple[str, Grid]]] = {}
    for row in table.rows:
        for grid in row.grids:
            grids.setdefault(grid.title, []).append((row.model, grid))
    return {
        "table": table,
        "plots": plots,
        "public": public,
        "scores": [SCORES[name] for name in names if any(row.estimate(name) or row.bounds(name) for row in table.rows)],
        "ranking": SCORES[table.ranked_by],
        "has_steps": "step_score" in table.rows[0].figures,
        "grids": grids,
        "kinds": KINDS,
        "say": {function.__name__: function for function in _SAY},
        "words": methods,
        "listings": listings,
    }


def number(value: float | None, decimals: int = 1) -> str:
    return ABSENT if value is None else f"{value:,.{decimals}f}"


def score(row: Row, name: str) -> str:
    return "{:.1f} to {:.1f}".format(*bounds) if (bounds := row.bounds(name)) else number(row.figures.get(name))


def has_bounds(table: Table) -> bool:
    return any(row.bounds(name) for row in table.rows for name in HEADLINES)


def signed(value: float | None) -> str:
    return ABSENT if value is None else f"{round(value, 1) + 0.0:+.1f}".replace("-", "−")


def interval(estimate: Estimate) -> str:
    return f"{estimate.low:.1f}–{estimate.high:.1f}"


def dollars(value: float | None) -> str:
    return ABSENT if value is None else f"${value:.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


def heat(percent: float | None) -> str:
    """A cell's style. It stays light enough for dark text."""
    return "" if percent is None else f"background:rgb(29 95 180/{min(max(percent, 0), 100) / 200:.2f})"


def decimals(grid: Grid, column: int) -> int:
    """Percentages get one, counts none, and fractions three."""
    cells = [cell for line in grid.rows.values() if (cell := line[column]) is not None]
    if grid.heat_map:
        return 1
    return 0 if all(cell % 1 == 0 for cell in cells) else 3 if all(abs(cell) <= 1 for cell in cells) else 1


def link(**state: str) -> str:
    """To the scripts, with these filters. `route.js` reads it."""
    return "#" + urlencode({"view": "scripts", **state}, errors="replace")


_SAY = number, score, has_bounds, signed, interval, dollars, heat, decimals, link
