"""The errand of marking one reply: by rule where a rule can prove it, else with a reader or by the panel."""

from collections.abc import Sequence
from typing import Any

from ..benchmarks import Check
from ..engine.jobs import Call, Errand, Job
from ..errors import InputError
from ..grading.choices import reader_mark, unread_mark
from ..records import VERIFIER, Failure, Mark, Question, Referral, Reply, Vote
from ..store import fingerprints, metrics, original
from .judges import Asking
from .panel import ADVICE, SEATS, Panel, ask_verifier
from .reading import Readers, ask_reader
from .scheme import Scheme


class Marking(Errand):
    def __init__(self, scheme: Scheme, question: Question, index: int, reply: Reply) -> None:
        self.scheme, self.question, self.index, self.reply = scheme, question, index, reply
        self.run, self._settings = scheme.run, scheme.sitting.settings
        self.is_done = False
        self.is_undecided = False  # `--rules-only` left it without a mark, which is no failure
        self.failure: str | None = None
        self._verdict: Mark | Referral | Check | None = None
        self._judges: Panel | Readers | None = None
        figures = fingerprints.of_pictures(question.images) if self._settings.with_figures else ""
        own = (question.text, question.subject, question.solution, question.extra, reply.reasoning, figures)
        self._basis = fingerprints.digest(scheme.basis, *own)

    def needs(self) -> Sequence[Job]:
        if self._verdict is None:
            if self._stored_mark_stands():
                self.is_done = True
                return []
            self._verdict = self._first_verdict()
        if self.failure:
            return []
        if isinstance(self._verdict, Check):
            return [self._verdict.task]
        if isinstance(self._verdict, Mark):
            return []
        self._judges = self._judges or self._seat_judges(self._verdict)
        return [] if self._settings.rules_only else self._judges.calls()

    def finish(self) -> Sequence[Errand]:
        if mark := self._mark():
            self._save(mark)
        elif self._judges and self._settings.rules_only:
            self.is_undecided = True
        elif self._judges:
            self.failure = self._judges.failure
        return ()

    def receive(self, job: Job, outcome: Any) -> None:
        if isinstance(job, Call):
            assert self._judges
            self._judges.receive(job, outcome)
        elif not isinstance(outcome, Failure):
            self._verdict = outcome
        elif isinstance(self._verdict, Check) and (fallback := self._verdict.after(outcome)):
            self._verdict = fallback
        else:
            self.failure = outcome.reason

    def withdraw_old_mark(self) -> None:
        """A mark from another panel must not pass for the one that was asked for. Its votes stay stored."""
        stored = self.run.sample(self.question, self.index).metrics
        self.run.save_metrics(self.question, self.index, metrics.without(stored, metrics.is_mark_key))

    def _stored_mark_stands(self) -> bool:
        sample = self.run.sample(self.question, self.index)
        if not (mark := sample.mark(self.question)) or mark.unread:
            return False
        if voters := metrics.original_votes(sample.metrics):
            return not self.scheme.verifiers_named or set(voters) == set(self.scheme.verifiers[:SEATS])
        return sample.metrics.get("mark_basis") == self._basis

    def _first_verdict(self) -> Mark | Referral | Check:
        if self.reply.refusal:
            return Mark(0.0, False, "", f"Refused: {self.reply.refusal}")
        return self.scheme.benchmark.mark(self.question, self.reply, self.scheme.sitting)

    def _mark(self) -> Mark | None:
        if isinstance(self._verdict, Mark):
            return self._verdict
        if not isinstance(self._judges, Readers):
            return self._judges.mark if self._judges else None
        assert isinstance(self._verdict, Referral)
        if reading := self._judges.reading:
            return reader_mark(self.question, self._verdict, reading, self._settings.marking)
        if self._settings.rules_only or self._judges.chosen:
            return None
        return unread_mark(self._verdict, "no verifier could be used to read it")

    def _seat_judges(self, referral: Referral) -> Panel | Readers:
        if not referral.to_reader:
            return self._seat_panel(referral)
        askings = (ask_reader(name, self.question, self.reply.text, self._settings) for name in self.scheme.readers)
        return Readers([one.kept_in(self.run, self.question, self.index) for one in askings], self.scheme.is_usable)

    def _seat_panel(self, referral: Referral) -> Panel:
        stored = self.run.sample(self.question, self.index).calls(VERIFIER)
        originals = [call for call in stored if call.fingerprint == original.call_fingerprint(self.reply.text)]
        votes = (
            metrics.original_vote(call.model, call.reply.text, self.question, self.reply.text) for call in originals
        )
        given = {vote.verifier: vote for vote in votes if vote}
        verifiers = self.scheme.verifiers
        if originals and not self.scheme.verifiers_named:
            failed = [call.model for call in originals if call.model in verifiers]
            verifiers = tuple(dict.fromkeys([*given, *failed, *verifiers]))
        if not verifiers and not self._settings.rules_only:
            raise InputError(f"Question {self.question.id} needs a verifier, and none is configured. {ADVICE}")

        def ask(verifier: str) -> Asking[Vote]:
            asking = ask_verifier(verifier, self.question, self.reply.text, referral, self._settings)
            return asking.kept_in(self.run, self.question, self.index)

        return Panel(referral, verifiers, ask, given)

    def _save(self, mark: Mark) -> None:
        stored = self.run.sample(self.question, self.index).metrics
        marked = metrics.with_mark(stored, mark, self.question, self.reply.text, self.scheme.protocol, self._basis)
        self.is_done = True
        self.run.save_metrics(self.question, self.index, marked)
