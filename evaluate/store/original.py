"""Takes in the original release's entries, which have a position but no id or fingerprint."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..grading import find_boxes
from ..records import CRITIC, VERIFIER, Paper, Question, Reply
from . import fingerprints, metrics
from .sample import Fields, PaidCall, Sample, call_fields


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
    judged = [(VERIFIER, verifier, vote) for verifier, vote in metrics.original_votes(sample.metrics).items()]
    judged.append((CRITIC, "", sample.metrics.get("process_eval") or ""))
    for role, judge, said in judged:
        if role == VERIFIER or find_boxes(said):
            sample.add_call(call_fields(PaidCall(role, judge, call_fingerprint(text), Reply(said))))
    return sample.fields
