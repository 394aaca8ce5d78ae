"""Stage 1: have a model answer the questions."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..engine.jobs import Call, Errand
from ..engine.outcome import Outcome
from ..errands.answering import Answering
from ..errors import InputError
from ..files.pictures import check_picture
from ..llm.catalogue import is_text_only
from ..llm.routes import is_embedded
from ..records import SOLVER, Question, Reply, Spend
from ..redaction import redact, without_secrets
from ..settings import Settings
from ..store import fingerprints
from ..store.run import Run
from ..terminal import some, warn
from .selection import Selection
from .stage import Stage, Tally

_SAMPLING = ("temperature", "top_p", "seed", "stop", "reasoning_effort", "extra_body")
_ROOM_TO_THINK = 8192
_LIMITS = ("max_tokens", "max_completion_tokens")


def labelled_models(settings: Settings) -> dict[str, str]:
    """The models to call, by the name that each is stored under."""
    models = settings.models or (settings.solvers if settings.models is not None else ())
    if not models:
        raise InputError("Say which model: --model NAME, or --models A B C.")
    if settings.label and len(models) > 1:
        raise InputError("--label names one model. Solve one at a time, or define labels under `models`.")
    return {settings.label or model: model for model in models}


class SolveStage(Stage):
    name = "solve"

    def __init__(self, selection: Selection, run: Run, settings: Settings) -> None:
        super().__init__(selection, run, settings)
        self.model = run.solver = labelled_models(settings)[run.model]
        self._spec = self.settings.spec(self.model)
        params = {
            **self._spec.params,
            **{name: value for name in _SAMPLING if (value := getattr(settings, name)) is not None},
        }
        recorded = without_secrets({name: value for name, value in params.items() if name not in _LIMITS})
        every = [errand for question in selection.questions for errand in self._errands_of(question, params, recorded)]
        # Stale samples beyond `--repeats` are not asked for again, and so no longer count.
        dropped = {one.question.id for one in every if settings.repeats and one.index >= one.repeats and one.changes}
        self.errands = {
            (one.question.id, one.index): one
            for one in every
            if one.index < one.repeats or one.question.id not in dropped
        }
        self._dropped = dropped
        self._check_unchanged()
        self.reused = sum(errand.is_done for errand in self.errands.values())
        self.description = self._describe()

    @property
    def has_work(self) -> bool:
        return self.reused < len(self.errands)

    def samples(self) -> Iterator[tuple[Question, int]]:
        for errand in self.errands.values():
            if errand.index == 0:
                self.run.expect_samples(errand.question, errand.repeats, no_more=errand.question.id in self._dropped)
            yield errand.question, errand.index

    def errand(self, question: Question, index: int) -> Errand:
        return self.errands[question.id, index]

    def models(self) -> tuple[str, ...]:
        return (self.model,)

    def warnings(self) -> Iterator[str]:
        waiting = [errand for errand in self.errands.values() if not errand.is_done]
        if void := sum(self.run.sample(errand.question, errand.index).is_void for errand in waiting):
            yield f"{self.run.model} has {void} stored replies with no text and no tokens. They are asked again."
        if any(_thinks_in_little_room(errand.call) for errand in waiting) and not self.settings.max_tokens:
            yield f"{self.run.model} may use up the token limit on thinking. Give a larger --max-tokens."
        pictured = sum(bool(errand.call.prompt.picture_paths) for errand in waiting)
        if pictured and is_text_only(self.model, self.settings):
            own = [flag for flag in self.selection.benchmark.flags if flag.option in ("text_only", "no_figures")]
            cures = "".join(f"\n  {flag.names[0]}  {flag.help}" for flag in own)
            problem = (
                f"{self.model} is text-only: it cannot see the figures of {pictured} questions, and cannot finish."
            )
            if not (self.settings.url_of(self.model) or self._spec.base_urls or self.settings.dry_run):
                raise InputError(f"{problem} Nothing was asked. Name a model that sees{', or add:' * bool(own)}{cures}")
            yield f"{problem}{' Unless your server differs, add:' * bool(own)}{cures}"

    def like_replies(self) -> Iterator[Reply]:
        """The stored replies that were given under these settings."""
        wanted = {errand.fingerprint["settings"] for errand in self.errands.values()}
        for question in self.run.paper.questions:
            sample = self.run.sample(question, 0)
            if sample.fingerprint.get("settings") in wanted and (reply := sample.reply) and not reply.refusal:
                yield reply

    def close(self, outcome: Outcome) -> None:
        self.note_failures(self.errands.values())
        if limits := [reply.max_tokens for reply in self._replies() if reply.max_tokens]:
            warn(f"{self.run.model}: --max-tokens was fitted to the model's limit, {min(limits):,} at the lowest.")
        if outcome.spend.get(self.model):
            self._warn_of_changed_server()

    def tally(self) -> Tally:
        done = [errand for errand in self.errands.values() if errand.is_done]
        missing = tuple(errand.question.id for errand in self.errands.values() if not errand.is_done)
        spend = sum((self.run.sample(errand.question, errand.index).spend()[SOLVER] for errand in done), Spend())
        replies = self._replies()
        refused = sum(bool(reply.refusal) for reply in replies)
        counts = {
            "answered": len(replies) - refused,
            "refused": refused,
            "truncated": sum(reply.truncated for reply in replies),
            "missing": len(missing),
            "tokens": spend.tokens,
            "cost": spend,
            "reused": self.reused,
        }
        return Tally(self.run.model, self.selection.run_id, counts, missing, len(done))

    def _warn_of_changed_server(self) -> None:
        samples = (sample for question in self.run.paper.questions for sample in self.run.samples(question))
        replies = [reply for sample in samples if (reply := sample.reply)]
        for name, meaning in (
            ("served_model", "The scores mix these models"),
            ("system_fingerprint", "The provider's servers differed or changed"),
        ):
            counts = Counter(value for reply in replies if (value := getattr(reply, name)))
            if len(counts) > 1:
                values = some([f"{value} ({count})" for value, count in counts.most_common()], 5)
                warn(f"{self.run.model}: {name} changed within the run {self.selection.run_id}. {meaning}: {values}.")

    def _replies(self) -> list[Reply]:
        samples = (self.run.sample(errand.question, errand.index) for errand in self.errands.values() if errand.is_done)
        return [reply for sample in samples if (reply := sample.reply)]

    def _errands_of(self, question: Question, params: dict[str, Any], recorded: dict[str, Any]) -> Iterator[Answering]:
        benchmark, sitting, settings = self.selection.benchmark, self.selection.sitting, self.settings
        usual, prompt = benchmark.sampling(question), benchmark.prompt(question, sitting)
        max_tokens = settings.max_tokens or self._spec.max_tokens or usual.max_tokens
        asked = {"model": self._spec.model or self.model, "max_tokens": max_tokens, **usual.params, **recorded}
        wording = benchmark.wording(question, sitting)
        try:
            for path in prompt.picture_paths:
                check_picture(path)
            fingerprint = fingerprints.of_request(question, prompt.picture_paths, wording, asked)
        except InputError as error:
            raise InputError(f"Question {question.id}: {error}") from None
        repeats = settings.repeats or usual.repeats
        answered = [index for index, sample in enumerate(self.run.samples(question)) if sample.reply]
        for index in sorted({*range(repeats), *answered}):  # an earlier run's further samples can go stale too
            key = fingerprints.digest(self.run.model, self.selection.run_id, question.id, index, fingerprint)
            sampling = _reseeded(params, index), _reseeded(dict(usual.params), index)
            call = Call(self.model, prompt, max_tokens, *sampling, key=key)
            yield Answering(self.run, question, index, repeats, call, fingerprint)

    def _check_unchanged(self) -> None:
        changed = {errand.question.id: changes for errand in self.errands.values() if (changes := errand.changes)}
        if changed and not self.settings.overwrite:
            parts = Counter(part for changes in changed.values() for part in changes)
            raise InputError(
                f"{self.run.files.predictions} holds replies to {len(changed)} questions whose {' and '.join(parts)} "
                f"changed since: {some(list(changed))}. Nothing was asked. Pass --overwrite to ask only those again "
                "(the old replies are kept), or a new --run-id."
            )

    def _describe(self) -> dict[str, Any]:
        errands = list(self.errands.values())
        if not self.has_work:
            return {}
        first, sitting = errands[0].call, self.selection.sitting
        sampling = without_secrets({**first.preferred_params, **first.params, "max_tokens": first.max_tokens})
        manifest = self.run.manifest
        manifest.revision = sitting.paper.revision
        if "text_only" not in sitting.source.options:  # the run has outgrown it
            options = {name: value for name, value in manifest.source.options.items() if name != "text_only"}
            manifest.source = replace(manifest.source, options=options)
        return {
            "model": self.model,
            **({"label_of": self._spec.model} if self._spec.model else {}),
            **self.selection.benchmark.describe(sitting),
            "settings": {name: redact(json.dumps(value, ensure_ascii=False)) for name, value in sampling.items()},
            "repeats": max(errand.repeats for errand in errands),
            "embedded": [self.model] if is_embedded(self.model, self.settings) else [],
        }


def _thinks_in_little_room(call: Call) -> bool:
    return call.params.get("reasoning_effort") not in (None, "none") and call.max_tokens < _ROOM_TO_THINK


def _reseeded(params: dict[str, Any], index: int) -> dict[str, Any]:
    """With one seed, every sample would be the same reply."""
    return {**params, "seed": params["seed"] + index} if index and "seed" in params else params
