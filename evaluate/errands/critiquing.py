"""The errand of having one reply's reasoning reviewed by one critic."""

import itertools
from collections.abc import Sequence

from ..engine.jobs import Errand, Job, Wasted
from ..grading.votes import read_critique
from ..prompts import load_prompts
from ..prompts.judging import CRITIC_PROMPTS, critic_prompt, without_echo
from ..records import CRITIC, Critique, Failure, Question, Reply
from ..settings import Settings
from ..store import fingerprints, metrics
from ..store.run import Run
from .judges import Asking, judge_call, judge_identity, other_judges, solver_names

ADVICE = "To use other critics, name them with --critics A B, or set `critics` in the configuration."
_ALLOWED_REPLIES = tuple(
    " ".join(f"\\boxed{{{number}}}" for number in (errors, *kinds))
    for errors in range(4)
    for kinds in itertools.product((0, 1), repeat=3)
    if min(errors, 1) <= sum(kinds) <= errors
)


def pick_critic(question: Question, critics: Sequence[str]) -> str:
    """Each critic draws a lot for the question, so a change of the list moves as few questions as it can."""
    return max(critics, key=lambda critic: fingerprints.digest(critic, question.text, question.solution))


class Critiquing(Errand):
    def __init__(self, run: Run, question: Question, index: int, reply: Reply, settings: Settings) -> None:
        self.run, self.question, self.index, self._reply, self._settings = run, question, index, reply, settings
        sample = run.sample(question, index)
        stored = sample.critique(question)
        # The original release's critique names no critic, and is never stale.
        self.is_done = bool(stored and not stored.critic)
        critics = other_judges(settings.critics, solver_names(run), settings) or settings.critics
        self._asking = self._ask(
            stored.critic if stored and stored.critic in critics else pick_critic(question, critics)
        )

    @property
    def failure(self) -> str | None:
        return self._asking.failure and f"{self._asking.judge}: {self._asking.failure}"

    def needs(self) -> Sequence[Job]:
        return [self._asking.call] if self._asking.is_open and not (self.is_done or self._settings.rules_only) else []

    def finish(self) -> Sequence[Errand]:
        if not self.is_done and self._asking.verdict:
            self.is_done = True
            stored = self.run.sample(self.question, self.index).metrics
            critiqued = metrics.with_critique(stored, self._asking.verdict, self.question, self._reply.text)
            self.run.save_metrics(self.question, self.index, critiqued)
        return ()

    def receive(self, job: Job, outcome: Reply | Failure | Wasted) -> None:
        self._asking.receive(outcome)

    def withdraw_old_critique(self) -> None:
        stored = self.run.sample(self.question, self.index).metrics
        self.run.save_metrics(self.question, self.index, metrics.without(stored, metrics.is_critique_key))

    def _ask(self, critic: str) -> Asking[Critique]:
        settings, question, reply = self._settings, self.question, self._reply.text
        prompts = load_prompts(settings.prompt_lang, settings.prompts_path)
        prompt = critic_prompt(prompts, question, reply, settings.with_figures)
        shown = (question.text, question.solution, reply, fingerprints.of_pictures(prompt.picture_paths))
        return Asking(
            CRITIC,
            judge_call(critic, prompt, _ALLOWED_REPLIES, settings),
            fingerprints.digest(prompts.identity(*CRITIC_PROMPTS), judge_identity(critic, settings), *shown),
            lambda text: read_critique(critic, without_echo(text, reply), reply, (*question.answer, question.solution)),
        ).kept_in(self.run, question, self.index)
