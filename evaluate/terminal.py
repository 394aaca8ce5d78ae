"""Plain tables and short lists for the terminal."""

import sys
import unicodedata
from collections.abc import Sequence


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print the first column to the left and the others to the right. `None` is shown as a dash."""
    cells = [["-" if cell is None else printable(str(cell)) for cell in row] for row in [header, *rows]]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(header))]
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        others = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        print("  ".join([row[0] + gaps[0], *others]).rstrip())


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


def some(names: Sequence[str], limit: int = 10) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def printable(text: str) -> str:
    """Text from files and servers must not steer the terminal."""
    return "".join(" " if unicodedata.category(char) == "Cc" and char != "\n" else char for char in text)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
