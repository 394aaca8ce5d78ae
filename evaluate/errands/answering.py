"""The errand of getting one sample of one question answered."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..engine.jobs import Call, Errand, Job, Wasted
from ..records import SOLVER, Failure, Question, Reply
from ..store.fingerprints import Fingerprint, changed_parts
from ..store.run import Run
from ..store.sample import PaidCall, unused


@dataclass
class Answering(Errand):
    run: Run
    question: Question
    index: int
    repeats: int
    call: Call
    fingerprint: Fingerprint
    failure: str | None = None

    @property
    def changes(self) -> list[str]:
        """What differs between the request that the stored reply answered and this one."""
        sample = self.run.sample(self.question, self.index)
        return changed_parts(sample.fingerprint, self.fingerprint) if sample.reply and not sample.is_void else []

    @property
    def is_done(self) -> bool:
        sample = self.run.sample(self.question, self.index)
        return bool(sample.reply) and not sample.is_void and not self.changes

    def needs(self) -> Sequence[Job]:
        return [] if self.failure or self.is_done or self._kept_reply() else [self.call]

    def finish(self) -> Sequence[Errand]:
        if not self.is_done and (reply := self._kept_reply()):
            self._save(reply)
        return ()

    def _kept_reply(self) -> Reply | None:
        """One that was set aside when the request changed, and fits again."""
        calls = self.run.sample(self.question, self.index).calls(SOLVER)
        return next(
            (one.reply for one in calls if one.fingerprint == self.fingerprint and not one.reply.is_empty), None
        )

    def receive(self, job: Job, outcome: Reply | Failure | Wasted) -> None:
        if isinstance(outcome, Reply):
            self._save(outcome)
        elif isinstance(outcome, Failure):
            self.failure = outcome.reason
        else:
            attempt = len(list(self.run.sample(self.question, self.index).calls(SOLVER)))
            call = PaidCall(SOLVER, self.call.model, unused(self.fingerprint), outcome.reply, attempt)
            self.run.save_call(self.question, self.index, call)

    def _save(self, reply: Reply) -> None:
        self.run.save_reply(self.question, self.index, reply, self.call.model, self.fingerprint, self.repeats)
