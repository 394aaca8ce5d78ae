"""One paper on its way from OCR text to its file."""

from collections.abc import Sequence
from pathlib import Path

from .rules.parser import parse
from .rules.records import Parsed, Pin
from .sources import Source, read_source


class Paper:
    def __init__(self, source: Source, save_dir: Path, subject: str) -> None:
        self.name, self.source, self.subject = source.name, source.path, subject
        self.path, self.folder = save_dir / f"{source.name}.json", save_dir / source.name
        self.text = read_source(source.path)
        self.parsed = self.parse()

    def parse(self, pins: Sequence[Pin] = ()) -> Parsed:
        return parse(self.text.readable, self.name, self.subject, pins)
