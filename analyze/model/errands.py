"""One paper's calls as an errand for the engine: first the missing starts, then each question's details."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from livek12bench.evaluate.engine.jobs import Call, Errand
from livek12bench.evaluate.errands.judges import Asking
from livek12bench.evaluate.records import Prompt
from livek12bench.evaluate.store.call_log import CallLog
from livek12bench.evaluate.store.fingerprints import digest

from ..paper import SourcePaper
from ..rules.records import Draft, spans
from .prompts import (
    apply_details,
    details_prompt,
    read_object,
    read_pins,
    starts_prompt,
    unsettled_numbers,
    wanted_fields,
    with_pins,
)

_ROLE = "parser"


class PaperErrand(Errand):
    def __init__(self, paper: SourcePaper, model: str, fields: Mapping[str, str], log: CallLog) -> None:
        self.paper, self._model, self._fields, self._log = paper, model, fields, log
        self._wanted = unsettled_numbers(paper.parsed)
        self._starts: Asking | None = None
        self._details: list[tuple[Draft, dict[str, str], Asking]] | None = None
        self._by_call: dict[Prompt, Asking] = {}
        if self._wanted != []:
            lines = paper.text.readable
            self._starts = self._ask(
                starts_prompt(lines, self._wanted), lambda reply: _boxed(read_pins(reply, lines, self._wanted))
            )

    def needs(self) -> Sequence[Call]:
        if self._starts and self._starts.is_open:
            return [self._starts.call]
        if self._details is None:
            self._details = self._plan_details()
        return [asking.call for asking in self._by_call.values() if asking.is_open]

    def receive(self, job: Any, outcome: Any) -> None:
        self._by_call[job.prompt].receive(outcome)

    def settle(self) -> list[str]:
        """Put what has arrived into the paper. Returns what is still to be asked."""
        if self._details is None:
            self._details = self._plan_details()
        missing = []
        if self._starts and not self._starts.verdict:
            missing.append("the numbering")
        if self._starts and (still := unsettled_numbers(self.paper.parsed)):
            self.paper.parsed.flag("unsettled", f"{spans(still)}: the model did not find the question or its answer")
        for draft, wanted, asking in self._details:
            apply_details(draft, wanted, asking.verdict or {})
            if not asking.verdict:
                missing.append(draft.name)
        return missing

    def _plan_details(self) -> list[tuple[Draft, dict[str, str], Asking]]:
        if self._starts and self._starts.verdict:
            self.paper.parsed = with_pins(self.paper.parsed, self._starts.verdict[0], self.paper.parse)
        details = []
        for draft in self.paper.parsed.questions:
            if wanted := wanted_fields(draft, self._fields):
                read = partial(read_object, keys=set(wanted), asked=f"{draft.text}\n{draft.solution}")
                details.append((draft, wanted, self._ask(details_prompt(draft, wanted), read)))
        return details

    def _ask(self, prompt: Prompt, read: Callable[[str], Any]) -> Asking:
        if prompt not in self._by_call:
            name = digest(prompt.system, *prompt.parts)
            self._by_call[prompt] = Asking(_ROLE, Call(self._model, prompt), name, read, self._log.keep)
            self._by_call[prompt].recall(self._log.calls(name))
        return self._by_call[prompt]


def _boxed(pins: list | None) -> tuple[list] | None:
    """ "I found nothing" is an answer too, so it must not be falsy."""
    return None if pins is None else (pins,)
