"""Flags the questions of a run that another of its papers has too, or a paper that is in the output folder already."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.terminal import some, warn

from .catalogue import Catalogue, Sketch
from .collection import TWIN_SUFFIX
from .paper import SourcePaper
from .rules.records import Draft


def flag_duplicates(papers: Sequence[SourcePaper], save_dir: Path, paper_dir: Path) -> None:
    catalogue = Catalogue()
    for sketch in _earlier(sorted(set(save_dir.glob("*.json")) - {paper.path for paper in papers}), paper_dir):
        catalogue.add(sketch)
    drafts: dict[Sketch, Draft] = {}
    repeats: dict[Sketch, list[Sketch]] = defaultdict(list)
    for paper in papers:
        own = {
            Sketch(f"{paper.name}_{draft.label}", draft.text, draft.answer): draft for draft in paper.parsed.questions
        }
        for sketch in own:
            for other in catalogue.originals(sketch):
                repeats[sketch].append(other)
                repeats[other].append(sketch)
        for sketch in own:
            catalogue.add(sketch)
        drafts |= own
    for sketch, draft in drafts.items():
        if sketch in repeats:
            names = some(sorted(other.name for other in repeats[sketch]), 3)
            differs = any(map(sketch.has_another_key, repeats[sketch]))
            draft.flag("duplicate", f"it is the same as {names}" + ", but their keys differ" * differs)


def _earlier(paths: Sequence[Path], paper_dir: Path) -> Iterator[Sketch]:
    for path in paths:
        try:
            if not path.name.endswith(TWIN_SUFFIX):
                yield from (Sketch(one.id, one.text, one.answer) for one in read_paper(path, paper_dir).questions)
        except InputError as error:
            warn(f"Not searched for duplicates: {error}")
