"""Stages 2 and 3: mark the answers, and have a critic count the errors in the reasoning."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..engine.jobs import Errand
from ..engine.outcome import Outcome
from ..engine.plan import Expected
from ..errands import critiquing, panel
from ..errands.critiquing import Critiquing, pick_critic
from ..errands.judges import judge_call, other_judges, solver_names, unreadable_notes
from ..errands.marking import Marking
from ..errands.scheme import Scheme
from ..errors import BAD_INPUT, InputError
from ..grading.votes import length_weight
from ..llm.routes import is_embedded
from ..prompts import load_prompts
from ..prompts.judging import CRITIC_PROMPTS, VERIFIER_PROMPTS, critic_prompt, verifier_prompt
from ..records import CRITIC, PANEL, READER, UNREAD, VERIFIER, Question, Script, Spend
from ..settings import Settings
from ..store.run import Run
from ..terminal import warn
from .kept_judges import kept_critics, kept_verifiers
from .selection import Selection
from .stage import Stage, Tally


class MarkStage(Stage):
    name, advice = "evaluate", panel.ADVICE

    def __init__(self, selection: Selection, run: Run, settings: Settings) -> None:
        super().__init__(selection, run, settings)
        if kept := kept_verifiers(run, self.settings):
            self.use_judges("verifiers", kept)
        self._is_kept = bool(kept)
        self._scheme = Scheme(selection.benchmark, self.selection.sitting, run, "verifiers" in settings.from_flags)
        self._errands: list[Marking] = []
        verifiers = self._scheme.verifiers
        self.description = {
            "prompts": load_prompts(self.settings.prompt_lang, self.settings.prompts_path).label(*VERIFIER_PROMPTS),
            "protocol": self._scheme.protocol,
            "verifiers": list(verifiers[: panel.SEATS]),
            "spares": list(verifiers[panel.SEATS :]),
            "embedded": [name for name in verifiers if is_embedded(name, self.settings)],
            "rules_only": self.settings.rules_only,
        }

    def errand(self, question: Question, index: int) -> Errand | None:
        sample = self.run.sample(question, index)
        if not (self.selection.benchmark.has_key(question) and sample.answers(question) and (reply := sample.reply)):
            return None
        self._errands.append(Marking(self._scheme, question, index, reply))
        return self._errands[-1]

    def models(self) -> tuple[str, ...]:
        return () if self.settings.rules_only else self._scheme.verifiers

    def needed_models(self) -> tuple[str, ...]:
        if self.settings.rules_only or not any(map(self._needs_panel, self.selection.marked_questions)):
            return ()
        if not self.models():
            raise InputError(f"No judge is configured. {self.advice}")
        return self.models()[: panel.SEATS]

    def expected(self, question: Question, index: int, reply_tokens: float) -> Iterator[Expected]:
        if self._needs_panel(question):
            prompts = load_prompts(self.settings.prompt_lang, self.settings.prompts_path)
            prompt = verifier_prompt(prompts, question, question.answer, "", self.settings.with_figures)
            for verifier in self.models()[: panel.SEATS]:
                yield Expected(judge_call(verifier, prompt, (), self.settings), more_input_tokens=reply_tokens)

    def warnings(self) -> Iterator[str]:
        """Also against the configured panel, since the other models may be marked by another command."""
        if not self.models() or (all(errand.is_done for errand in self._errands) and not self.needed_models()):
            return
        model, seated = self.run.model, self.models()[: panel.SEATS]
        if self._is_kept:
            yield (f"{model} keeps the verifiers that marked it: {', '.join(seated)}. --verifiers names others.")
        elif seated != self.settings.verifiers[: panel.SEATS]:
            yield (
                f"{model} may not judge itself, so its panel ({', '.join(seated)}) differs from "
                "that of other models. For marks that compare, name --verifiers that are not among the solvers."
            )
        elif not other_judges(seated, solver_names(self.run), self.settings):
            yield (f"{model} judges its own replies, because no other verifier is named.")

    def close(self, outcome: Outcome) -> None:
        for note in unreadable_notes(self.note_failures(self._errands)):
            warn(note)
        if any(errand.is_undecided for errand in self._errands):  # the table must know, even if no mark was stored
            self.run.describe_now(self.name, self.description)
        for errand in self._errands:
            if not errand.is_done and outcome.status != BAD_INPUT:  # a mistyped judge costs no mark
                errand.withdraw_old_mark()

    def tally(self) -> Tally:
        scripts = self.run.scripts(self.selection.marked_questions)
        marks = [(script.question, script.mark) for script in scripts if script.mark]
        undecided = {(errand.question.id, errand.index) for errand in self._errands if errand.is_undecided}
        missing = tuple(
            one.question.id for one in scripts if not one.mark and (one.question.id, one.sample) not in undecided
        )
        by = Counter(mark.marked_by for _, mark in marks)
        counts = {
            "marked": len(marks),
            "by_rule": len(marks) - by[PANEL] - by[READER] - by[UNREAD],
            "by_panel": by[PANEL],
            "right": sum(mark.correct for _, mark in marks),
            "points": sum(mark.points for _, mark in marks),
            "out_of": sum(question.points for question, _ in marks),
            "missing": len(missing),
            "cost": sum((script.spend.get(VERIFIER, Spend()) for script in scripts), Spend()),
            "by_reader": by[READER],
            "unread": by[UNREAD],
            "undecided": len(undecided),
            "no_key": len(self.selection.questions) - len(self.selection.marked_questions),
            "no_reply": sum(script.reply is None for script in scripts),
        }
        return Tally(self.run.model, self.selection.run_id, counts, missing, len(marks) + len(undecided))

    def _needs_panel(self, question: Question) -> bool:
        return self.selection.benchmark.has_key(question) and self.selection.benchmark.needs_panel(question)


def store_length_weights(stages: Sequence[MarkStage]) -> None:
    """`ARL_w` is for old readers. With one model there is no mean to speak of, so an earlier value stays."""
    tokens = defaultdict(list)
    for stage in stages:
        for question in stage.selection.questions:
            if (reply := stage.run.sample(question, 0).reply) and reply.tokens:
                tokens[stage.selection.run_id, question.id].append((stage.run, question, reply.tokens))
    for group in tokens.values():
        mean = statistics.fmean(count for _, _, count in group)
        for run, question, count in group:
            marked = run.sample(question, 0).metrics
            if "mark_fingerprint" in marked and (len(group) > 1 or "ARL_w" not in marked):
                run.save_metrics(question, 0, marked | {"ARL_w": length_weight(mean, count)})


class CritiqueStage(Stage):
    name, advice = "evaluate-process", f"{critiquing.ADVICE} --no-process leaves that stage out of `run`."

    def __init__(self, selection: Selection, run: Run, settings: Settings) -> None:
        super().__init__(selection, run, settings)
        if kept := kept_critics(run, self.settings):
            self.use_judges("critics", kept)
        if not self.settings.critics:
            raise InputError(f"No critic is configured. {self.advice}")
        self._errands: list[Critiquing] = []
        self.description = {
            "prompts": load_prompts(self.settings.prompt_lang, self.settings.prompts_path).label(*CRITIC_PROMPTS),
            "with_figures": self.settings.with_figures,
            "critics": list(self.settings.critics),
            "embedded": [name for name in self.settings.critics if is_embedded(name, self.settings)],
        }

    def errand(self, question: Question, index: int) -> Errand | None:
        sample = self.run.sample(question, index)
        if not (sample.answers(question) and sample.mark(question) and (reply := sample.reply)) or reply.blank:
            return None
        self._errands.append(Critiquing(self.run, question, index, reply, self.settings))
        return self._errands[-1]

    def models(self) -> tuple[str, ...]:
        return other_judges(self.settings.critics, solver_names(self.run), self.settings) or self.settings.critics

    def needed_models(self) -> tuple[str, ...]:
        return self.models() if self.selection.marked_questions else ()

    def expected(self, question: Question, index: int, reply_tokens: float) -> Iterator[Expected]:
        if self.selection.benchmark.has_key(question):
            prompts = load_prompts(self.settings.prompt_lang, self.settings.prompts_path)
            prompt = critic_prompt(prompts, question, "", self.settings.with_figures)
            call = judge_call(pick_critic(question, self.models()), prompt, (), self.settings)
            yield Expected(call, more_input_tokens=reply_tokens)

    def close(self, outcome: Outcome) -> None:
        for note in unreadable_notes(self.note_failures(self._errands)):
            warn(note)
        for errand in self._errands:
            if not errand.is_done and outcome.status != BAD_INPUT:
                errand.withdraw_old_critique()

    def tally(self) -> Tally:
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
        return Tally(self.run.model, self.selection.run_id, counts, missing, len(scripts) - len(missing))


def _lacks_critique(script: Script) -> bool:
    return not (script.mark and script.reply and (script.critique or script.reply.blank))
