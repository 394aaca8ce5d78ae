"""What the loop needs from each of the three stages that call models."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ..engine.jobs import Errand
from ..engine.outcome import Outcome
from ..engine.plan import Expected
from ..records import Question
from ..settings import Settings
from ..store.run import Run
from .selection import Selection


@dataclass(frozen=True)
class Tally:
    """How one stage left one model's run."""

    model: str
    run_id: str
    counts: Mapping[str, Any]  # by column: numbers and `Spend`, all of which add up over runs
    missing: tuple[str, ...]  # ids, one for each sample that is still to do
    done: int


class Stage:
    """One stage's work on one model's run of one selection."""

    name: ClassVar[str]  # the command's, and its place in the manifest
    advice: ClassVar[str] = ""  # for a model that cannot be used

    def __init__(self, selection: Selection, run: Run, settings: Settings) -> None:
        self.selection, self.run = selection, run
        self.description: dict[str, Any] = {}  # for the manifest

    @property
    def settings(self) -> Settings:
        return self.selection.sitting.settings

    def use_judges(self, role: str, judges: tuple[str, ...]) -> None:
        sitting, changes = self.selection.sitting, dict[str, Any]({role: judges})
        self.selection = replace(self.selection, sitting=replace(sitting, settings=replace(self.settings, **changes)))

    def samples(self) -> Iterator[tuple[Question, int]]:
        """Where the work starts, when this is the command's first stage."""
        for question in self.selection.marked_questions:
            yield from ((question, index) for index in range(len(self.run.samples(question))))

    def errand(self, question: Question, index: int) -> Errand | None:
        """None if the sample is not ready for this stage, or has no need of it."""
        raise NotImplementedError

    def models(self) -> tuple[str, ...]:
        """Those that it may call."""
        raise NotImplementedError

    def needed_models(self) -> tuple[str, ...]:
        """Those that must be usable before an earlier stage is paid for."""
        return ()

    def expected(self, question: Question, index: int, reply_tokens: float) -> Iterable[Expected]:
        """For a dry run: the calls that a sample is likely to need once the earlier stages are through with it."""
        return ()

    def warnings(self) -> Iterable[str]:
        """Those that are due once it is known that something will be paid for."""
        return ()

    def close(self, outcome: Outcome) -> None:
        raise NotImplementedError

    def tally(self) -> Tally:
        raise NotImplementedError

    def note_failures(self, errands: Iterable[Any]) -> dict[str, str]:
        failures = {errand.question.id: errand.failure for errand in errands if errand.failure}
        self.run.note_failures(self.name, failures)
        return failures
