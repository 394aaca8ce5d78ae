"""Stage 1: the model answers. This decides what is asked, and which stored replies still answer it."""

import asyncio
import contextlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..benchmarks import Benchmark, all_benchmarks
from ..errors import InputError
from ..files.pictures import check_picture
from ..llm.faults import Stopped
from ..llm.routes import is_embedded, is_router, is_same_model, is_text_only
from ..llm.session import Session
from ..records import SOLVER, Call, Question, Reply, Spend
from ..redaction import redact, without_secrets
from ..settings import Settings
from ..store import fingerprints
from ..store.fingerprints import Fingerprint
from ..store.run import Run
from ..store.sample import PaidCall, Sample
from ..terminal import some, warn
from .selection import Selection
from .stage import Counts, Stage

_SAMPLING = ("temperature", "top_p", "seed", "stop", "reasoning_effort", "extra_body")
_LIMITS = ("max_tokens", "max_completion_tokens")
_NEW_MODEL_CURE = "Give the new model a --label (or a --step), or pass --fresh to ask it every question again."


def labelled_models(settings: Settings) -> dict[str, str]:
    """The models to call, by the name that each is stored under."""
    models = settings.models or (settings.solvers if settings.models is not None else ())
    if not models:
        raise InputError("Say which model: --model NAME, or --models A B C.")
    if settings.label and len(models) > 1:
        raise InputError("--label names one model. Solve one at a time, or define labels under `models`.")
    step = "" if settings.step is None else f"@{settings.step}"
    return {f"{settings.label or model}{step}": model for model in models}


def step_description(name: str, settings: Settings) -> dict[str, Any]:
    """What makes a run a point on a training curve."""
    return {} if settings.step is None else {"series": name.rpartition("@")[0], "step": settings.step}


@dataclass(eq=False)
class Request:
    """What is asked for one sample. It is also the `Cache` that `generate` saves the reply in."""

    solver: "Solver"
    question: Question
    index: int
    repeats: int
    call: Call
    fingerprint: Fingerprint
    same: "_SameRequests | None" = None

    @property
    def stored(self) -> Sample:
        return self.solver.run.sample(self.question, self.index)

    @property
    def changes(self) -> list[str]:
        """What differs between the request that the stored reply answered and this one."""
        stored = self.stored
        return fingerprints.changed_parts(stored.fingerprint, self.fingerprint) if stored.has_reply else []

    @property
    def is_cached(self) -> bool:
        return self.stored.has_reply and not (self.solver.asks_afresh or self.changes)

    def save(self, reply: Reply, unused: bool) -> None:
        self.solver.save(self, reply, unused)


@dataclass(frozen=True)
class _SameRequests:
    """One question that several of the command's papers have. It is asked once."""

    requests: list[Request]
    lock: asyncio.Lock


