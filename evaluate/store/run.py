"""One model's run: its entries matched to a paper, and each change saved as it is made."""

import glob
import itertools
from collections.abc import Callable, Collection, Iterable
from typing import Any

from ..files.storage import remove_drafts, write_atomically
from ..grading.steps import steps_from_mark
from ..records import AuditDraw, AuditMark, Correction, Mark, Paper, Question, Reply, Script, StepMarks
from ..redaction import redact
from . import conversion, corrections
from .fingerprints import Fingerprint
from .journal import Journal
from .manifest import Manifest, write_manifest
from .matching import ids_can_shift, match
from .paths import RunFiles
from .predictions import COUNTED, read_contents, write_predictions
from .sample import Fields, PaidCall, Sample, call_fields, reply_fields, take_over
from .steps import Drafts, read_steps

STEPS_STAGE = "steps"


class Run:
    """A writable run needs the lock on its predictions file. Changes to any other stay in memory."""

    def __init__(
        self, files: RunFiles, manifest: Manifest, paper: Paper, filters: conversion.Filters, writable: bool
    ) -> None:
        self.files, self.manifest, self.paper = files, manifest, paper
        self.solver: str = manifest.stages.get("solve", {}).get("model") or manifest.model  # called under its label
        self.drafts: Drafts | None = None  # without them, the run's step marks are not read
        self._writable = writable
        self._journal = Journal(files.journal)
        self._contents = read_contents(files)
        self._journaling = False
        self._is_described_anew = self._is_converted = False
        self._needs_backup = bool(self._contents.unplaced)
        entries = list(self._contents.entries.values())
        if self._contents.unplaced:
            entries += conversion.place(self._contents.unplaced, paper, filters, files.predictions)
        self._matched = match(entries, paper.questions, ids_can_shift(manifest.source))
        for question in paper.questions:
            entry = self._matched.get(question.id, {})
            if "prediction" in entry and "fingerprint" not in entry:  # someone has given the original's entries ids
                self._matched[question.id], self._needs_backup = conversion.adopt(entry, question), True
        self._ids_moved = any(entry["id"] != name for name, entry in self._matched.items())
        self._unsaved = self._contents.replayed
        self._bind()

    @property
    def model(self) -> str:
        return self.manifest.model

    @property
    def entries(self) -> dict[str, Fields]:
        return self._contents.entries

    def samples(self, question: Question) -> list[Sample]:
        return self._contents.samples(question.id)[: self.entries.get(question.id, {}).get(COUNTED)]

    def sample(self, question: Question, index: int) -> Sample:
        samples = self._contents.samples(question.id)
        return samples[index] if index < len(samples) else Sample({})

    def reply(self, question: Question, index: int) -> Reply | None:
        """If there is one, and it was given to the question as it is now."""
        sample = self.sample(question, index)
        return sample.reply if sample.answers(question) else None

    def scripts(self, questions: Iterable[Question]) -> list[Script]:
        return [
            self._script(question, index, sample, samples[0].metrics.get("excluded"))
            for question in questions
            for samples in [self.samples(question)]
            for index, sample in enumerate(samples)
        ]

    def step_marks(self, question: Question, sample: Sample, mark: Mark | None) -> StepMarks | None:
        """Those that follow from the mark are never stored, so they cannot go out of date."""
        if not (mark and self.drafts):
            return None
        return steps_from_mark(question, mark) or read_steps(
            sample.metrics, question, sample.fields["prediction"] or "", self.drafts, self.files.predictions
        )

    def take_over(self, other: "Run", questions: Iterable[Question]) -> bool:
        """Returns whether anything was gained."""
        gained = False
        for question in questions:
            if question.id in other.entries:
                for index, sample in enumerate(other.samples(question)):
                    gained |= take_over(self._contents.sample(question.id, index), sample)
        self._unsaved |= gained
        return gained

    def convert(self, facts: conversion.SolverFacts, is_solver: Callable[[str], bool]) -> None:
        """Reread what earlier releases stored. The file changes only with the next write."""
        conversion.number_prompts(self.manifest)
        for sample in self._contents.every_sample():
            self._is_converted |= conversion.set_aside_unknown_reply(sample, facts)
            self._is_converted |= conversion.drop_unknown_marks(sample, is_solver)

    def raise_token_limit(self, question: Question, former_settings: str, settings: str) -> None:
        """A reply that ended by itself under a benchmark's former, lower default answers today's request too."""
        for sample in self.samples(question):
            if sample.fingerprint.get("settings") == former_settings and sample.fields.get("finish_reason") != "length":
                sample.fields["fingerprint"] = {**sample.fingerprint, "settings": settings}
                self._is_converted = True

    def set_aside(self, places: Iterable[tuple[Question, int]], *, for_good: bool) -> None:
        """Make these samples missing, and keep their replies. Unless `for_good`, the same request finds them again."""
        samples = [self.sample(question, index) for question, index in places]
        for sample in samples:
            if for_good:
                sample.replace_for_good()
            else:
                sample.set_aside(sample.fingerprint)
        if samples and self._writable:
            self._unsaved, self._journaling = True, False  # if this fails, no new reply may join the old on disk
            self._save()

    def follow_replacements(self, wider: "Run") -> bool:
        """Set aside the replies that `--fresh` has replaced in a run that contains this one. Returns whether any."""
        pairs = (
            pair
            for name in self.entries
            for pair in zip(self._contents.samples(name), wider._contents.samples(name), strict=False)
        )
        replaced = [own for own, other in pairs if own.has_reply and other.has_replaced(own)]
        for sample in replaced:
            sample.replace_for_good()
        self._unsaved |= bool(replaced)
        return bool(replaced)

    def describe(self, stage: str, description: Fields) -> None:
        """The manifest is written with the next result, or on closing."""
        kept = {name: value for name, value in self.manifest.stages.get(stage, {}).items() if name == "failures"}
        self.manifest.stages[stage] = description | kept
        self._is_described_anew = True

    def note_failures(self, stage: str, failures: dict[str, str], selected: Collection[str]) -> None:
        earlier = self.manifest.stages.get(stage, {}).get("failures", {})
        if failures or stage in self.manifest.stages:
            others = {name: reason for name, reason in earlier.items() if name not in selected}
            self.manifest.stages.setdefault(stage, {})["failures"] = others | {
                name: redact(reason) for name, reason in failures.items()
            }

    def judges_that_answered(self, *roles: str) -> set[str]:
        calls = (call for sample in self._contents.every_sample() for call in sample.fields.get("calls", ()))
        answered = (call for call in calls if call["prediction"] and not call.get("refusal"))
        return {call["model"] for call in answered if not roles or call["role"] in roles}

    def save_reply(
        self, question: Question, index: int, reply: Reply, model: str, fingerprint: Fingerprint, repeats: int = 1
    ) -> None:
        self._record(question, index, reply=reply_fields(reply, model, fingerprint), repeats=repeats)

    def save_call(self, question: Question, index: int, call: PaidCall) -> None:
        self._record(question, index, call=call_fields(call))

    def save_metrics(self, question: Question, index: int, metrics: Fields) -> None:
        if metrics != self.sample(question, index).metrics:
            self._record(question, index, metrics=metrics)

    def set_excluded(self, question: Question, excluded: bool) -> None:
        if question.id in self.entries:
            self.save_metrics(question, 0, self.sample(question, 0).metrics | {"excluded": excluded})

    def save_record(self, question: Question, index: int, record: Correction | AuditDraw | AuditMark) -> None:
        self.save_metrics(question, index, corrections.with_record(self.sample(question, index).metrics, record))

    def expect_samples(self, question: Question, count: int, *, no_more: bool = False) -> None:
        """Unanswered samples count as missing for as long as the last `solve` asked for them.

        With `no_more`, further samples stay stored but do not count, until a later `solve` asks for them.
        """
        if entry := self.entries.get(question.id):
            before = len(entry.get("samples", ())), entry.get(COUNTED)
            self._contents.sample(question.id, count - 1)
            while len(entry.get("samples", ())) >= count and not entry["samples"][-1]:
                entry["samples"].pop()
            if no_more or count > entry.get(COUNTED, count):
                entry[COUNTED] = count
            self._unsaved |= (len(entry.get("samples", ())), entry.get(COUNTED)) != before

    def close(self) -> None:
        """Fold the journal into the predictions file. If that fails, the journal stays."""
        try:
            if self._writable and self._unsaved:
                self._save()
            elif self._writable and self.files.manifest.exists():
                write_manifest(self.files.manifest, self.manifest)
        finally:
            self._journal.close()

    def _bind(self) -> None:
        if self._writable and self._ids_moved and self._contents.replayed:
            # The journal speaks of the old ids, so it must be gone before the file has the new ones.
            self._save()
        for name, entry in self._matched.items():
            entry["id"] = name
        self._contents.entries = self._matched
        self._unsaved |= self._ids_moved

    def _record(self, question: Question, index: int, **change: Any) -> None:
        record = {"id": question.id, "sample": index, **change}
        is_described_anew, self._is_described_anew = self._is_described_anew, False
        try:
            if self._writable:
                if not self._journaling:
                    self._begin_journal()
                elif is_described_anew:
                    write_manifest(self.files.manifest, self.manifest)
                self._journal.append(record)
        finally:
            self._contents.apply(record)  # even on a full disk: the last save may find room
            self._unsaved = True

    def _begin_journal(self) -> None:
        """The journal's records must apply to the file as it is on disk."""
        if self._unsaved or self._needs_backup or self._is_converted:
            self._save()
        else:
            write_manifest(self.files.manifest, self.manifest)
        self._journaling = True

    def _save(self) -> None:
        path = self.files.predictions
        remove_drafts(path.parent, glob.escape(path.name))
        if self._needs_backup and not self.files.backup.exists():
            write_atomically(self.files.backup, path.read_bytes())
        self._needs_backup = False
        write_manifest(self.files.manifest, self.manifest)
        positions = {question.id: position for position, question in enumerate(self.paper.questions)}
        beyond = itertools.count(len(positions))
        numbered = [
            (positions[name] if name in positions else next(beyond), entry) for name, entry in self._matched.items()
        ]
        write_predictions(path, sorted(numbered, key=lambda pair: pair[0]))
        self._journal.clear()
        self._unsaved = self._is_converted = False

    def _script(self, question: Question, index: int, sample: Sample, excluded: bool | None) -> Script:
        if not sample.answers(question):
            return Script(
                question,
                self.model,
                index,
                excluded=excluded,
                spend=sample.spend(),
                problem=self._failure("solve", question) or sample.why_set_aside,
            )
        mark, critique = sample.mark(question), sample.critique(question)
        steps = self.step_marks(question, sample, mark) if STEPS_STAGE in self.manifest.stages else None
        return Script(
            question,
            self.model,
            index,
            sample.reply,
            mark,
            critique,
            excluded,
            sample.spend(),
            problem="" if steps else self._failure(STEPS_STAGE if mark else "evaluate", question),
            critic_failed=not critique and bool(self._failure("evaluate-process", question)),
            corrections=corrections.read_records(Correction, sample.metrics, self.files.predictions),
            audit_draws=corrections.read_records(AuditDraw, sample.metrics, self.files.predictions),
            audit_marks=corrections.read_records(AuditMark, sample.metrics, self.files.predictions),
            steps=steps,
        )

    def _failure(self, stage: str, question: Question) -> str:
        return self.manifest.stages.get(stage, {}).get("failures", {}).get(question.id, "")
