"""The report: one HTML file or, when that would be too large to pass around, a page and a folder of long texts."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from ...files.storage import replacing
from ...typesetting import SCREEN_STYLE, render_document
from ..results import Table
from ..spool import Spool
from . import wording
from .archive import Archive
from .index import report_index
from .plot_files import draw_plots, save_plots

HERE = Path(__file__).parent
SCRIPTS = (
    *("archive.js", "route.js", "results.js", "search.js", "script.js", "corrections.js", "correcting.js"),
    *("suspects.js", "filters.js", "browse.js", "report.js"),
)
LARGEST_FILE_BYTES = 50_000_000
_PART = re.compile(r"[0-9a-f]{16}\.js")


def texts_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_texts")


def write_page(path: Path, table: Table, *, single_file: bool = False) -> Path:
    """Write the report at `path`, and beside it `<stem>_plots/` and, if need be, `<stem>_texts/`."""
    plots = draw_plots(table)
    save_plots(path.with_name(f"{path.stem}_plots"), table, plots)
    archive = Archive(table, Spool(path.parent))
    index, folder = report_index(table, archive), texts_folder(path)

    def page(beside: bool) -> Iterable[bytes]:
        return render_document(
            HERE / "report.html",
            [HERE / name for name in SCRIPTS],
            [SCREEN_STYLE, HERE / "results.css", HERE / "report.css"],
            loads_scripts=beside,
            table=table,
            plots=plots,
            public=False,
            index={**index, "folder": folder.name if beside else ""},
            bulk=() if beside else archive.parts(),
            say=wording,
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
