"""Has a model complete one parsed paper: first the starts of questions that the rules missed, then their details."""

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from livek12bench.evaluate.llm.faults import CallFailed
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.records import Call, Prompt
from livek12bench.evaluate.store.cache import CachedCall, CallLog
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


class PaperCompletion:
    def __init__(self, paper: SourcePaper, model: str, fields: Mapping[str, str], log: CallLog) -> None:
        self.paper, self._model, self._fields, self._log = paper, model, fields, log
        self._wanted = unsettled_numbers(paper.parsed)
        self._starts: CachedCall | None = None
        self._details: list[tuple[Draft, dict[str, str], CachedCall]] | None = None
        self._by_call: dict[Prompt, CachedCall] = {}
        if self._wanted != []:
            lines = paper.text.readable
            self._starts = self._ask(
                starts_prompt(lines, self._wanted), lambda reply: _boxed(read_pins(reply, lines, self._wanted))
            )

    async def run(self, session: Session) -> None:
        if self._starts:
            with contextlib.suppress(CallFailed):  # the details of the other questions are still worth having
                await self._starts.get(session)
        if self._details is None:
            self._details = self._plan_details()
        await session.gather(call.get(session) for call in self._by_call.values() if call is not self._starts)

    def settle(self) -> list[str]:
        """Put what has arrived into the paper. Returns what is still to be asked."""
        if self._details is None:
            self._details = self._plan_details()
        missing = []
        if self._starts and not self._starts.value:
            missing.append("the numbering")
        if self._starts and (still := unsettled_numbers(self.paper.parsed)):
            self.paper.parsed.flag("unsettled", f"{spans(still)}: the model did not find the question or its answer")
        for draft, wanted, call in self._details:
            apply_details(draft, wanted, call.value or {})
            if not call.value:
                missing.append(draft.name)
        return missing

    def _plan_details(self) -> list[tuple[Draft, dict[str, str], CachedCall]]:
        if self._starts and self._starts.value:
            self.paper.parsed = with_pins(self.paper.parsed, self._starts.value[0], self.paper.parse)
        details = []
        for draft in self.paper.parsed.questions:
            if wanted := wanted_fields(draft, self._fields):
                read = partial(read_object, keys=set(wanted), asked=f"{draft.text}\n{draft.solution}")
                details.append((draft, wanted, self._ask(details_prompt(draft, wanted), read)))
        return details

    def _ask(self, prompt: Prompt, read: Callable[[str], Any]) -> CachedCall:
        if prompt not in self._by_call:
            name = digest(prompt.system, *prompt.parts)
            self._by_call[prompt] = CachedCall(_ROLE, Call(self._model, prompt), name, read).logged_in(self._log)
        return self._by_call[prompt]


def _boxed(pins: list | None) -> tuple[list] | None:
    """ "I found nothing" is an answer too, so it must not be falsy."""
    return None if pins is None else (pins,)
