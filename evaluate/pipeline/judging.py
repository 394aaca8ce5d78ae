"""Stages 2 and 3: the grader marks each answer, by rule or by judges, and a critic counts its reasoning errors."""

import contextlib
import functools
import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

from ..benchmarks import Check
from ..errors import BAD_INPUT, InputError
from ..grading import RULES_VERSION, answer_text
from ..grading.choices import reader_mark
from ..grading.votes import length_weight, panel_mark
from ..llm.costs import Expected
from ..llm.faults import CallFailed
from ..llm.routes import is_embedded, is_text_only
from ..llm.session import Session
from ..prompts import load_prompts
from ..prompts.judging import CRITIC_PROMPTS, READER_PROMPTS, VERIFIER_PROMPTS
from ..records import (
    CRITIC,
    PANEL,
    READER,
    VERIFIER,
    Critique,
    Failure,
    Mark,
    Question,
    Referral,
    Reply,
    Script,
    Spend,
    Vote,
)
from ..store import conversion, fingerprints, metrics
from ..store.cache import UNREADABLE, CachedCall
from ..store.run import Run
from ..terminal import warn
from . import judges
from .judges import PANEL_SIZE
from .selection import Selection
from .stage import Counts, Stage

Verdict = TypeVar("Verdict")
_WITHOUT_CRITIC = "--no-critic-figures is for one that cannot see, and --no-process leaves that stage out of `run`."


@dataclass(frozen=True)
class Answer:
    """One sample's reply as rules and judges see it: without its thinking, or anything that runs on after it."""

    question: Question
    index: int
    reply: Reply
    stored_text: str

    @classmethod
    def of(cls, question: Question, index: int, reply: Reply) -> "Answer":
        text = answer_text(reply.text, question.text)
        return cls(question, index, reply if text == reply.text else replace(reply, text=text), reply.text)

    @property
    def key(self) -> tuple[str, int]:
        return self.question.id, self.index


class Undecided(CallFailed):
    """The rules cannot decide, and there is no judge to ask."""


class JudgingStage(Stage):
    role: ClassVar[str]
    prompt_names: ClassVar[tuple[str, ...]]

    def __init__(self, selection: Selection, run: Run, session: Session) -> None:
        super().__init__(selection, run, session)
        self.prompts = load_prompts(self.settings.prompt_lang, self.settings.prompts_path)
        self.done: set[tuple[str, int]] = set()  # the samples whose stored result is the one that was asked for
        self._earlier_prompts: str = run.manifest.stages.get(self.name, {}).get("prompts", "")
        self._earlier_judges = run.judges_that_answered(self.role)

    def cached(self, call: CachedCall[Verdict], answer: Answer, *, is_shared: bool = False) -> CachedCall[Verdict]:
        """The call, with what was paid for this sample before. What is paid now is saved with it.

        A shared call is the same request whichever sample makes it, so that any of them finds it in a batch.
        """
        run, question, index = self.run, answer.question, answer.index

        def save(paid: Any) -> None:
            self.describe_once()
            run.save_call(question, index, paid)

        call.reject = functools.partial(self._self_judgement, call.model, answer.reply)
        place = "" if is_shared else fingerprints.digest(run.model, run.files.predictions.stem, question.id, index)
        return call.using(run.sample(question, index).calls(call.role), save, place)

    def stored_votes(self, verifiers: Sequence[str], call_of: Callable[[str], CachedCall[Verdict]]) -> list[Verdict]:
        """A whole panel's, or none. A verifier that failed before is asked again only if no spare's vote is stored."""
        size = min(PANEL_SIZE, len(verifiers))
        stored = itertools.islice((one for one in map(call_of, verifiers) if not one.has_failed_before), size)
        votes = [one.value for one in stored if one.value]
        return votes if len(votes) == size else []

    async def ask_panel(self, verifiers: Sequence[str], call_of: Callable[[str], CachedCall[Verdict]]) -> list[Verdict]:
        """The first three verifiers vote. If one fails, the next replaces it."""
        spares, failures = iter(verifiers[PANEL_SIZE:]), []

        async def vote(name: str | None) -> tuple[int, Verdict]:
            while name:
                try:
                    return verifiers.index(name), await call_of(name).get(self.session)
                except CallFailed as failure:
                    failures.append(f"{name}: {failure}")
                    name = next(spares, None)
            raise CallFailed("; ".join(failures))

        votes = dict(await self.session.gather(map(vote, verifiers[:PANEL_SIZE])))
        return [votes[place] for place in sorted(votes)]

    def prompts_label(self) -> str:
        """Verdicts that were given to an earlier release's wording stay valid, so the table names that one too."""
        label, earlier = self.prompts.label(*self.prompt_names), self._earlier_prompts
        is_reworded = label.startswith("default") and earlier.startswith(label.partition(",")[0])
        if not is_reworded or self._earlier_judges.isdisjoint(self.models()):
            return label
        has_paid = any(self.session.outcome.spend.get(judge) for judge in self.models())
        return " + ".join(dict.fromkeys([*earlier.split(" + "), *[label] * has_paid]))

    def close(self) -> None:
        if self._is_described:
            self.run.describe(self.name, self.description())
        super().close()
        for reason, count in Counter(reason for reason in self.failures.values() if UNREADABLE in reason).items():
            warn(f"{count} x {reason}. Such replies are kept under `calls`. Run again, or name another judge.")
        if self.session.outcome.status != BAD_INPUT:  # after an error in the configuration, stored marks stay
            for question in self.selection.marked_questions:
                for index in range(len(self.run.samples(question))):
                    if (question.id, index) not in self.done and (reply := self.run.reply(question, index)):
                        self.withdraw_outdated(Answer.of(question, index, reply))

    def withdraw_outdated(self, answer: Answer) -> None:
        """Another judge's result must not pass for the one that was asked for. The paid calls stay stored."""
        raise NotImplementedError

    def _self_judgement(self, judge: str, reply: Reply, verdict: Reply) -> str | None:
        """Many servers answer to any name, so a judge may be the solver under another."""
        solver_names = {reply.served_model, self.run.solver} - {None}
        if verdict.served_model not in solver_names or not judges.other_judges([judge], self.run, self.settings):
            return None
        return (
            f"The judge {judge} was answered by {verdict.served_model}, which is the solver {self.run.model}: it would "
            "mark itself. Send the solver alone to that server with --solver-url, or name judges that the server has."
        )


