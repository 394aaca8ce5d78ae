"""Marking one PolyMath reply, and measuring its language, in a process that can be killed."""

from dataclasses import dataclass, replace

from ...grading import find_boxes, warm_up
from ...grading.compare import compare_values
from ...grading.verdict import Verdict
from ...records import Mark, Question, Referral, Reply
from ..undecided import settled

THINKING, ANSWER = "thinking_lang_cons", "answer_lang_cons"
TOLERANCE = 1e-4


@dataclass(frozen=True)
class WarmUp:
    language: str

    def __call__(self) -> None:
        from .languages import load_detector

        warm_up()
        load_detector(self.language)


def consistency(question: Question, reply: Reply) -> dict[str, bool]:
    from .languages import is_consistent

    language = question.extra["language"]
    return {THINKING: is_consistent(reply.reasoning, language), ANSWER: is_consistent(reply.text, language)}


def mark_reply(question: Question, reply: Reply, always_verify: bool, verify_undecided: bool) -> Mark | Referral:
    boxes = find_boxes(reply.text)
    verdict = Verdict(None, "--always-verify")
    if boxes and not always_verify:
        verdict = compare_answer(question.answer[0], boxes[0], question.extra["language"], question.text)
    result = conclusion(question, reply, verdict, always_verify or verify_undecided)
    return replace(result, figures={**result.figures, **consistency(question, reply)})


def conclusion(question: Question, reply: Reply, verdict: Verdict, verify: bool) -> Mark | Referral:
    boxes = find_boxes(reply.text)
    if not boxes:
        return Mark(0.0, False, "", "the answer has no box" if reply.text.strip() else "the answer is empty")
    if verdict.right is None:
        return settled(Referral(boxes[0][:300], verdict.reason, question.answer), verify)
    return Mark(question.points * verdict.right, verdict.right, boxes[0][:300], verdict.reason)


def compare_answer(key: str, answer: str, language: str, question: str = "") -> Verdict:
    """In German, 1.500 is 1500 by local custom and 1.5 by the custom of most models, so either reading counts."""
    from .local_numbers import number_readings, western_digits, without_words

    answer = without_words(answer, key)
    is_list = "," in key and not number_readings(key, language)
    keys = number_readings(key, language)[:1] if "," in key else []
    readings = [] if is_list else number_readings(answer, language)
    verdicts = [
        compare_values(wanted, given, relative_tolerance=TOLERANCE, question=question)
        for wanted in keys or [key]
        for given in readings or [western_digits(answer)]
    ]
    if keys and not any(verdict.right for verdict in verdicts) and "," in answer and not readings:
        verdicts.append(
            compare_values(key, western_digits(answer), relative_tolerance=TOLERANCE)
        )  # the key 1,5 as a list
    return next((verdict for verdict in verdicts if verdict.right), verdicts[0])
