"""Who judges a reply, and the asking of one judge: stored replies first, then calls."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from ..engine.jobs import Call, Wasted
from ..errors import InputError
from ..llm.routes import SHORT_NAMES, find_route
from ..records import DEFAULT_MAX_TOKENS, Failure, Prompt, Question, Reply
from ..redaction import without_secrets
from ..settings import Settings
from ..store.fingerprints import digest
from ..store.run import Run
from ..store.sample import PaidCall, unused

Verdict = TypeVar("Verdict")
_TRIES = 2  # of a judge whose reply cannot be read
_UNREADABLE = "its reply was not in the form that was asked for"


def solver_names(run: Run) -> tuple[str, str]:
    """The run's label, and the model that was called under it."""
    return run.model, run.solver


def other_judges(judges: Sequence[str], solver: Sequence[str], settings: Settings) -> tuple[str, ...]:
    """The judges that are not the solver, under any of its names."""
    own = {_plain_name(name, settings) for name in solver}
    return tuple(judge for judge in judges if _plain_name(judge, settings) not in own)


def is_usable(judge: str, settings: Settings) -> bool:
    """Whether the model is known, and has its key."""
    try:
        find_route(judge, settings)
    except InputError:
        return False
    return True


def unreadable_notes(failures: Mapping[str, str]) -> list[str]:
    """The engine reports failed calls, but these calls went through."""
    counts = Counter(reason for reason in failures.values() if _UNREADABLE in reason)
    cure = "Such replies are kept under `calls`. Run again, or name another judge."
    return [f"{count} x {reason}. {cure}" for reason, count in counts.items()]


def judge_call(judge: str, prompt: Prompt, allowed_replies: tuple[str, ...], settings: Settings) -> Call:
    max_tokens = settings.spec(judge).max_tokens or DEFAULT_MAX_TOKENS
    return Call(judge, prompt, max_tokens, allowed_replies=allowed_replies)


def judge_identity(judge: str, settings: Settings) -> tuple[object, ...]:
    """What fingerprints know of a judge: not where it is served."""
    spec = settings.spec(judge)
    return spec.model or judge, without_secrets(spec.params)


def _plain_name(name: str, settings: Settings) -> str:
    served = settings.spec(name).model or name
    return SHORT_NAMES.get(served, served).rpartition("/")[2].lower()


@dataclass
class Asking(Generic[Verdict]):
    """One judge's verdict on one reply."""

    role: str
    request: Call
    fingerprint: str
    read: Callable[[str], Verdict | None]
    keep: Callable[[PaidCall], None] | None = None
    place: str = ""  # tells apart askings that send the same request
    verdict: Verdict | None = None
    failure: str | None = None
    _stored: int = 0
    _said: int = 0  # the stored replies that were not broken off
    _tries: int = 0

    @property
    def judge(self) -> str:
        return self.request.model

    @property
    def call(self) -> Call:
        """The next attempt. One that was broken off goes on under the same key."""
        return replace(self.request, key=digest(self.place, self.role, self.judge, self.fingerprint, self._said))

    @property
    def is_open(self) -> bool:
        return self.verdict is None and self.failure is None

    @property
    def has_failed_before(self) -> bool:
        return self.verdict is None and self._stored > 0

    def kept_in(self, run: Run, question: Question, index: int) -> "Asking[Verdict]":
        """Takes up what was paid for this sample before, and saves the rest with it."""
        self.place = digest(run.model, run.files.predictions.stem, question.id, index)
        self.keep = functools.partial(run.save_call, question, index)
        self.recall(run.sample(question, index).calls(self.role))
        return self

    def recall(self, calls: Iterable[PaidCall]) -> None:
        for call in calls:
            if call.model == self.judge and call.fingerprint in (self.fingerprint, unused(self.fingerprint)):
                self._stored = max(self._stored, call.attempt + 1)
                if call.fingerprint == self.fingerprint:
                    self._said += 1
                    self.verdict = self.verdict or self._verdict(call.reply)

    def receive(self, outcome: Reply | Failure | Wasted) -> None:
        if isinstance(outcome, Failure):
            self.failure = outcome.reason
        elif isinstance(outcome, Wasted):
            self._keep(unused(self.fingerprint), outcome.reply)
        else:
            self._tries += 1
            self._said += 1
            self.verdict = self._verdict(outcome)
            if self.verdict is None and (outcome.refusal or self._tries >= _TRIES):
                self.failure = outcome.refusal or _UNREADABLE
            self._keep(self.fingerprint, outcome)

    def _keep(self, fingerprint: str, reply: Reply) -> None:
        assert self.keep
        self._stored += 1
        self.keep(PaidCall(self.role, self.judge, fingerprint, reply, self._stored - 1))

    def _verdict(self, reply: Reply) -> Verdict | None:
        """The last box of a reply that was cut off is not its verdict."""
        return None if reply.refusal or reply.truncated else self.read(reply.text)