class Grader(JudgingStage):
    name, advice = "evaluate", judges.VERIFIER_ADVICE
    role, prompt_names = VERIFIER, VERIFIER_PROMPTS

    def __init__(self, selection: Selection, run: Run, session: Session) -> None:
        super().__init__(selection, run, session)
        settings = self.settings
        self._kept = judges.kept_verifiers(run, settings)
        listed = self._kept or settings.verifiers
        self.verifiers = judges.other_judges(listed, run, settings) or listed  # itself only if no other is listed
        self._readers = tuple(
            dict.fromkeys([*self.verifiers, *listed])
        )  # reading judges nothing, so it may be the solver
        self._referrals: dict[tuple[str, int], Referral] = {}
        self._undecided: set[tuple[str, int]] = set()
        given = selection.sitting.source.options
        options = {flag.option: given.get(flag.option) for flag in self.benchmark.flags if flag.affects_marks}
        self._protocol = self._name_protocol(options)
        panel = [(name, judges.judge_identity(name, settings)) for name in self.verifiers[:PANEL_SIZE]]
        prompts = self.prompts.identity(*VERIFIER_PROMPTS, *READER_PROMPTS)
        self._rules = fingerprints.digest(RULES_VERSION, self._protocol, options, prompts, panel)

    def has_mark(self, answer: Answer) -> bool:
        """Whether the stored mark was given to this reply, under these rules and by these judges."""
        sample = self.run.sample(answer.question, answer.index)
        mark, basis = sample.mark(answer.question), sample.metrics.get("mark_basis")
        if mark and (original_panel := metrics.original_vote_texts(sample.metrics)):
            is_same_panel = set(original_panel) == set(self.verifiers[:PANEL_SIZE])
            is_current = is_same_panel or "verifiers" not in self.settings.from_flags
        else:
            is_current = bool(mark) and basis == self._basis(answer)
        if is_current:
            self.done.add(answer.key)
        return is_current

    async def by_rule(self, answer: Answer) -> Mark | Referral:
        if answer.reply.refusal:
            return Mark(0.0, False, "", f"Refused: {answer.reply.refusal}")
        if answer.key in self._referrals:  # from the dry run
            return self._referrals.pop(answer.key)
        result: Any = self.benchmark.mark(answer.question, answer.reply, self.selection.sitting)
        while isinstance(result, Check):  # slow or unsafe, so it runs in a process that can be killed
            check, result = result, await self.session.compute(result.task)
            if isinstance(failure := result, Failure) and not (result := check.after(failure)):
                with self.noting_failure(answer.question):
                    raise CallFailed(failure.reason)
            if isinstance(result, Referral):
                self._referrals[answer.key] = result
        return result

    async def by_judges(self, answer: Answer, referral: Referral) -> Mark:
        with self.noting_failure(answer.question):
            try:
                return await (self._by_reader if referral.to_reader else self._by_panel)(answer, referral)
            except Undecided:
                self._undecided.add(answer.key)
                raise

    def save(self, answer: Answer, mark: Mark) -> None:
        question, stored = answer.question, self.run.sample(answer.question, answer.index).metrics
        marked = metrics.with_mark(stored, mark, question, answer.stored_text, self._protocol, self._basis(answer))
        self.describe_once()
        self.run.save_metrics(question, answer.index, marked)
        self.done.add(answer.key)
        self._referrals.pop(answer.key, None)

    async def _by_panel(self, answer: Answer, referral: Referral) -> Mark:
        verifiers, originals = self._panel_of(answer)

        @functools.cache
        def call_of(name: str) -> CachedCall[Vote]:
            call = judges.vote_call(name, answer.question, answer.reply.text, referral.parts, self.settings)
            call = self.cached(call, answer)
            call.value = originals.get(name) or call.value
            return call

        if votes := self.stored_votes(verifiers, call_of):
            return panel_mark(referral, votes)
        self._check_can_judge(answer.question, [name for name in verifiers[:PANEL_SIZE] if not call_of(name).value])
        return panel_mark(referral, await self.ask_panel(verifiers, call_of))

    async def _by_reader(self, answer: Answer, referral: Referral) -> Mark:
        """Any reader's stored reading serves. Without one, the first that can be used is asked."""
        question, text = answer.question, answer.reply.text
        calls = [
            self.cached(judges.reading_call(name, question, text, self.settings), answer) for name in self._readers
        ]
        reading = next((call.value for call in calls if call.value), None)
        for call in () if self.settings.rules_only else calls:
            if not reading and self.session.routes.is_usable(call.model):
                try:
                    reading = await call.get(self.session, optional=True)
                except CallFailed as failure:
                    if not failure.unusable:
                        raise CallFailed(f"{call.model}: {failure}") from None
        if not reading:
            raise Undecided(f"undecided: {referral.reason}, and no verifier was at hand to read it")
        return reader_mark(question, referral, reading, self.settings.marking)

    def _panel_of(self, answer: Answer) -> tuple[tuple[str, ...], dict[str, Vote]]:
        """The verifiers in their order, and the votes of the original release, whose panel stands if none is named."""
        calls = self.run.sample(answer.question, answer.index).calls(VERIFIER)
        asked, votes = conversion.original_votes(calls, answer.question, answer.stored_text)
        if not asked or "verifiers" in self.settings.from_flags:
            return self.verifiers, votes
        return tuple(
            dict.fromkeys([*votes, *(name for name in asked if name in self.verifiers), *self.verifiers])
        ), votes

    def _check_can_judge(self, question: Question, verifiers: Sequence[str]) -> None:
        """A benchmark that seldom needs judges is not held up by the lack of their keys."""
        if self.settings.rules_only:
            raise Undecided("undecided: the rules cannot decide it, and --rules-only asks no judge")
        is_optional = not self.benchmark.needs_panel(question) and "verifiers" not in self.settings.named_judges
        if is_optional and not (verifiers and all(map(self.session.routes.is_usable, verifiers))):
            raise Undecided("undecided: the rules cannot decide it, and the default verifiers lack their keys")
        if not verifiers:
            raise InputError(f"Question {question.id} needs a verifier, and none is configured. {self.advice}")

    def _basis(self, answer: Answer) -> str:
        """A digest of all that the mark depends on, but for the key and the reply's text."""
        question = answer.question
        figures = fingerprints.of_pictures(question.images) if self.settings.with_figures else ""
        own = (question.text, question.subject, question.solution, question.extra, answer.reply.reasoning, figures)
        return fingerprints.digest(self._rules, *own)

    def _name_protocol(self, options: dict[str, Any]) -> str:
        settings = self.settings
        choices = {
            "always verify" if settings.always_verify else "rules first": True,
            "strict box": settings.strict_box,
            f"partial credit {settings.partial_credit}": settings.partial_credit != "none",
            "judges see figures": settings.with_figures,
            **{
                "no " * (value is False) + name.replace("_", " "): value is False or value
                for name, value in options.items()
            },
        }
        return " + ".join(name for name, chosen in choices.items() if chosen)

    def models(self) -> tuple[str, ...]:
        return () if self.settings.rules_only else self.verifiers

    def needed_models(self) -> tuple[str, ...]:
        if self.settings.rules_only or not any(map(self.benchmark.needs_panel, self.selection.marked_questions)):
            return ()
        if not self.verifiers:
            raise InputError(f"No judge is configured. {self.advice}")
        return self.verifiers[:PANEL_SIZE]

    def expected_calls(self, question: Question, reply_tokens: float) -> Iterator[Expected]:
        for name in self.models()[:PANEL_SIZE] if self.benchmark.needs_panel(question) else ():
            yield Expected(judges.vote_call(name, question, "", question.answer, self.settings).call, reply_tokens)

    def before_calls(self) -> Iterator[str]:
        """Also against the configured panel, since the other models may be marked by another command."""
        model, panel = self.run.model, self.models()[:PANEL_SIZE]
        if not panel or (len(self.done) >= len(self.selection.marked_questions) and not self.needed_models()):
            return
        if self._kept:
            yield f"{model} keeps the verifiers that marked it: {', '.join(panel)}. --verifiers names others."
        elif panel != self.settings.verifiers[:PANEL_SIZE]:
            yield (
                f"{model} may not judge itself, so its panel ({', '.join(panel)}) differs from "
                "that of other models. For marks that compare, name --verifiers that are not among the solvers."
            )
        elif not judges.other_judges(panel, self.run, self.settings):
            yield f"{model} judges its own replies, because no other verifier is named."

    def description(self) -> dict[str, Any]:
        return {
            "prompts": self.prompts_label(),
            "protocol": self._protocol,
            "verifiers": list(self.verifiers[:PANEL_SIZE]),
            "spares": list(self.verifiers[PANEL_SIZE:]),
            "embedded": [name for name in self.verifiers if is_embedded(name, self.settings)],
            "rules_only": self.settings.rules_only,
            "flags": self.given_flags(),
        }

    def close(self) -> None:
        has_failed = self.failures and self.session.outcome.status != BAD_INPUT
        if self._undecided or has_failed:  # the table must know how marking was tried, even if no mark was stored
            self.describe_once()
        super().close()

    def withdraw_outdated(self, answer: Answer) -> None:
        if not self.has_mark(answer):
            stored = self.run.sample(answer.question, answer.index).metrics
            self.run.save_metrics(answer.question, answer.index, metrics.without(stored, metrics.is_mark_key))

    def counts(self) -> Counts:
        scripts = self.run.scripts(self.selection.marked_questions)
        marks = [(script.question, script.mark) for script in scripts if script.mark]
        # With `--rules-only` they are what was asked for. Otherwise a judge has yet to decide them.
        accepted = self._undecided if self.settings.rules_only else set()
        missing = tuple(
            one.question.id for one in scripts if not one.mark and (one.question.id, one.sample) not in accepted
        )
        by = Counter(mark.marked_by for _, mark in marks)
        counts = {
            "marked": len(marks),
            "by_rule": len(marks) - by[PANEL] - by[READER],
            "by_panel": by[PANEL],
            "right": sum(mark.correct for _, mark in marks),
            "points": sum(mark.points for _, mark in marks),
            "out_of": sum(question.points for question, _ in marks),
            "missing": len(missing),
            "cost": sum((script.spend.get(VERIFIER, Spend()) for script in scripts), Spend()),
            "by_reader": by[READER],
            "undecided": len(self._undecided),
            "no_key": len(self.selection.questions) - len(self.selection.marked_questions),
            "no_reply": sum(script.reply is None for script in scripts),
        }
        return Counts(self.run.model, self.selection.run_id, counts, missing, len(marks) + len(self._undecided))


