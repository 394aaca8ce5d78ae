"""The papers under review: finding their files, opening one for the page, and saving it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from livek12bench.evaluate import typesetting
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import open_records
from livek12bench.evaluate.files.storage import locked, write_atomically
from livek12bench.evaluate.questions.fields import faults_of, read_written
from livek12bench.evaluate.questions.figures import Figures
from livek12bench.evaluate.questions.values import COLUMNS, field_of
from livek12bench.evaluate.terminal import warn

from ..sidecar import Sidecar, digest, read_sidecar
from .corrections import corrected
from .views import describe, pages_of


class ChangedOnDiskError(InputError):
    """Someone else wrote the file after the page read it."""


def find_papers(path: Path) -> list[Path]:
    """In a folder, a JSON file that is not a paper is passed over with a warning."""
    if not path.is_dir():
        open_records(path, COLUMNS)
        return [path]
    papers = []
    for candidate in sorted([*path.glob("[!.]*.json"), *path.glob("[!.]*.jsonl")]):
        try:
            open_records(candidate, COLUMNS)
            papers.append(candidate)
        except InputError as error:
            warn(str(error))
    if not papers:
        raise InputError(f"{path} holds no paper. Name the folder that analyze wrote, or one JSON file.")
    return papers


@dataclass(frozen=True)
class PaperFile:
    path: Path
    paper_dir: Path

    def open(self) -> dict[str, Any]:
        version = self._version()
        records, figures = open_records(self.path, COLUMNS)[0], self._figures()
        sidecar, notes = self._sidecar()
        names = dict.fromkeys(name for record in records for name in record)
        return {
            "version": version,
            **describe(records, faults_of(records, self.path.stem, figures), figures, sidecar.flags if sidecar else ()),
            "source": sidecar and {"name": Path(sidecar.source).name, "lines": sidecar.lines},
            "notes": notes,
            # For programs that call the route. The page uses the views.
            "questions": records,
            "roles": {name: role for name in names if (role := field_of(name))},
        }

    def save(self, request: Any) -> dict[str, Any]:
        """`request` has the `version` that the page read, and its corrections. Returns the paper as it was saved."""
        if not isinstance(request, dict) or not isinstance(request.get("questions"), list):
            raise InputError("The page sent no list of questions. Reload it.")
        with locked(self.path, wait_seconds=5):
            self._check_unchanged(request.get("version"))
            stored, with_records = open_records(self.path, COLUMNS)
            listed = sidecar.flags if (sidecar := self._sidecar()[0]) else ()
            content = with_records(corrected(stored, request, self.path.stem, self._figures(), listed))
            self._check_unchanged(request["version"])  # an editor takes no lock
            write_atomically(self.path, content)
            saved = self.open()
        is_shifted = any(change.get("from") != place for place, change in enumerate(request["questions"]))
        if is_shifted and any(file.stem.isdecimal() for file in self.path.with_suffix("").glob("*.*")):
            saved["notes"].append(f"The photos in {self.path.stem}/ are numbered by position. Renumber them to match.")
        return saved

    def figure(self, link: str) -> str | None:
        """A picture in the folders that the loader searches, or one that the saved paper names, as a data URL."""
        figures = self._figures()
        found = next(iter(figures.paths([link])), "")
        if not any(Path(found).resolve().is_relative_to(home.resolve()) for home in (self.path.parent, self.paper_dir)):
            named = []
            for record in open_records(self.path, COLUMNS)[0]:
                named += read_written(record, figures).values.get("images", [])
                named += [page["picture"] for part in ("question", "answer") for page in pages_of(record, part)]
            if found not in figures.paths(named):
                return None
        return typesetting.figure_url(found)

    def _figures(self) -> Figures:
        return Figures([self.path.parent, self.paper_dir])

    def _sidecar(self) -> tuple[Sidecar | None, list[str]]:
        try:
            return read_sidecar(self.path), []
        except InputError as error:
            return None, [str(error)]

    def _version(self) -> str | None:
        return digest(self.path.read_bytes()) if self.path.is_file() else None

    def _check_unchanged(self, version: Any) -> None:
        if version is None or self._version() != version:
            raise ChangedOnDiskError(
                f"{self.path.name} changed on disk after this page read it, so it was not overwritten."
            )
