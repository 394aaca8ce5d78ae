"""Which questions go into a set, and under which ids."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.records import Question
from livek12bench.evaluate.terminal import some

from ..catalogue import Catalogue, Sketch
from ..collection import TWIN_FIELD, Original, flags_of
from .fitness import standing_flags, unfitness, unlikeness

_ID = re.compile(r"([a-z]{2})_\w+?_([a-z]+)_(\d+)")
_PARTING = "/"  # in a source, between the name of the file and the id


@dataclass
class Admission:
    questions: dict[str, Question] = field(default_factory=dict)  # by released id: new ones, and corrections
    sources: dict[str, str] = field(default_factory=dict)  # by released id: the paper and the id that it came from
    held: list[tuple[Path, str, str]] = field(default_factory=list)  # the file, the question's id, and why
    outdated: dict[str, str] = field(default_factory=dict)  # released ids, and what now has their place in the paper


class Admitter:
    """`released` is what the set has already, with its `sources`; `earlier` is every other published question."""

    def __init__(
        self, name: str, released: Sequence[Question], sources: dict[str, str], earlier: Iterable[Question]
    ) -> None:
        self.admission = Admission(sources=dict(sources))
        self._name, self._catalogue, self._formerly = name, Catalogue(), ""
        self._released = {question.id: _sketch(question) for question in released}
        self._by_source = {(source, name[:2]): name for name, source in sources.items() if name in self._released}
        self._last: Counter[str] = Counter()
        self._successors: dict[str, str] = {}
        for found in filter(None, map(_ID.fullmatch, self._released)):
            self._last[found[2]] = max(self._last[found[2]], int(found[3]))
        others = [question for question in earlier if question.id not in self._released]
        if taken := [other.id for other in others if other.id.startswith((f"zh_{name}_", f"en_{name}_"))]:
            raise InputError(
                f"{taken[0]} is published, but not in the output folder. "
                "Add to a copy of that dataset, or take another --set."
            )
        self._known = {*self._released, *(other.id for other in others)}
        for sketch in (*self._released.values(), *map(_sketch, others)):
            self._catalogue.add(sketch)

    def take(self, papers: Sequence[Original], subjects: Sequence[str]) -> None:
        for paper in papers:
            self._formerly = self._former_name(paper, [one.path.name for one in papers]) if self._released else ""
            flags = standing_flags(paper.questions)
            for question in paper.questions:
                is_wanted = not subjects or question.subject in ("", *subjects)
                if is_wanted and (reason := self._take(paper, question, flags[question.id])):
                    self.admission.held.append((paper.path, question.id, reason))
        self.admission.outdated = {
            old: new for old, new in self._successors.items() if old not in self.admission.questions
        }

    def _take(self, paper: Original, question: Question, flags: Sequence[str]) -> str:
        """Returns why it is held back."""
        if isinstance(question.extra.get(TWIN_FIELD), dict):
            return "it is a twin, which goes out only with its original; put that beside it, and name it"
        language, twin = ("zh", paper.twin_of(question)) if paper.is_chinese else ("en", None)
        source, sketch = f"{paper.path.name}{_PARTING}{question.id}", _sketch(question)
        name = self._released_as(source, language, sketch)
        if reason := unfitness(question, flags):
            return reason + self._staying(name)
        if not name:
            if repeated := self._repeated(sketch, twin):
                return f"it repeats {some(repeated, 3)}"
            self._last[question.subject] += 1
            name = f"{language}_{self._name}_{question.subject}_{self._last[question.subject]:04d}"
            if former := self._by_source.get((source, language)):
                self._successors[former] = name
        self._add(name, question, source)
        english = f"en{name[2:]}"
        if twin:
            twin = replace(twin, subject=question.subject, kind=question.kind, point_value=question.point_value)
            if reason := unfitness(twin, flags_of(twin)) or unlikeness(twin, question):
                self.admission.held.append((paper.twin_path, twin.id, reason + self._staying(english)))
            else:
                self._add(english, replace(twin, extra=question.extra), source)
        elif paper.is_chinese and (paper.twins or english in self._released):
            reason = f"it has no twin of its present wording and key; run translate{self._staying(english)}"
            self.admission.held.append((paper.twin_path, question.id, reason))
        return ""

    def _staying(self, name: str | None) -> str:
        return f" ({name} stays as it was released)" * (name in self._released)

    def _repeated(self, sketch: Sketch, twin: Question | None) -> list[str]:
        """The twin is compared only with what exists in English alone, since originals tell more."""
        english = self._catalogue.originals(_sketch(twin)) if twin else []
        alone = [other for other in english if f"zh{other.name[2:]}" not in self._known]
        return [other.name for other in self._catalogue.originals(sketch) or alone]

    def _released_as(self, source: str, language: str, sketch: Sketch) -> str | None:
        """By its very words if they came from this paper; or by its place there, if it was only corrected."""
        paper = source.partition(_PARTING)[0]
        own = [other.name for other in self._same(sketch) if self._paper_of(other.name) in (paper, self._formerly, "")]
        if not own and (name := self._by_source.get((source, language))):
            old = self._released[name]
            if sketch.whole.share(old.whole) >= 0.7 and (sketch.numbers == old.numbers or sketch.key == old.key):
                own = [name]
        return next((name for name in own if name.startswith(language) and name not in self.admission.questions), None)

    def _same(self, sketch: Sketch) -> list[Sketch]:
        return [
            other
            for other in self._catalogue.originals(sketch)
            if other.name in self._released and other.whole == sketch.whole
        ]

    def _paper_of(self, name: str) -> str:
        return self.admission.sources.get(name, "").partition(_PARTING)[0]

    def _former_name(self, paper: Original, present: Collection[str]) -> str:
        """Of a paper that was renamed after its release."""
        names = Counter(
            self._paper_of(other.name) for question in paper.questions for other in self._same(_sketch(question))[:1]
        )
        return next(
            (name for name, count in names.most_common(1) if 2 * count > len(paper.questions) and name not in present),
            "",
        )

    def _add(self, name: str, question: Question, source: str) -> None:
        self.admission.questions[name] = question = replace(question, id=name, set=self._name)
        self.admission.sources[name] = source
        if name not in self._known:
            self._known.add(name)
            self._catalogue.add(_sketch(question))


def _sketch(question: Question) -> Sketch:
    return Sketch(question.id, question.text, question.answer)