class Solver(Stage):
    name = "solve"

    def __init__(self, selection: Selection, run: Run, session: Session) -> None:
        super().__init__(selection, run, session)
        settings = self.settings
        self.model = run.solver = labelled_models(session.settings)[run.model]
        self.asks_afresh = settings.fresh  # until the old replies are set aside
        self._peers: Sequence[Solver] = [self]
        self._has_set_aside = False
        self._is_plugin = self.benchmark not in all_benchmarks(()).values()
        flags = {name: value for name in _SAMPLING if (value := getattr(settings, name)) is not None}
        params = {**settings.spec(self.model).params, **flags}
        recorded = without_secrets({name: value for name, value in params.items() if name not in _LIMITS})
        every = [request for question in selection.questions for request in self._requests(question, params, recorded)]
        # Outdated samples beyond `--repeats` are not asked for again, and so no longer count.
        beyond = (one for one in every if settings.repeats and one.index >= one.repeats and not one.is_cached)
        self._beyond = list(beyond)
        self._shortened = {one.question.id for one in self._beyond}
        self.requests = {
            (one.question.id, one.index): one
            for one in every
            if one.index < one.repeats or one.question.id not in self._shortened
        }
        self.reused = sum(request.is_cached for request in self.requests.values())
        self._check_unchanged()
        current = list(self.current_replies())
        self._served_models = {reply.served_model for reply in current if reply.served_model and not reply.refusal}
        self._servers = {reply.server for reply in current if reply.server}
        self._check_server()

    async def get_reply(self, question: Question, index: int) -> Reply:
        """The stored reply if it answers this very request, or else a new one."""
        request = self.requests[question.id, index]
        async with request.same.lock if request.same else contextlib.nullcontext():
            if not request.is_cached and (reply := self._paid_before(request)):
                self.save(request, reply, unused=False)
                self.reused += not request.same  # another paper's may be new
            elif not request.is_cached:
                with self.noting_failure(question):
                    await self.session.generate(self._with_cut_reply(request), request)
        if not (request.is_cached and (reply := request.stored.reply)):
            raise Stopped  # the server returned another model's reply
        return reply

    def save(self, request: Request, reply: Reply, unused: bool) -> None:
        question, index = request.question, request.index
        reply = replace(reply, server=reply.server or self._server())
        if unused or self._is_another_models(reply):
            attempt = len(list(request.stored.calls(SOLVER)))
            call = PaidCall(SOLVER, self.model, fingerprints.unused(request.fingerprint), reply, attempt)
            self.run.save_call(question, index, call)
            return
        try:
            for solver in () if self._has_set_aside else (self, *self._peers):
                solver._set_aside_outdated()
        finally:  # even on a full disk: the last save may find room
            self.describe_once()
            self.run.save_reply(question, index, reply, self.model, request.fingerprint, request.repeats)

    @property
    def has_work(self) -> bool:
        return self.reused < len(self.requests)

    def samples(self) -> Iterator[tuple[Question, int]]:
        for one in self.requests.values():
            if one.index == 0:
                self.run.expect_samples(one.question, one.repeats, no_more=one.question.id in self._shortened)
            yield one.question, one.index

    def current_replies(self) -> Iterator[Reply]:
        """The stored replies, selected or not, that were given under these settings and are not asked for again."""
        wanted = {request.fingerprint["settings"] for request in self.requests.values()}
        for question in self.run.paper.questions:
            sample, request = self.run.sample(question, 0), self.requests.get((question.id, 0))
            if sample.fingerprint.get("settings") in wanted and (not request or request.is_cached):
                yield from filter(None, [sample.reply])

    def models(self) -> tuple[str, ...]:
        return (self.model,)

    def before_calls(self) -> Iterator[str]:
        waiting = [request for request in self.requests.values() if not request.is_cached]
        for reason, count in Counter(filter(None, (request.stored.why_set_aside for request in waiting))).items():
            yield f"{self.run.model} has {count} stored replies that are no answers ({reason}). They are asked again."
        pictured = sum(bool(request.call.prompt.picture_paths) for request in waiting)
        if pictured and is_text_only(self.model, self.settings):
            own = [flag for flag in self.benchmark.flags if flag.option in ("text_only", "no_figures")]
            cures = "".join(f"\n  {flag.names[0]}  {flag.help}" for flag in own)
            problem = (
                f"{self.model} is text-only: it cannot see the figures of {pictured} questions, and cannot finish."
            )
            if not (self.session.routes.find(self.model).is_own_server or self.settings.dry_run):
                raise InputError(f"{problem} Nothing was asked. Name a model that sees{', or add:' * bool(own)}{cures}")
            yield f"{problem}{' Unless your server differs, add:' * bool(own)}{cures}"
        if waiting:
            self._server()  # before any call, so that it is the server that answers them

    def description(self) -> dict[str, Any]:
        requests, sitting, manifest = list(self.requests.values()), self.selection.sitting, self.run.manifest
        first = requests[0].call
        sampling = without_secrets({**self.session.sent_params(first), "max_tokens": first.max_tokens})
        manifest.revision = sitting.paper.revision
        if "text_only" not in sitting.source.options:  # so the run is no longer text-only
            options = {name: value for name, value in manifest.source.options.items() if name != "text_only"}
            manifest.source = replace(manifest.source, options=options)
        served_as = self.settings.spec(self.model).model
        return {
            "model": self.model,
            **({"label_of": served_as} if served_as else {}),
            **step_description(self.run.model, self.settings),
            **self.benchmark.describe(sitting),
            "settings": {name: redact(json.dumps(value, ensure_ascii=False)) for name, value in sampling.items()},
            "flags": self.given_flags("solver_url", "repeats", "max_tokens", *_SAMPLING),
            "repeats": max(request.repeats for request in requests),
            "embedded": [self.model] if is_embedded(self.model, self.settings) else [],
        }

    def close(self) -> None:
        super().close()
        if limits := [reply.max_tokens for reply in self._replies() if reply.max_tokens]:
            warn(f"{self.run.model}: --max-tokens was fitted to the server's limit, {min(limits):,} at the lowest.")

    def counts(self) -> Counts:
        done = [request for request in self.requests.values() if request.is_cached]
        missing = tuple(request.question.id for request in self.requests.values() if not request.is_cached)
        spend = sum((request.stored.spend()[SOLVER] for request in done), Spend())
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
        return Counts(self.run.model, self.selection.run_id, counts, missing, len(done))

    def _replies(self) -> list[Reply]:
        return [reply for request in self.requests.values() if request.is_cached and (reply := request.stored.reply)]

    def _requests(self, question: Question, params: dict[str, Any], recorded: dict[str, Any]) -> Iterator[Request]:
        sitting, settings, spec = self.selection.sitting, self.settings, self.settings.spec(self.model)
        usual, prompt = self.benchmark.sampling(question), self.benchmark.prompt(question, sitting)
        max_tokens = settings.max_tokens or spec.max_tokens or usual.max_tokens
        asked = {"model": spec.model or self.model, "max_tokens": max_tokens, **usual.params, **recorded}
        wording = self.benchmark.wording(question, sitting)
        try:
            for path in prompt.picture_paths:
                check_picture(path)
            fingerprint = fingerprints.of_request(question, prompt.picture_paths, wording, asked)
        except InputError as error:
            raise InputError(f"Question {question.id}: {error}") from None
        if usual.former_max_tokens and max_tokens == usual.max_tokens:
            former = fingerprints.digest(asked | {"max_tokens": usual.former_max_tokens})
            self.run.raise_token_limit(question, former, fingerprint["settings"])
        # Nothing else tells when the author of a plugin has edited its prompt.
        own_text = (
            fingerprints.of_prompt_text(prompt)
            if type(self.benchmark).wording is Benchmark.wording and self._is_plugin
            else {}
        )
        repeats = settings.repeats or usual.repeats
        answered = [index for index, sample in enumerate(self.run.samples(question)) if sample.fields.keys() - {"id"}]
        for index in sorted({*range(repeats), *answered}):  # an earlier run's further samples can go stale too
            key = fingerprints.digest(self.run.model, self.selection.run_id, question.id, index, fingerprint)
            call = Call(
                model=self.model,
                prompt=prompt,
                max_tokens=max_tokens,
                params=_reseeded(params, index),
                preferred_params=_reseeded(dict(usual.params), index),
                key=key,
                is_scored=True,
            )
            yield Request(self, question, index, repeats, call, {**fingerprint, **own_text})

    def _paid_before(self, request: Request) -> Reply | None:
        """A reply to this request in another of the command's runs, or one that was replaced and fits again."""
        for other in request.same.requests if request.same else ():
            reply = other.stored.reply if other.is_cached and other.stored.fingerprint == request.fingerprint else None
            if reply and self._is_same_server(reply.server) and self._is_same_model(reply.served_model):
                return reply
        return self._kept_reply(request, request.fingerprint)

    def _with_cut_reply(self, request: Request) -> Call:
        reply = self._kept_reply(request, fingerprints.unused(request.fingerprint), cut_off=True)
        return replace(request.call, cut_short=reply) if reply else request.call

    def _kept_reply(self, request: Request, fingerprint: Fingerprint | str, cut_off: bool = False) -> Reply | None:
        calls = () if self.asks_afresh else request.stored.calls(SOLVER)
        for reply in reversed([call.reply for call in calls if fingerprints.is_same(call.fingerprint, fingerprint)]):
            is_usable = not reply.is_empty and (reply.truncated or not cut_off)
            if is_usable and self._is_same_server(reply.server) and self._is_same_model(reply.served_model):
                return reply
        return None

    def _set_aside_outdated(self) -> None:
        """At the command's first reply. If it is interrupted, what is left to ask must be missing, and not old."""
        if self._has_set_aside:
            return
        is_fresh, self.asks_afresh, self._has_set_aside = self.asks_afresh, False, True
        # After `--fresh`, a higher `--repeats` must not bring back the old samples.
        requests = [*self.requests.values(), *self._beyond] if is_fresh else self.requests.values()
        outdated = (one for one in requests if (one.stored.fields if is_fresh else one.changes))
        self.run.set_aside([(one.question, one.index) for one in outdated], for_good=is_fresh)

    def _check_unchanged(self) -> None:
        changed = {request.question.id: changes for request in self.requests.values() if (changes := request.changes)}
        if changed and not (self.settings.overwrite or self.settings.fresh):
            parts = Counter(part for changes in changed.values() for part in changes)
            raise InputError(
                f"{self.run.files.predictions} holds replies to {len(changed)} questions whose {' and '.join(parts)} "
                f"changed since: {some(list(changed))}. Nothing was asked. Pass --overwrite to ask only those again "
                "(the old replies are kept), or a new --run-id."
            )

    def _check_server(self) -> None:
        for earlier in sorted(server for server in self._servers if not self._is_same_server(server)):
            raise InputError(
                f"{self.run.files.predictions} holds replies of another model than the one that is served as "
                f"{self.model} now. The server listed {earlier}, and now lists {self._server()}. Nothing was asked. "
                f"{_NEW_MODEL_CURE}"
            )

    def _server(self) -> str | None:
        routes = self.session.routes
        return "; ".join(routes.server_identities(self.model) if routes.is_usable(self.model) else ()) or None

    def _is_same_server(self, earlier: str | None) -> bool:
        """A replica that is down lists nothing, which is no change."""
        return not earlier or not (now := self._server()) or set(now.split("; ")) <= set(earlier.split("; "))

    def _is_same_model(self, served: str | None) -> bool:
        known = self._served_models
        return not (served and known) or any(is_same_model(served, name) for name in known)

    def _is_another_models(self, reply: Reply) -> bool:
        """If so, the model is stopped, since the run's score would be a blend."""
        if reply.refusal:  # which a gateway may give in its own name
            return False
        if earlier := sorted(server for server in self._servers if not self._is_same_server(server)):
            change = earlier, reply.server  # it was restarted during this command
        elif not (self._is_same_model(reply.served_model) or is_router(self.model)):
            change = sorted(self._served_models), reply.served_model
        else:
            self._servers.update(filter(None, [reply.server]))
            self._served_models.update(filter(None, [reply.served_model]))
            return False
        self.session.stop_model(
            self.model,
            f"{self.model} was answered by {some(change[0])} so far in {self.selection.run_id}, "
            f"and now by {change[1]}, whose replies are kept but not scored. {_NEW_MODEL_CURE}",
        )
        return True


def connect_solvers(solvers: Sequence[Solver]) -> None:
    """Let a command's solvers share replies to the same question, and set their outdated replies aside together."""
    groups: defaultdict[tuple[Any, ...], dict[Solver, Request]] = defaultdict(dict)
    papers = Counter(solver.run.model for solver in solvers if solver.selection.sitting.source.json_path)
    for solver in solvers:
        solver._peers = solvers
        for request in solver.requests.values() if papers[solver.run.model] > 1 else ():
            groups[(solver.run.model, request.index, *request.fingerprint.values())].setdefault(solver, request)
    for group in (group for group in groups.values() if len(group) > 1):
        same = _SameRequests(list(group.values()), asyncio.Lock())
        for request in same.requests:
            request.same = same


def _reseeded(params: dict[str, Any], index: int) -> dict[str, Any]:
    """With one seed, every sample would be the same reply."""
    return {**params, "seed": params["seed"] + index} if index and "seed" in params else params
