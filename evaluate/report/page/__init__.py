"""The report: one HTML file that opens from disk, and its plots as SVG files."""

from collections.abc import Sequence
from pathlib import Path

from ...files.atomic import replacing
from ...typesetting import SCREEN_STYLE, render_document
from ..results import Table
from . import wording
from .data import Archive, table_index
from .plot_files import save_plots

HERE = Path(__file__).parent
SCRIPTS = ("archive.js", "route.js", "gaps.js", "corrections.js", "script.js", "browse.js", "report.js")


def write_page(path: Path, tables: Sequence[Table]) -> Path:
    """Write the report at `path`, and each table's plots under `<stem>_plots/` beside it."""
    plots = [save_plots(path.with_name(f"{path.stem}_plots"), table) for table in tables]
    archive = Archive()
    indexes = [table_index(table, archive) for table in tables]
    pieces = render_document(
        HERE / "report.html",
        [HERE / name for name in SCRIPTS],
        [SCREEN_STYLE, HERE / "report.css"],
        tables=tables,
        plots=plots,
        index={"tables": indexes, **archive.index()},
        bulk=archive.blocks(),
        say=wording,
    )
    with replacing(path) as file:
        file.writelines(pieces)
    return path
