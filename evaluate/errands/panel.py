"""A panel of verifiers at work on one referred reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..engine.jobs import Call, Wasted
from ..grading.votes import award, panel_mark, read_vote
from ..prompts import load_prompts
from ..prompts.judging import VERIFIER_PROMPTS, verifier_prompt, without_echo
from ..records import VERIFIER, Failure, Mark, Question, Referral, Reply, Vote
from ..settings import Settings
from ..store import fingerprints
from .judges import Asking, judge_call, judge_identity

SEATS = 3
ADVICE = "To use other judges, name them with --verifiers A B C, or set `verifiers` in the configuration."


def ask_verifier(verifier: str, question: Question, reply: str, referral: Referral, settings: Settings) -> Asking[Vote]:
    prompts, parts = load_prompts(settings.prompt_lang, settings.prompts_path), len(referral.parts)
    prompt = verifier_prompt(prompts, question, referral.parts, reply, settings.with_figures)
    call = judge_call(verifier, prompt, tuple(f"\\boxed{{{right}}}" for right in range(parts + 1)), settings)
    shown = (question.text, referral.parts, question.solution, reply, fingerprints.of_pictures(prompt.picture_paths))
    fingerprint = fingerprints.digest(prompts.identity(*VERIFIER_PROMPTS), judge_identity(verifier, settings), *shown)

    def read(text: str) -> Vote | None:
        right = read_vote(without_echo(text, reply), parts, reply, (*referral.parts, question.solution))
        return None if right is None else Vote(verifier, right, parts, award(question.points, right, parts), text)

    return Asking(VERIFIER, call, fingerprint, read)


@dataclass
class Panel:
    """The first three of `verifiers` vote, and each later one takes the seat of one that fails."""

    referral: Referral
    verifiers: Sequence[str]
    ask: Callable[[str], Asking[Vote]]
    given: Mapping[str, Vote] = field(default_factory=dict)  # the original release's votes
    _askings: dict[str, Asking[Vote]] = field(default_factory=dict)

    def calls(self) -> list[Call]:
        askings = (self._askings[name] for name in self._seated() if name not in self.given)
        return [asking.call for asking in askings if asking.is_open]

    def receive(self, call: Call, outcome: Reply | Failure | Wasted) -> None:
        self._askings[call.model].receive(outcome)

    @property
    def mark(self) -> Mark | None:
        votes = [vote for vote in map(self._vote, self._seated()) if vote]
        return panel_mark(self.referral, votes) if 0 < len(votes) == min(SEATS, len(self.verifiers)) else None

    @property
    def failure(self) -> str:
        return "; ".join(f"{name}: {asking.failure}" for name, asking in self._askings.items() if asking.failure)

    def _seated(self) -> list[str]:
        """A verifier that failed in an earlier command is asked again only if no spare's vote is stored."""
        settled = self._first(lambda asking: asking.failure or asking.has_failed_before)
        if len(settled) == min(SEATS, len(self.verifiers)) and all(map(self._vote, settled)):
            return settled
        return self._first(lambda asking: asking.failure)

    def _first(self, is_out: Callable[[Asking[Vote]], object]) -> list[str]:
        seated: list[str] = []
        for name in self.verifiers:
            if len(seated) == SEATS:
                break
            if name not in self.given and name not in self._askings:
                self._askings[name] = self.ask(name)
            if name in self.given or not is_out(self._askings[name]):
                seated.append(name)
        return seated

    def _vote(self, name: str) -> Vote | None:
        return self.given.get(name) or self._askings[name].verdict
