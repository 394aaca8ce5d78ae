"""`--steps`: a panel awards each step of a marking scheme. Where the question has none, a model drafts one."""

import asyncio
import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..errors import BAD_INPUT, InputError
from ..grading.steps import earns_by_working, is_plain_draft, panel_steps, steps_from_mark
from ..llm.costs import Expected
from ..llm.faults import CallFailed, Stopped
from ..llm.routes import is_embedded
from ..llm.session import Session
from ..prompts.judging import SCHEME_PROMPTS, STEP_PROMPTS
from ..records import DRAFTER, STEP_VERIFIER, Question, Scheme, Spend, Step, StepMarks, StepVote
from ..store import fingerprints, metrics
from ..store import steps as stored_steps
from ..store.cache import CachedCall
from ..store.run import STEPS_STAGE
from ..store.steps import Drafts, draft_name
from ..terminal import warn
from . import judges
from .judges import PANEL_SIZE
from .judging import Answer, Grader, JudgingStage
from .stage import Counts

Keep = Callable[[CachedCall[Scheme]], CachedCall[Scheme]]  # gives a call its stored replies, and a place for new ones
_WAIT_SECONDS = 0.5


class Drafter:
    """One command's drafts. Each is paid for once, however many samples or other commands want it."""

    def __init__(self, session: Session, models: Sequence[str]) -> None:
        """The first of `models` drafts. If it fails, the next does."""
        self.session, self.models = session, models
        self.drafts = Drafts(session.settings.prediction_dir, writable=not session.settings.dry_run)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures: dict[str, str] = {}
        self._priced: set[str] = set()
        self._has_waited = False

    async def scheme_of(self, question: Question, keep: Keep) -> Scheme:
        if scheme := self.drafts.scheme_of(question):
            return scheme
        name = draft_name(question)
        async with self._turns[name]:
            if name in self._failures:
                raise CallFailed(self._failures[name])
            calls = [keep(judges.draft_call(model, question, self.session.settings)) for model in self.models]
            if scheme := self.drafts.scheme_of(question) or next((call.value for call in calls if call.value), None):
                return self.drafts.keep(question, scheme)
            if self.session.is_dry:
                if not self._is_unpriced(question):
                    raise Stopped
                return await calls[0].get(self.session)
            while not self.drafts.claim(question):
                await self._wait_for_another_command()
            try:
                return self.drafts.look_again(question) or self.drafts.keep(question, await self._ask(name, calls))
            finally:
                self.drafts.release(question)

    def expected_calls(self, question: Question) -> Iterator[Expected]:
        if not self.drafts.scheme_of(question) and self._is_unpriced(question):
            yield Expected(judges.draft_call(self.models[0], question, self.session.settings).call)

    async def _ask(self, name: str, calls: Sequence[CachedCall[Scheme]]) -> Scheme:
        failures = []
        for call in calls:
            try:
                return await call.get(self.session)
            except CallFailed as failure:
                failures.append(f"{call.model}: {failure}")
        self._failures[name] = f"no marking scheme could be drafted ({'; '.join(failures)})"
        raise CallFailed(self._failures[name])

    async def _wait_for_another_command(self) -> None:
        if not self._has_waited:
            self._has_waited = True
            warn("Another command is drafting some of these marking schemes, so this one waits for them.")
        await asyncio.sleep(_WAIT_SECONDS)
        if self.session.outcome.halted:
            raise Stopped

    def _is_unpriced(self, question: Question) -> bool:
        """True once for each draft."""
        name = draft_name(question)
        is_new = name not in self._priced
        self._priced.add(name)
        return is_new


