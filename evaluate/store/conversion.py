"""Converts older files as they are opened, so that nothing else needs to know of them.

The original release's entries have a position but no id or fingerprint. Both it and our earlier releases stored some
unknowns as replies or as zeros: those become missing, and what was paid for them is kept.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..grading import find_boxes, split_thinking
from ..llm.faults import Fault
from ..records import CRITIC, VERIFIER, Paper, Question, Reply, Vote
from . import fingerprints, metrics
from .manifest import Manifest
from .sample import Fields, PaidCall, Sample, call_fields

_CRITIQUE_BOXES = 4
_OPENING = 60  # characters


class UnplacedError(InputError):
    """The entries' positions cannot be trusted."""


@dataclass(frozen=True)
class Filters:
    """What `--ids` and `--limit` select, which says how a short file was made."""

    questions: Sequence[Question] = ()
    given: bool = False


def place(entries: dict[int, Fields], paper: Paper, filters: Filters, path: Path) -> list[Fields]:
    """Give each entry its question's id."""
    span, whole = max(entries) + 1, len(paper.questions)
    if span == whole or (filters.given and len(filters.questions) == whole > span):
        questions: Sequence[Question] = paper.questions
    elif filters.given and span == len(filters.questions):
        questions = filters.questions
    elif span > whole:
        raise UnplacedError(
            f"{path} has no ids, and its entries run to position {span - 1}, but {paper.name} has {whole} questions. "
            "Name the questions that it was made from."
        )
    else:
        raise UnplacedError(
            f"{path} has no ids, and only {len(entries)} entries for the {whole} questions of {paper.name}. "
            "The original release numbers a filtered run from 0, so they could be matched to the wrong keys. Pass the "
            f"--ids or --limit that it was made with, or --limit {whole} if it is a whole run that was interrupted."
        )
    return [adopt(entry, questions[position]) for position, entry in entries.items()]


def is_failed_call(entry: Fields) -> bool:
    return not entry.get("prediction") and not (entry.get("metadata") or {}).get("usage")


def call_fingerprint(reply: str) -> str:
    """The original's votes hold for as long as the reply is the one that they judged."""
    return f"{fingerprints.ORIGINAL}:{fingerprints.digest(reply)}"


def adopt(entry: Fields, question: Question) -> Fields:
    """The entry as one of ours: without a failure that passes for a reply, and with its judges' calls kept."""
    sample = Sample({"id": question.id, **entry})
    text = entry.get("prediction") or ""
    if is_failed_call(entry):
        return {name: value for name, value in sample.fields.items() if name not in ("prediction", "metrics")}
    sample.fields["fingerprint"] = fingerprints.of_foreign_reply(fingerprints.ORIGINAL, question)
    judged = [(VERIFIER, verifier, vote) for verifier, vote in metrics.original_vote_texts(sample.metrics).items()]
    judged.append((CRITIC, "", sample.metrics.get("process_eval") or ""))
    for role, judge, said in judged:
        if role == VERIFIER or find_boxes(said):
            sample.add_call(call_fields(PaidCall(role, judge, call_fingerprint(text), Reply(said))))
    return sample.fields


def original_votes(calls: Iterable[PaidCall], question: Question, reply: str) -> tuple[list[str], dict[str, Vote]]:
    """The verifiers that the original release asked about this reply, and those of their votes that can be read."""
    asked = [call for call in calls if str(call.fingerprint).startswith(fingerprints.ORIGINAL)]
    asked = [call for call in asked if call.fingerprint == call_fingerprint(reply)]
    votes = (metrics.original_vote(call.model, call.reply.text, question, reply) for call in asked)
    return [call.model for call in asked], {vote.verifier: vote for vote in votes if vote}


@dataclass(frozen=True)
class SolverFacts:
    """What a stored reply cannot say of itself."""

    max_tokens: int | None  # that the last `solve` asked for
    has_own_url: bool  # in the configuration
    former_default: Callable[[], int | None]  # the benchmark's token limit in an earlier release
    listing: Callable[[], Mapping[str, Any] | None]  # LiteLLM's entry; empty if unlisted, None for an embedded model


