"""A document as the converters give it."""

import hashlib
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from livek12bench.evaluate.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

SCALE = 1000


class Place(NamedTuple):
    """A box in thousandths of the page's width and height, from its top left corner."""

    page: int  # from 0
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Line:
    text: str
    place: Place | None = None
    warning: str = ""  # why its formulas or words may differ from what is printed
    formulas: tuple[tuple[str, str], ...] = ()  # the LaTeX that was rebuilt from a PDF, and the name of its picture


@dataclass
class Document:
    lines: list[Line] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)  # the names of the pages' pictures; a Word file has none
    lacks_font: bool = False  # so those pictures do not show all the text
    files: dict[str, bytes] = field(default_factory=dict)  # pages and figures, until they are stored

    def keep(self, picture: "Image") -> str:
        """Returns the name of the picture's file."""
        content = io.BytesIO()
        picture.save(content, "PNG", compress_level=1)
        name = f"{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.png"
        self.files[name] = content.getvalue()
        return name


def picture_link(name: str, kind: str = "") -> str:
    """`kind` is "inline" (as low as a line), "floating" (beside the text) or "formula" (an unread equation)."""
    return f"![{kind}]({name})"


def html_table(rows: list[list[tuple[str, int, int]]]) -> str:
    """Each cell is its text, and how many rows and columns it spans."""

    def cell(text: str, down: int, across: int) -> str:
        spans = f' rowspan="{down}"' * (down > 1) + f' colspan="{across}"' * (across > 1)
        return f"<td{spans}>{text}</td>"

    return "<table>" + "".join(f"<tr>{''.join(cell(*one) for one in row)}</tr>" for row in rows) + "</table>"


def is_red(red: int, green: int, blue: int) -> bool:
    """Teachers' editions print their keys in red. Such text is wrapped in `<mark>`."""
    return red > 160 and max(green, blue) < 90


MEGABYTE = 1 << 20
MAX_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE  # of a Word file
MAX_PAGES = 100
PAGE_SECONDS, WORD_SECONDS = 3600.0, 300.0  # for one document; the first is enough to read MAX_PAGES by OCR


def check_pages(path: Path, count: int) -> None:
    if count > MAX_PAGES:
        raise InputError(f"{path} has {count} pages, and the limit is {MAX_PAGES}. Save each paper by itself.")
