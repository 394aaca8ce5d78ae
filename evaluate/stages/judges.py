"""Who judges a reply, and the asking of one judge: stored replies first, then calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..engine.jobs import DEFAULT_MAX_TOKENS, Call, Failure
from ..llm.records import Prompt, Reply
from ..llm.routes import SHORT_NAMES
from ..settings import ModelSpec, Settings
from ..store.run import Run
from ..store.sample import PaidCall

Verdict = TypeVar("Verdict")
_TRIES = 2  # of a judge whose reply cannot be read


def is_solver(judge: str, run: Run, settings: Settings) -> bool:
    solver_names = (run.model, run.manifest.stages.get("solve", {}).get("model") or run.model)
    return _plain_name(judge, settings) in {_plain_name(name, settings) for name in solver_names}


def judge_call(judge: str, prompt: Prompt, allowed_replies: tuple[str, ...], settings: Settings) -> Call:
    max_tokens = settings.models.get(judge, ModelSpec()).params.get("max_tokens", DEFAULT_MAX_TOKENS)
    return Call(judge, prompt, max_tokens, allowed_replies=allowed_replies)


def judge_identity(judge: str, settings: Settings) -> tuple[object, ...]:
    """What fingerprints know of a judge: not where it is served."""
    spec = settings.models.get(judge, ModelSpec())
    return spec.model or judge, spec.params


def _plain_name(name: str, settings: Settings) -> str:
    served = settings.models.get(name, ModelSpec()).model or name
    return SHORT_NAMES.get(served, served).rpartition("/")[2].lower()


@dataclass
class Asking(Generic[Verdict]):
    """One judge's verdict on one reply."""

    role: str
    call: Call
    fingerprint: str
    read: Callable[[str], Verdict | None]
    keep: Callable[[PaidCall], None]
    verdict: Verdict | None = None
    failure: str | None = None
    _stored: int = 0
    _tries: int = 0

    @property
    def is_open(self) -> bool:
        return self.verdict is None and self.failure is None

    def recall(self, calls: Sequence[PaidCall]) -> None:
        for call in calls:
            if (call.model, call.fingerprint) == (self.call.model, self.fingerprint):
                self._stored = max(self._stored, call.attempt + 1)
                self.verdict = self.verdict or self._verdict(call.reply)

    def receive(self, outcome: Reply | Failure) -> None:
        paid = outcome.paid if isinstance(outcome, Failure) else outcome
        self._tries += 1
        if isinstance(outcome, Failure):
            self.failure = outcome.reason
        else:
            self.verdict = self._verdict(outcome)
            if self.verdict is None and (outcome.refusal or self._tries >= _TRIES):
                self.failure = outcome.refusal or "its reply did not end in the boxes that were asked for"
        if paid:
            self._stored += 1
            self.keep(PaidCall(self.role, self.call.model, self.fingerprint, paid, self._stored - 1))

    def _verdict(self, reply: Reply) -> Verdict | None:
        """The last box of a reply that was cut off is not its verdict."""
        return None if reply.refusal or reply.truncated else self.read(reply.text)
