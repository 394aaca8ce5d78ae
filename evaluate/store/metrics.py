"""An entry's `metrics` object: marks and critiques, under the original release's names and our own."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from ..grading.votes import award, process_scores, read_original_vote, read_vote
from ..records import PANEL, RULE, Critique, Mark, Question, Reading, Vote
from . import fingerprints, steps

Fields = dict[str, Any]
VOTE_PREFIX = "cot_"
_MARK_KEYS = (
    *("correctness", "valid", "outcome_score", "extracted", "marked_by", "reason", "unboxed"),
    *("votes", "panel_split", "reading", "figures", "protocol", "mark_fingerprint", "mark_basis", "ARL_w"),
    "right_parts",
)
_CRITIQUE_KEYS = ("process_eval", "critic", "error_num", "CIE", "LAE", "DRE", "critique_fingerprint")


def is_mark_key(name: str) -> bool:
    return name in _MARK_KEYS or name.startswith(VOTE_PREFIX)


def is_critique_key(name: str) -> bool:
    return name in _CRITIQUE_KEYS


def is_steps_key(name: str) -> bool:
    return name == steps.KEY


def without(metrics: Mapping[str, Any], *groups: Callable[[str], bool]) -> Fields:
    kept = {name: value for name, value in metrics.items() if not any(group(name) for group in groups)}
    return with_scores(kept)


def with_scores(metrics: Mapping[str, Any]) -> Fields:
    """PES and OES belong to the original's file format; we always derive them."""
    values = {name: value for name, value in metrics.items() if name not in ("PES", "OES")}
    if values.get("outcome_score") is not None and values.get("error_num") is not None:
        values["PES"], values["OES"] = process_scores(values["outcome_score"], values["error_num"])
    return values


def with_mark(
    metrics: Mapping[str, Any], mark: Mark, question: Question, reply: str, protocol: str, basis: str
) -> Fields:
    """`protocol` is for readers. `basis` is a digest of all else that the mark depends on."""
    fields: Fields = {
        "correctness": mark.correct,
        "valid": bool(reply.strip()),
        "outcome_score": float(mark.points),
        "extracted": mark.extracted,
        "marked_by": mark.marked_by,
        "reason": mark.reason,
        "unboxed": mark.unboxed,
    }
    if mark.votes:
        fields["panel_split"] = mark.split
        fields["votes"] = [
            {"verifier": vote.verifier, "right": vote.right, "parts": vote.parts, "points": vote.points}
            for vote in mark.votes
        ]
        fields |= {VOTE_PREFIX + vote.verifier: vote.text for vote in mark.votes}
    if mark.reading:
        fields["reading"] = asdict(mark.reading)
    if mark.right_parts:
        fields["right_parts"] = list(mark.right_parts)
    if mark.figures:
        fields["figures"] = dict(mark.figures)
    fields |= {"protocol": protocol, "mark_fingerprint": fingerprints.of_mark(question, reply), "mark_basis": basis}
    return with_scores(fields | without(metrics, is_mark_key))


def with_critique(metrics: Mapping[str, Any], critique: Critique, question: Question, reply: str) -> Fields:
    values = (critique.text, critique.critic, critique.errors, critique.cie, critique.lae, critique.dre)
    fields = dict(zip(_CRITIQUE_KEYS, (*values, fingerprints.of_critique(question, reply)), strict=True))
    return with_scores(without(metrics, is_critique_key) | fields)


def read_mark(metrics: Mapping[str, Any], question: Question, reply: str) -> Mark | None:
    """None if there is none, or if its key or reply has changed."""
    if metrics.get("outcome_score") is None:
        return None
    if "mark_fingerprint" not in metrics:
        return _original_mark(metrics, question)
    if metrics["mark_fingerprint"] != fingerprints.of_mark(question, reply):
        return None
    votes = tuple(
        Vote(vote["verifier"], vote["right"], vote["parts"], vote["points"], text)
        for vote in metrics.get("votes", ())
        for text in [metrics.get(VOTE_PREFIX + vote["verifier"], "")]
    )
    return Mark(
        points=metrics["outcome_score"],
        correct=bool(metrics.get("correctness")),
        extracted=metrics.get("extracted", ""),
        reason=metrics.get("reason", ""),
        marked_by=metrics.get("marked_by", RULE),
        unboxed=bool(metrics.get("unboxed")),
        votes=votes,
        figures=metrics.get("figures", {}),
        reading=Reading(**metrics["reading"]) if "reading" in metrics else None,
        right_parts=tuple(metrics.get("right_parts", ())),
    )


def read_critique(metrics: Mapping[str, Any], question: Question, reply: str) -> Critique | None:
    if metrics.get("error_num") is None:
        return None
    text = metrics.get("process_eval") or ""
    if "critique_fingerprint" in metrics and metrics["critique_fingerprint"] != fingerprints.of_critique(
        question, reply
    ):
        return None
    kinds = (bool(metrics.get(kind)) for kind in ("CIE", "LAE", "DRE"))
    return Critique(metrics.get("critic", ""), text, int(metrics["error_num"]), *kinds)


def original_vote_texts(metrics: Mapping[str, Any]) -> dict[str, str]:
    """Each verifier's text, in a mark that the original release wrote."""
    if "mark_fingerprint" in metrics:
        return {}
    texts = {name: text for name, text in metrics.items() if name.startswith(VOTE_PREFIX)}
    return {name.removeprefix(VOTE_PREFIX): str(text or "") for name, text in texts.items()}


def original_vote(verifier: str, text: str, question: Question, reply: str | None = None) -> Vote | None:
    """The original counts a key string as one part. With `reply`, for a new mark, a quotation of it is no vote."""
    parts = max(1, len(question.answer))
    reference = (*question.answer, question.solution)
    right = read_original_vote(text, parts) if reply is None else read_vote(text, parts, reply, reference)
    return None if right is None else Vote(verifier, right, parts, award(question.points, right, parts), text)


def _original_mark(metrics: Mapping[str, Any], question: Question) -> Mark | None:
    surplus = metrics["outcome_score"] - question.points
    if surplus > 0.01 or (metrics.get("correctness") and surplus < -0.01):
        return None  # it was out of other points: the original marks a paper with Chinese keys out of 0
    texts = original_vote_texts(metrics)
    votes = (original_vote(verifier, text, question) for verifier, text in texts.items())
    return Mark(
        points=metrics["outcome_score"],
        correct=bool(metrics.get("correctness")),
        extracted="",
        reason="Marked by the original release.",
        marked_by=PANEL if texts else RULE,
        votes=tuple(filter(None, votes)),
    )