class StepMarker(JudgingStage):
    name, advice = STEPS_STAGE, judges.VERIFIER_ADVICE
    role, prompt_names = STEP_VERIFIER, (*STEP_PROMPTS, *SCHEME_PROMPTS)

    def __init__(self, grader: Grader, drafter: Drafter) -> None:
        """The panel is the one that judges the final answers."""
        super().__init__(grader.selection, grader.run, grader.session)
        self.verifiers, self._drafter = grader.verifiers, drafter
        self.run.drafts = drafter.drafts
        self._worked = [question for question in self.selection.marked_questions if earns_by_working(question)]
        # This reads every draft, so that a mistake in an edited one is told before anything is paid for.
        self.lacks_drafts = not all([drafter.drafts.scheme_of(question) for question in self._worked])  # noqa: C419
        self._asked: set[tuple[str, int]] = set()
        panel = [(name, judges.judge_identity(name, self.settings)) for name in self.verifiers[:PANEL_SIZE]]
        self._panel = fingerprints.digest(self.prompts.identity(*STEP_PROMPTS), panel)

    def has_marks(self, answer: Answer) -> bool:
        """Whether they follow from its mark, or were given by this panel under the scheme as it is now."""
        question, sample = answer.question, self.run.sample(answer.question, answer.index)
        mark = sample.mark(question)
        is_current = bool(mark and steps_from_mark(question, mark))
        if not is_current and (stored := self.run.step_marks(question, sample, mark)):
            scheme = stored.scheme
            if scheme.drafted_by and not (scheme.is_edited or is_plain_draft(scheme)):
                self._drafter.drafts.keep(question, scheme)  # its file may have been left behind
            has_scheme = not stored.votes or self._drafter.drafts.scheme_of(question)
            is_current = bool(has_scheme) and stored_steps.basis_of(sample.metrics) == self._basis(question)
        if is_current:
            self.done.add(answer.key)
        return is_current

    async def mark(self, answer: Answer) -> StepMarks:
        if answer.reply.blank:
            return panel_steps(Scheme(), ())
        question, text = answer.question, answer.reply.text
        self._check_has_verifiers()
        with self.noting_failure(question):
            scheme = await self._drafter.scheme_of(question, lambda call: self.cached(call, answer, is_shared=True))

            @functools.cache
            def call_of(name: str) -> CachedCall[StepVote]:
                return self.cached(judges.step_call(name, question, scheme.steps, text, self.settings), answer)

            self._asked.add(answer.key)
            votes = self.stored_votes(self.verifiers, call_of) or await self.ask_panel(self.verifiers, call_of)
        return panel_steps(scheme, votes)

    def save(self, answer: Answer, marks: StepMarks) -> None:
        question, stored = answer.question, self.run.sample(answer.question, answer.index).metrics
        self.describe_once()
        marked = stored_steps.with_steps(stored, marks, question, answer.stored_text, self._basis(question))
        self.run.save_metrics(question, answer.index, marked)
        self.done.add(answer.key)

    def _basis(self, question: Question) -> str:
        figures = fingerprints.of_pictures(question.images) if self.settings.with_figures else ""
        return fingerprints.digest(self._panel, figures)

    def _check_has_verifiers(self) -> None:
        if not self.verifiers:
            raise InputError(f"--steps needs a verifier, and none is configured. {self.advice}")

    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.verifiers, *self._drafter.models]))

    def needed_models(self) -> tuple[str, ...]:
        if self._worked:
            self._check_has_verifiers()
        return self.verifiers[:PANEL_SIZE] if self._worked else ()

    def calls_to_come(self, question: Question, index: int, reply_tokens: float) -> Iterator[Expected]:
        """For a dry run: those of a sample that was stopped before its panel's calls could be counted."""
        key, reply = (question.id, index), self.run.reply(question, index)
        answer = reply and Answer.of(question, index, reply)
        if key in self._asked or not earns_by_working(question) or not self.verifiers:
            return
        if answer and (answer.reply.blank or self.has_marks(answer)):
            return
        yield from self._drafter.expected_calls(question)
        scheme = self._drafter.drafts.scheme_of(question)
        steps = scheme.steps if scheme else (Step(question.points, question.solution),)  # about as long as a draft
        for name in self.verifiers[:PANEL_SIZE]:
            call = judges.step_call(name, question, steps, answer.reply.text if answer else "", self.settings)
            if not (answer and self.cached(call, answer).value):
                yield Expected(call.call, 0 if answer else reply_tokens)

    def description(self) -> dict[str, Any]:
        return {
            "prompts": self.prompts_label(),
            "verifiers": list(self.verifiers[:PANEL_SIZE]),
            "embedded": [name for name in self.models() if is_embedded(name, self.settings)],
        }

    def close(self) -> None:
        if self.name not in self.run.manifest.stages and self.session.outcome.status != BAD_INPUT:
            self.describe_once()  # a table gives step marks only to a run that asked for them
        super().close()

    def withdraw_outdated(self, answer: Answer) -> None:
        sample = self.run.sample(answer.question, answer.index)
        if stored_steps.basis_of(sample.metrics) not in (None, self._basis(answer.question)):
            self.run.save_metrics(answer.question, answer.index, metrics.without(sample.metrics, metrics.is_steps_key))

    def counts(self) -> Counts:
        scripts = self.run.scripts(self.selection.marked_questions)
        marks = [(script.question, script.steps) for script in scripts if script.steps]
        missing = tuple(script.question.id for script in scripts if script.corrected().step_points is None)
        spends = (script.spend.get(role, Spend()) for script in scripts for role in (DRAFTER, STEP_VERIFIER))
        counts = {
            "marked_in_steps": sum(bool(steps.votes) for _, steps in marks),
            "by_a_drafted_scheme": sum(bool(steps.scheme.drafted_by) for _, steps in marks),
            "points": sum(steps.points for _, steps in marks),
            "out_of": sum(question.points for question, _ in marks),
            "missing": len(missing),
            "cost": sum(spends, Spend()),
        }
        return Counts(self.run.model, self.selection.run_id, counts, missing, len(marks))


@contextlib.contextmanager
def step_markers(graders: Sequence[Grader]) -> Iterator[list[StepMarker]]:
    """They share their drafts, which a verifier writes: if possible, one that none of them marks."""
    session = graders[0].session
    listed = dict.fromkeys(name for grader in graders for name in grader.verifiers)
    drafter = Drafter(session, sorted(listed, key=lambda name: any(name not in one.verifiers for one in graders)))
    with contextlib.closing(drafter.drafts):
        yield [StepMarker(grader, drafter) for grader in graders]