def set_aside_unknown_reply(sample: Sample, facts: SolverFacts) -> bool:
    """If the stored reply is no answer of the model's, move it to the kept calls, with the reason."""
    fields = sample.fields
    # Earlier releases left some models' thinking in the text. Its start shows that, and is quick to read.
    text = fields.get("prediction") or ""
    has_answer = any(split_thinking(part)[1].strip() for part in (text[:_OPENING], text))
    reply = None if has_answer and fields.get("finish_reason") != "length" else sample.reply
    if not reply or reply.limited_by:
        return False
    reply = reply if has_answer else replace(reply, text="", reasoning=reply.reasoning or text.strip())
    origin = sample.fingerprint.get("origin")
    reason = None
    if (reply.is_empty and origin != fingerprints.IMPORTED) or (reply.refusal or "").startswith(Fault.EMPTY.value):
        reason = "no text and no tokens"
    elif reply.is_only_thinking and (reply.finish_reason or not origin):
        reason = "all of the text is in the thinking field: check the server's reasoning parser"
    elif not origin:
        reason = _lacked_room(reply, facts)
    if reason:
        sample.set_aside(fingerprints.unused(sample.fingerprint), reason)
    return bool(reason)


def _lacked_room(reply: Reply, facts: SolverFacts) -> str | None:
    """Such a file does not say where the model was served. The configuration may, and an unlisted one is the user's."""
    if (reply.refusal or "").startswith(Fault.TOO_LONG.value):
        return "too long for the context of your own server" if facts.has_own_url or facts.listing() == {} else None
    if not (reply.truncated and facts.max_tokens):
        return None
    if facts.max_tokens == facts.former_default():
        return f"cut off at {facts.max_tokens:,} tokens, which was the default of an earlier release"
    is_short = 2 * (reply.tokens or reply.max_tokens or facts.max_tokens) < facts.max_tokens
    listing = facts.listing() if is_short or reply.max_tokens else None
    if listing:
        own_limit = listing.get("max_output_tokens") or 0
        if reply.max_tokens and reply.max_tokens < own_limit:
            return "cut off, since max_tokens was lowered below the model's own limit"
        is_short = is_short and facts.has_own_url and 2 * (reply.tokens or own_limit) < own_limit
    return "cut off by the context of your own server" if is_short and listing is not None else None


def drop_unknown_marks(sample: Sample, is_solver: Callable[[str], bool]) -> bool:
    """Returns whether there were any."""
    stored = sample.metrics
    groups = []
    self_judged = _self_judged_roles(sample, is_solver)
    if VERIFIER in self_judged or _is_unknown_mark(stored):
        groups.append(metrics.is_mark_key)
    is_original = "process_eval" in stored and "critique_fingerprint" not in stored
    # The original stores a failed call as "no errors".
    if CRITIC in self_judged or (is_original and len(find_boxes(stored["process_eval"] or "")) < _CRITIQUE_BOXES):
        groups.append(metrics.is_critique_key)
    if groups:
        sample.set_metrics(metrics.without(stored, *groups))
    return bool(groups)


def _is_unknown_mark(stored: Fields) -> bool:
    if "mark_fingerprint" not in stored:  # the original stores a failed call as a vote of zero
        return not all(map(find_boxes, metrics.original_vote_texts(stored).values()))
    was_undecided = "undecided" in stored.get("figures", ()) and stored["reason"].startswith("not shown to equal")
    return was_undecided or stored.get("marked_by") == "unread"


def _self_judged_roles(sample: Sample, is_solver: Callable[[str], bool]) -> set[str]:
    """Where a judge of the stored mark or critique was the solver under another name, in all its calls."""
    stored, calls = sample.metrics, sample.fields.get("calls", ())
    served = calls and (sample.fields.get("metadata") or {}).get("served_model")
    if not served:
        return set()
    is_self: dict[tuple[str, str], bool] = {}
    for call in calls:
        is_own_call = (call.get("metadata") or {}).get("served_model") == served
        is_self[call["role"], call["model"]] = is_own_call and is_self.get((call["role"], call["model"]), True)
    judges = [*((VERIFIER, vote["verifier"]) for vote in stored.get("votes", ())), (CRITIC, stored.get("critic", ""))]
    return {role for role, judge in judges if is_self.get((role, judge)) and not is_solver(judge)}


def number_prompts(manifest: Manifest) -> None:
    """Earlier releases called every wording "default (en)". The judges' second wording came with `spares`."""
    is_second = "spares" in manifest.stages.get("evaluate", {})
    for name, stage in manifest.stages.items():
        if stage.get("prompts") in ("default (en)", "default (zh)"):
            stage["prompts"] = stage["prompts"].replace(")", ", v2)" if is_second and name != "solve" else ", v1)")
