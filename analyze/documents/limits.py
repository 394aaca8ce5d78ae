"""Beyond these a file is refused. docs/documents.md states them."""

from pathlib import Path

from livek12bench.evaluate.errors import InputError

MEGABYTE = 1 << 20
MAX_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE  # of a Word file
MAX_PAGES = 100
PAGE_SECONDS, WORD_SECONDS = 3600.0, 300.0  # for one document; the first is enough to read MAX_PAGES by OCR


def check_pages(path: Path, count: int) -> None:
    if count > MAX_PAGES:
        raise InputError(f"{path} has {count} pages, and the limit is {MAX_PAGES}. Save each paper by itself.")
