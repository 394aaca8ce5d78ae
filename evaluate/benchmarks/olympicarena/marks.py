"""Marking one OlympicArena reply. Both markers run in a process that can be killed."""

from collections.abc import Sequence
from dataclasses import replace

from ...grading import find_boxes
from ...records import Mark, Question, Referral
from ...workers.sandbox import Limits, choose_isolation, run_program
from ..undecided import settled
from .programs import same_output
from .typed_keys import Key

LIMITS = Limits(seconds=5)
_SHOWN = 300


def final_answer(reply: str) -> tuple[str, bool]:
    """The first box, or else the whole reply; and whether it was unboxed."""
    boxes = find_boxes(reply)
    return (boxes[0], False) if boxes else (reply.strip(), True)


def key_of(question: Question) -> Key:
    extra = question.extra
    return Key(extra["answer_type"], question.answer, tuple(extra["unit"]), tuple(extra["type_sequence"]))


def referral(question: Question, answer: str, unboxed: bool, reason: str) -> Referral:
    """A problem is right or wrong as a whole, so verifiers see its key as one part."""
    key, names = key_of(question), question.extra["answer_sequence"]
    values = [
        " ".join(filter(None, [f"{names[index]}:" if names[index:] and names[index] else "", value, key.unit(index)]))
        for index, value in enumerate(key.values)
    ]
    return Referral(_shortened(answer), reason, ("; ".join(values),), unboxed)


def mark_answer(question: Question, answer: str, unboxed: bool, verify: bool) -> Mark | Referral:
    from .typed_answers import compare_typed

    verdict = compare_typed(key_of(question), answer, question.subject.lower())
    if verdict.right is None:
        return settled(referral(question, answer, unboxed, verdict.reason), verify)
    return Mark(question.points * verdict.right, verdict.right, _shortened(answer), verdict.reason, unboxed=unboxed)


def mark_program(program: str, tests: Sequence[Sequence[str]], points: float, allow_unsandboxed: bool) -> Mark:
    """Stops at the first test that fails."""
    isolation = choose_isolation(allow_unsandboxed)  # here, since this may be another machine
    extracted, figures = _shortened(program), {"sandbox": isolation.value}
    for number, (given, expected) in enumerate(tests, 1):
        room = max(LIMITS.output_bytes, 8 * len(expected))
        run = run_program(program, given, isolation, replace(LIMITS, output_bytes=room))
        fault = run.fault or (None if same_output(expected, run.output) else _difference(expected, run.output))
        if fault:
            return Mark(0.0, False, extracted, f"test {number} of {len(tests)}: the program {fault}", figures=figures)
    return Mark(points, True, extracted, f"passed {len(tests)} of {len(tests)} tests", figures=figures)


def _difference(expected: str, printed: str) -> str:
    wanted, got = ([*text.replace("\r\n", "\n").strip().split("\n"), None] for text in (expected, printed))
    line = next(index for index, pair in enumerate(zip(wanted, got, strict=False)) if pair[0] != pair[1])
    shown = ["nothing" if text is None else f"{text!r:.60}" for text in (got[line], wanted[line])]
    return f"printed {shown[0]} on line {line + 1}, where {shown[1]} is expected"


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"
