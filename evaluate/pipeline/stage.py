"""What the solver, the grader and the critic have in common."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ..llm.costs import Expected
from ..llm.faults import CallFailed
from ..llm.session import Session
from ..records import Question
from ..redaction import redact, without_secrets
from ..store.run import Run
from .selection import Selection

_EVERY_STAGES_FLAGS = ("base_url", "api_key_env", "stream", "prompt_lang", "prompts_path")


@dataclass(frozen=True)
class Counts:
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

    def __init__(self, selection: Selection, run: Run, session: Session) -> None:
        self.selection, self.run, self.session = selection, run, session
        self.benchmark, self.settings = selection.benchmark, selection.sitting.settings
        self.failures: dict[str, str] = {}  # by question
        self._is_described = False

    def models(self) -> tuple[str, ...]:
        """Those that it may call."""
        raise NotImplementedError

    def needed_models(self) -> tuple[str, ...]:
        """Those that must be usable before an earlier stage is paid for."""
        return ()

    def expected_calls(self, question: Question, reply_tokens: float) -> Iterable[Expected]:
        """For a dry run: the calls that a sample is likely to need once the earlier stages are through with it."""
        return ()

    def before_calls(self) -> Iterable[str]:
        """The last checks, once it is known that something will be paid for. Returns the warnings."""
        return ()

    def description(self) -> dict[str, Any]:
        """What the manifest, and so every table, says of how this stage was run."""
        raise NotImplementedError

    def given_flags(self, *options: str) -> dict[str, Any]:
        """For the description, so that a table can give the command that finishes the run."""
        settings = self.settings
        names = (name for name in (*_EVERY_STAGES_FLAGS, *options) if name in settings.from_flags)
        flags = {name: getattr(settings, name) for name in names}
        if flags.get("api_key_env", "") not in os.environ:  # it may be the key itself, given by mistake
            flags.pop("api_key_env", None)
        return {name: _recordable(value) for name, value in flags.items()}

    def describe_once(self) -> None:
        """Call this before each save: a command that stores nothing must not relabel the run."""
        if not self._is_described:
            self._is_described = True
            self.run.describe(self.name, self.description())

    def close(self) -> None:
        self.run.note_failures(self.name, self.failures, {question.id for question in self.selection.questions})

    def counts(self) -> Counts:
        raise NotImplementedError

    @contextlib.contextmanager
    def noting_failure(self, question: Question) -> Iterator[None]:
        try:
            yield
        except CallFailed as failure:
            self.failures[question.id] = str(failure)
            raise


def _recordable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _recordable(one) for name, one in without_secrets(value).items()}
    return redact(str(value)) if isinstance(value, str | os.PathLike) else value