def store_length_weights(graders: Sequence[Grader]) -> None:
    """`ARL_w` belongs to the original's file format. With one model there is no mean, so an earlier value stays."""
    tokens = defaultdict(list)
    for grader in graders:
        for question in grader.selection.questions:
            if (reply := grader.run.sample(question, 0).reply) and reply.tokens:
                tokens[grader.selection.run_id, question.id].append((grader.run, question, reply.tokens))
    for group in tokens.values():
        mean = statistics.fmean(count for _, _, count in group)
        for run, question, count in group:
            marked = run.sample(question, 0).metrics
            if "mark_fingerprint" in marked and (len(group) > 1 or "ARL_w" not in marked):
                run.save_metrics(question, 0, marked | {"ARL_w": length_weight(mean, count)})


class Critic(JudgingStage):
    name, advice = "evaluate-process", f"{judges.CRITIC_ADVICE} {_WITHOUT_CRITIC}"
    role, prompt_names = CRITIC, CRITIC_PROMPTS

    def __init__(self, selection: Selection, run: Run, session: Session) -> None:
        super().__init__(selection, run, session)
        self._listed = judges.kept_critics(run, self.settings) or self.settings.critics
        if not self._listed:
            raise InputError(f"No critic is configured. {self.advice}")
        self._critics = judges.other_judges(self._listed, run, self.settings) or self._listed

    def applies_to(self, answer: Answer) -> bool:
        mark = self.run.sample(answer.question, answer.index).mark(answer.question)
        return bool(mark and answer.stored_text.strip() and not answer.reply.refusal)

    async def critique(self, answer: Answer) -> Critique:
        """The critic is asked whether a figure was misread, so it sees the figures if it can."""
        stored, calls = self._stored_or_calls(answer)
        if stored:
            return stored
        calls = [call for call in calls if self.session.submitted.has(call.next_call())] or calls
        with self.noting_failure(answer.question):
            try:
                if calls[1:] and not is_text_only(calls[0].model, self.settings):
                    try:
                        return await calls[0].get(self.session, pictures_optional=True)
                    except CallFailed as failure:
                        if not failure.unusable:
                            raise
                return await calls[-1].get(self.session)
            except CallFailed as failure:
                raise CallFailed(f"{calls[0].model}: {failure}") from None

    def save(self, answer: Answer, critique: Critique) -> None:
        sample = self.run.sample(answer.question, answer.index)
        if critique != sample.critique(answer.question):
            self.describe_once()
            critiqued = metrics.with_critique(sample.metrics, critique, answer.question, answer.stored_text)
            self.run.save_metrics(answer.question, answer.index, critiqued)
        self.done.add(answer.key)

    def _stored_or_calls(self, answer: Answer) -> tuple[Critique | None, list[CachedCall[Critique]]]:
        """A stored critique that will do; or else the call with the figures, the call without them, or both."""
        question, sample = answer.question, self.run.sample(answer.question, answer.index)
        stored = sample.critique(question)
        if stored and not stored.critic:  # the original release's, which is never outdated
            return stored, []
        is_listed = bool(stored and stored.critic in self._critics)
        critic = stored.critic if stored and is_listed else judges.pick_critic(question, self._critics)
        calls = []
        for figures in self._figure_choices(question, sample.fingerprint):
            try:
                call = judges.critique_call(critic, question, answer.reply.text, figures, self.settings)
                calls.append(self.cached(call, answer))
            except InputError:  # the figures are not at hand, though the stored critique may have seen them
                if self.settings.with_figures:
                    raise
                if is_listed:
                    return stored, []
        return next((call.value for call in calls if call.value), None), calls

    def _figure_choices(self, question: Question, asked: fingerprints.Fingerprint) -> tuple[bool, ...]:
        if self.settings.with_figures:
            return (True,)
        solver_saw_none = asked.get("pictures") == fingerprints.of_pictures(())
        return (False,) if self.settings.no_critic_figures or solver_saw_none or not question.images else (True, False)

    def models(self) -> tuple[str, ...]:
        return self._critics

    def needed_models(self) -> tuple[str, ...]:
        return self._critics if self.selection.marked_questions else ()

    def expected_calls(self, question: Question, reply_tokens: float) -> Iterator[Expected]:
        critic = judges.pick_critic(question, self._critics)
        for figures in self._figure_choices(question, {}):
            with contextlib.suppress(InputError):
                yield Expected(judges.critique_call(critic, question, "", figures, self.settings).call, reply_tokens)
                return

    def description(self) -> dict[str, Any]:
        return {
            "prompts": self.prompts_label(),
            "with_figures": self.settings.with_figures or not self.settings.no_critic_figures,
            "critics": list(self._listed),
            "embedded": [name for name in self._listed if is_embedded(name, self.settings)],
            "flags": self.given_flags("with_figures", "no_critic_figures"),
        }

    def withdraw_outdated(self, answer: Answer) -> None:
        if self.applies_to(answer) and not self._stored_or_calls(answer)[0]:
            stored = self.run.sample(answer.question, answer.index).metrics
            self.run.save_metrics(answer.question, answer.index, metrics.without(stored, metrics.is_critique_key))

    def counts(self) -> Counts:
        scripts = self.run.scripts(self.selection.marked_questions)
        errors = [script.critique.errors for script in scripts if script.critique]
        missing = tuple(script.question.id for script in scripts if _lacks_critique(script))
        counts = {
            "critiqued": len(errors),
            "flawless": errors.count(0),
            "errors": sum(errors),
            "missing": len(missing),
            "cost": sum((script.spend.get(CRITIC, Spend()) for script in scripts), Spend()),
            "no_mark": sum(script.mark is None for script in scripts),
        }
        return Counts(self.run.model, self.selection.run_id, counts, missing, len(scripts) - len(missing))


def _lacks_critique(script: Script) -> bool:
    return not (script.mark and script.reply and (script.critique or script.reply.blank))
