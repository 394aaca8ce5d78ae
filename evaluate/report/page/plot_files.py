"""Saving a table's plots as SVG files, and handing them to the page."""

import base64
import hashlib
import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...files.storage import write_atomically
from ..results import Table

CREATOR = "livek12bench report"


@dataclass(frozen=True)
class Plot:
    file_name: str
    section: str
    title: str
    caption: str
    svg: bytes

    @property
    def url(self) -> str:
        """As a picture, an SVG can run nothing and cannot restyle the page."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


def draw_plots(table: Table, *, everything: bool = True) -> list[Plot]:
    """Short of `everything`, only those that a public page shows."""
    import matplotlib.style

    from .plots import STYLE, draw_all, draw_overview

    plots = []
    with matplotlib.style.context(STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")  # the viewer draws text
        for drawing in draw_all(table) if everything else draw_overview(table):
            svg = io.BytesIO()
            drawing.figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Creator": CREATOR, "Date": None})
            name = _file_name(drawing.name.replace(" ", "_")) + ".svg"
            plots.append(Plot(name, drawing.section, drawing.title, drawing.caption, svg.getvalue()))
    return plots


def save_plots(root: Path, table: Table, plots: Sequence[Plot]) -> None:
    folder = root / _file_name(table.name)
    for plot in plots:
        write_atomically(folder / plot.file_name, plot.svg)
    # A plot of figures that the table no longer has must not find its way into a paper.
    for path in folder.glob("*.svg"):
        if all(path.name != plot.file_name for plot in plots) and CREATOR.encode() in path.read_bytes():
            path.unlink()


def _file_name(name: str) -> str:
    """Safe on every system, and different for different names."""
    safe = re.sub(r"[^\w.+-]+", "_", name)[:60].strip(".")
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:6]
    return name if name and safe == name else f"{safe}-{digest}"
