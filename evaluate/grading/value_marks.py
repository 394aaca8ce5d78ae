"""The mark for a blank or an open question: its final values against the key, part by part."""

import re

from ..records import Mark, MarkingOptions, Question, Referral
from .demands import Demands, why_only_a_panel
from .effort import allowance
from .finals import Finals, read_finals
from .labels import are_asked_for, split_label
from .markup import LONGEST, plain, squeeze
from .numbers import read_number
from .parts import key_parts
from .sight import POINTER
from .verdict import Comparer, Verdict, never_right, never_wrong
from .votes import award

_MOST_PARTS = 40  # each wrong answer is tried against every part
_UNIT_AT_END = re.compile(r"(?<=[\d}])[A-Za-z%°\u4e00-\u9fff /]+(?:\^\{\d\})?$")


def mark_values(question: Question, answer: str, options: MarkingOptions, compare: Comparer) -> Mark | Referral:
    """`answer` is the reply without its thinking."""
    parts = key_parts(question)
    finals = read_finals(answer, len(parts))
    reason = "--always-verify" if options.always_verify else why_only_a_panel(question)
    if not reason and any(POINTER.search(plain(part)) for part in parts):
        reason = "the key gives no final value for a part"
    if not reason and options.strict_box and finals.unboxed:
        return Mark(0.0, False, finals.shown, "no box, and --strict-box is set", unboxed=True)
    if reason := reason or finals.doubt:
        return Referral(finals.shown_with_rivals, reason, parts, finals.unboxed)

    demands = Demands(question)
    if finals.is_closing_claim and not _answers_the_question(finals.values[0], demands):
        return Referral(finals.shown, "no final answer found", parts, unboxed=True)
    with allowance():
        verdicts = _judge_parts(parts, finals, demands, compare)
    reasons = [verdict.reason for verdict in verdicts]
    if len(verdicts) > 1:
        reasons = [f"part {place}: {reason}" for place, reason in enumerate(reasons, 1)]
    if any(verdict.right is None for verdict in verdicts):
        return Referral(finals.shown_with_rivals, "; ".join(reasons), parts, finals.unboxed)
    right = sum(bool(verdict.right) for verdict in verdicts)
    points = round(award(question.points, right, len(parts)), 2) if right < len(parts) else float(question.points)
    return Mark(points, right == len(parts), finals.shown, "; ".join(reasons), unboxed=finals.unboxed)


def _judge_parts(parts: tuple[str, ...], finals: Finals, demands: Demands, compare: Comparer) -> list[Verdict]:
    units = demands.blank_units if len(demands.blank_units) == len(parts) else ("",) * len(parts)

    def judge(place: int, value: str) -> Verdict:
        return _judge_value(parts[place], value, units[place], demands, compare)

    verdicts = [judge(place, value) for place, value in enumerate(finals.values)]
    if finals.is_closing_claim:
        return [never_wrong(verdicts[0], "the last sentence may not be the final answer")]
    labels = [label for value in finals.values if (label := split_label(plain(value))[0])]
    if (
        len(labels) > 1
        and not are_asked_for(labels, demands.context.wording)
        and tuple(map(plain, parts)) != tuple(map(plain, finals.values))
    ):
        return [Verdict(None, "it is not clear which answer is for which part")]
    repeated = enumerate(finals.repeated, len(parts) - len(finals.repeated))  # all the parts, or the last
    if any(judge(place, value).right != verdicts[place].right for place, value in repeated):
        return [Verdict(None, "another value follows the last box")]
    if finals.rivals:
        others = [*finals.rivals, ", ".join([*finals.rivals, *finals.values])]
        # Every box must be right, or else none of them, alone or together.
        others = others[:-1] if verdicts[0].right else others
        if len(parts) > 1 or any(judge(0, other).right != verdicts[0].right for other in others):
            return [Verdict(None, "the reply gives several answers")]
    for place, value in enumerate(finals.values):
        if verdicts[place].right is not False or len(parts) == 1:
            continue
        if finals.loosely_matched or len(parts) > _MOST_PARTS:
            verdicts[place] = Verdict(None, "it is not clear which answer is for this part")
        elif any(not verdicts[other].right and judge(other, value).right for other in range(len(parts))):
            verdicts[place] = Verdict(None, "this is the answer to another part")
    return verdicts


def _judge_value(key: str, value: str, unit: str, demands: Demands, compare: Comparer) -> Verdict:
    name, rest = _split_claim(value)
    if len(name) > 1 and "=" not in key and demands.asks_for(name):
        value = rest
    is_same_form = _is_same_form(plain(key), plain(value))
    if unit and read_number(plain(key)) and not plain(key).endswith("%") and not _is_bare(value):
        key = f"{plain(key)} {unit}"  # the paper prints the unit after the blank, and the reply repeats it
    verdict = compare(key, value, demands.context)
    if verdict.right is None and _is_bare(key) != _is_bare(value) and len(key + value) < LONGEST and demands.asked_unit:
        amounts = [_UNIT_AT_END.sub("", plain(text)) for text in (key, value)]
        in_full = [f"{plain(text)} {demands.asked_unit}" if _is_bare(text) else text for text in (key, value)]
        # Both, since "2 hours" does not say how many minutes that is.
        if all(compare(one, other, demands.context).right for one, other in (amounts, in_full)):
            verdict, is_same_form = Verdict(True, "the key, in the unit that is asked for"), _is_same_form(*amounts)
    if verdict.right and not is_same_form and demands.form:
        verdict = never_right(verdict, "an equal value, but the question asks for a particular form")
    if verdict.right is False and demands.open_ended_key:
        verdict = never_wrong(verdict, "not the key, but the question may have other right answers")
    return verdict


def _split_claim(text: str) -> tuple[str, str]:
    """("a+b", "3") for "a + b = 3". The name is empty if there is none."""
    name, *rest = re.split("的值[为是]|[=为是]", plain(text), maxsplit=1)
    return (squeeze(name), rest[0]) if rest and len(text) <= LONGEST else ("", text)


def _answers_the_question(claim: str, demands: Demands) -> bool:
    name, label = _split_claim(claim)[0], split_label(claim)[0]
    return bool(name and demands.asks_for(name)) or bool(label and are_asked_for([label], demands.context.wording))


def _is_bare(value: str) -> bool:
    number = read_number(plain(value).rpartition("=")[2])
    return number is not None and number.face is None


def _is_same_form(key: str, value: str) -> bool:
    """For equal values: the same signs, though terms and factors may change places."""
    if squeeze(key) == squeeze(value):
        return True
    key, value = (re.sub(r"^[A-Za-z](?:_\{\w+\})? ?[=∈]", "", text) for text in (key, value))
    signs = [sorted(re.sub(r"[ +{}×·*]", "", text.replace(r"\frac", "/"))) for text in (key, value)]
    return signs[0] == signs[1] and "=" not in key
