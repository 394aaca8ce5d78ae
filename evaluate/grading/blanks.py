"""Marks a blank or an open question: finds the reply's final values, and compares them with the key part by part."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

from ..records import Mark, MarkingOptions, Question, Referral
from .compare import POINTER
from .extraction import FinalValues, last_step, last_value, read_finals
from .keys import key_parts, without_working, written_parts
from .markup import LONGEST, plain, split_outside_brackets, squeeze
from .numbers import is_constant, read_number
from .relations import split_name
from .sets import is_same_within, range_variable
from .steps import NO_BOX, part_points
from .units import is_quantity, is_the_only_unit
from .verdict import Comparer, Verdict, never_wrong, step_budget
from .votes import award
from .wording import Requirements, are_asked_for, split_label, why_only_a_panel

_MOST_PARTS = 40  # each wrong answer is tried against every part
_MOST_FORMULAS = 8
_EQUALS = re.compile("[=≈]")
_NUMERAL = re.compile(r"\d+(?:\.\d+)?")
_ANOTHER_STATEMENT = re.compile(r"[,;<>≤≥\u4e00-\u9fff]|(?<![\\A-Za-z])[a-z]{2,} |[\d}] [A-Za-z]$")  # "x = 5 if y = 4"
_AMOUNT = re.compile(
    r"(?P<amount>(?:[-+\d.,{}^×·/π ]|\\frac|\\sqrt)*[\d}π])(?P<ordinal>(?<=\d)(?:st|nd|rd|th)\b)?"
    r"(?P<rest> ?[%°A-Za-zμΩ\u4e00-\u9fff](?:[\w°/· '-]|\^\{-?\d\})*)?"
)
_LEADING_ZEROS = re.compile(r"^0{1,2}(?=\d{1,2}$)")  # AIME writes every answer with three digits
_DIGITS_COUNT = re.compile(
    r"\b(?:(?:last|first|final) \w+ digits|code|string|binary|password)\b|[末后].位|密码|编[号码]|进制"
)
_MAY_BE_POSITIVE = re.compile(
    r"positive|negative|length|radius|area|probability|[正负][实数]|半径|[边周棱]长|面积|概率|离心率"
)
_MAY_BE_RADIANS = re.compile(r"\A-?[0-6](?:\.\d+)? |\A\S*π|radian|弧度")
_MONEY, _OTHER_MONEY = re.compile("dollar|元|yuan"), re.compile(r"\bcents?\b|thousand|illion|[万亿]|\d ?角")
_HAS_MEMBERS = re.compile(r"[,;<>≤≥或∪]|\bor\b|^\(?[a-e]\)?$")
_OPENED = str.maketrans("[]", "()")


def mark_values(question: Question, answer: str, options: MarkingOptions, compare: Comparer) -> Mark | Referral:
    """`answer` is the reply without its thinking."""
    for_judges = key_parts(question)
    question = replace(question, answer=tuple(map(without_working, question.answer)))
    parts = written_parts(question)
    finals = read_finals(answer, len(parts), question.text)
    reason = "--always-verify" if options.always_verify else why_only_a_panel(question)
    if not reason and any(POINTER.search(plain(part)) for part in parts):
        reason = "the key gives no final value for a part"
    if not reason and options.strict_box and finals.unboxed:
        return Mark(0.0, False, finals.shown, NO_BOX, unboxed=True)
    if reason := reason or finals.why_unsure:
        return Referral(finals.shown_with_rivals, reason, for_judges, finals.unboxed)

    asked = Requirements(question)
    if finals.is_closing_claim and not _answers_the_question(finals.values[0], asked):
        return Referral(finals.shown, "no final answer found", for_judges, unboxed=True)
    with step_budget():
        verdicts = _judge_parts(parts, finals, asked, compare)
    if len(for_judges) > len(parts):
        verdicts = [never_wrong(verdicts[0], "some of the sub-questions may be answered rightly")]
    reasons = [verdict.reason for verdict in verdicts]
    if len(verdicts) > 1:
        reasons = [f"part {place}: {reason}" for place, reason in enumerate(reasons, 1)]
    if any(verdict.right is None for verdict in verdicts):
        return Referral(finals.shown_with_rivals, "; ".join(reasons), for_judges, finals.unboxed)
    right = sum(bool(verdict.right) for verdict in verdicts)
    points = round(award(question.points, right, len(parts)), 2) if right < len(parts) else float(question.points)
    mark = Mark(points, right == len(parts), finals.shown, "; ".join(reasons), unboxed=finals.unboxed)
    if question.marking_scheme or part_points(question):
        return replace(mark, right_parts=tuple(bool(verdict.right) for verdict in verdicts))
    return mark


def _judge_parts(parts: tuple[str, ...], finals: FinalValues, asked: Requirements, compare: Comparer) -> list[Verdict]:
    units = asked.blank_units if len(asked.blank_units) == len(parts) else ("",) * len(parts)

    def judge(place: int, value: str) -> Verdict:
        return _judge_value(parts[place], value, units[place], asked, compare)

    verdicts = [judge(place, value) for place, value in enumerate(finals.values)]
    if finals.is_closing_claim:
        return [never_wrong(verdicts[0], "the last sentence may not be the final answer")]
    if len(parts) == 1 and finals.labels and are_asked_for(finals.labels, asked.context.wording):
        together = judge(0, ", ".join([*finals.rivals, *finals.values]))  # one key for several blanks
        if together.right:
            return [together]
    if why := _why_the_labels_are_unclear(parts, finals, asked) or _why_other_values_matter(
        parts, finals, verdicts, judge
    ):
        return [Verdict(None, why)]
    for place, value in enumerate(finals.values):
        if verdicts[place].right is not False or len(parts) == 1:
            continue
        if finals.loosely_matched or len(parts) > _MOST_PARTS:
            verdicts[place] = Verdict(None, "it is not clear which answer is for this part")
        elif any(not verdicts[other].right and judge(other, value).right for other in range(len(parts))):
            verdicts[place] = Verdict(None, "this is the answer to another part")
    return verdicts


def _why_the_labels_are_unclear(parts: tuple[str, ...], finals: FinalValues, asked: Requirements) -> str:
    inside = [label for value in finals.values if (label := split_label(plain(value))[0])]
    is_the_key = tuple(map(plain, parts)) == tuple(map(plain, finals.values))
    if len(inside) > 1 and not is_the_key and not are_asked_for(inside, asked.context.wording):
        return "it is not clear which answer is for which part"
    if len(set(finals.labels)) > 1 and are_asked_for(finals.labels[::-1], asked.context.wording):
        return "the parts are answered out of order"
    return ""


def _why_other_values_matter(
    parts: tuple[str, ...], finals: FinalValues, verdicts: list[Verdict], judge: Callable[[int, str], Verdict]
) -> str:
    repeated = enumerate(finals.repeated, len(parts) - len(finals.repeated))  # all the parts, or the last
    if any(judge(place, value).right != verdicts[place].right for place, value in repeated):
        return "another value follows the last box"
    right = verdicts[0].right
    if right is False and any(judge(0, last_value(step)).right for step in finals.steps):
        return "an earlier box holds the key"
    # Every box must be right, or else none of them, alone or together.
    others = list(finals.rivals)
    if others and not right and not read_number(plain(parts[0])):
        others.append(", ".join([*finals.rivals, *finals.values]))
    if others and (len(parts) > 1 or any(judge(0, other).right != right for other in others)):
        return "the reply gives several answers"
    return ""


def _judge_value(key: str, value: str, unit: str, asked: Requirements, compare: Comparer) -> Verdict:
    """`unit` is what the paper prints after the blank."""
    if max(len(key), len(value)) > LONGEST:
        return compare(key, value, asked.context)
    key, value = plain(key), plain(value)
    name, rest = _split_claim(value)
    if len(name) > 1 and "=" not in key + rest and asked.asks_for(name):
        value = rest
    if not _is_simplest(value) and not _is_same_form(key, value) and asked.asks_to_compute(squeeze(value)):
        return Verdict(False, "it only copies the question's expression")
    has_unit = unit and read_number(key) and not key.endswith("%") and not _is_bare(value)
    in_full = f"{key} {unit}" if has_unit else key
    verdict = compare(in_full, value, asked.context)
    if verdict.right is None and (result := _result_of_working(value, asked)):
        value, verdict = result, compare(in_full, result, asked.context)
    if verdict.right is None and (amounts := _equal_amounts(key, value, asked, compare)):
        (key, value), verdict = amounts, Verdict(True, "the key, but for what goes without saying")
    if verdict.right:
        return Verdict(None, why) if (why := _why_equal_may_not_do(key, value, asked, compare)) else verdict
    verdict = _compare_as_ranges(key, value, asked, compare) or verdict
    if verdict.right is False and asked.open_ended_key:
        return Verdict(None, "not the key, but the question may have other right answers")
    return verdict


def _result_of_working(value: str, asked: Requirements) -> str:
    """The 7 of "5x = 35 ⇒ x = 7" and of "a + b = 3 + 4 = 7", if the question asks for x or a + b."""
    step = last_step(value)
    name, *members = split_outside_brackets(step, _EQUALS)[0]
    if not members or not _answers_the_question(f"{name}={members[-1]}", asked):
        return ""
    *working, result = members
    is_a_plain_chain = not any(read_number(member) or _ANOTHER_STATEMENT.search(member) for member in working)
    return result if is_a_plain_chain and "≈" not in step and working else step


def _equal_amounts(key: str, value: str, asked: Requirements, compare: Comparer) -> tuple[str, str] | None:
    """The two numbers, if they are equal and one side only adds zeros, or a unit or words that go without saying."""
    (key_name, key), (name, value) = split_name(key), split_name(value)
    wanted, given = _AMOUNT.fullmatch(key), _AMOUNT.fullmatch(value)
    if not wanted or not given or (wanted["rest"] and given["rest"]) or "" != key_name != name != "":
        return None
    amounts = wanted["amount"], given["amount"]
    rest = (wanted["rest"] or given["rest"] or "").strip()
    if wanted["ordinal"] or given["ordinal"]:
        is_understood = not rest or asked.repeats_words(rest)
    elif rest:
        is_understood = _goes_without_saying(rest, amounts[0], bool(wanted["rest"]), asked, compare)
    else:
        amounts = _LEADING_ZEROS.sub("", amounts[0]), _LEADING_ZEROS.sub("", amounts[1])
        is_understood = amounts != (key, value) and not _DIGITS_COUNT.search(asked.context.question)
    return amounts if is_understood and compare(*amounts, asked.context).right else None


def _goes_without_saying(words: str, amount: str, is_the_keys: bool, asked: Requirements, compare: Comparer) -> bool:
    context = asked.context
    words = "°" if words in ("degrees", "度") else words
    is_a_unit = words in ("%", "°") or is_quantity(f"12 {words}", replace(context, subject="physics"))
    if is_a_unit and asked.asked_unit:  # "2 hours" does not say how many minutes that is
        return bool(compare(f"12 {asked.asked_unit}", f"12 {words}", context).right)
    if words == "°":
        return context.may_be_math and not _MAY_BE_RADIANS.search(f"{amount} {context.question}")
    if is_a_unit:  # the sciences may take a point off for a missing unit
        return (context.is_math or not is_the_keys) and is_the_only_unit(words, context)
    if _MONEY.match(words):
        return asked.repeats_words(words) and not _OTHER_MONEY.search(context.question)
    is_what_is_counted = bool(asked.asked_unit) and asked.asked_unit.removesuffix("s") in words
    if is_the_keys and words.isascii() and not is_what_is_counted:  # the key's word may be half of the answer
        return False
    counts_something_else = asked.asked_unit.endswith("s") and asked.asked_unit != "does" and not is_what_is_counted
    return asked.repeats_words(words) and not counts_something_else


def _why_equal_may_not_do(key: str, value: str, asked: Requirements, compare: Comparer) -> str:
    """Where the task is to compute, solve or rewrite, the question's own expression equals the key too."""
    if _is_same_form(key, value):
        return ""
    if asked.form:
        return "an equal value, but the question asks for a particular form"
    if _HAS_MEMBERS.search(key):
        return ""
    context = asked.context
    wanted, (*lefts, result) = split_outside_brackets(key, _EQUALS)[0][-1], split_outside_brackets(value, _EQUALS)[0]
    if lefts and not any(split_name(f"{side}=0")[0] for side in (*lefts, result)):
        if split_name(key)[0] and read_number(wanted) and context.question and not context.wants_equation:
            return "an equation that is not solved"
        is_an_identity = context.may_be_math and "=" not in key and not is_constant(wanted, context)
        if is_an_identity and not _is_same_form(wanted, result):
            return "an identity whose right side is not written as the key is"
    if _is_same_form(wanted, result) or _is_simplest(result):
        return ""
    numerals = set(_NUMERAL.findall(result))
    is_only_set_up = read_number(wanted) and len(numerals) > 1 and numerals <= set(_NUMERAL.findall(context.question))
    is_undivided = context.question and wanted.lstrip("-").isdigit() and read_number(result)
    by_value = replace(context, wants_working_out=False, question="")
    is_in_the_question = (
        squeeze(formula) == squeeze(result) or (context.may_be_math and compare(wanted, formula, by_value).right)
        for formula in asked.formulas[-_MOST_FORMULAS:]
    )
    is_unfinished = is_only_set_up or is_undivided or any(is_in_the_question)
    return "an equal value, but perhaps only the question's own expression" if is_unfinished else ""


def _is_simplest(text: str) -> bool:
    """A decimal, or a fraction or mixed number in its lowest terms."""
    text = re.sub(r"^-?\d+(?: ?(?=\\frac)| (?=\d+/))", "", text)
    number = read_number(text.removesuffix("°"))
    terms = [int(term) for term in _NUMERAL.findall(text)] if number and number.step is None else []
    return number is not None and (len(terms) != 2 or (math.gcd(*terms) == 1 and terms[1] > 1))


def _compare_as_ranges(key: str, value: str, asked: Requirements, compare: Comparer) -> Verdict | None:
    """A key may leave out what the question states: m < 4 is 0 < m < 4, if m is positive."""
    if not re.search(r"[<>≤≥≠∞]|[(\[].*,", key):
        return None
    context = asked.context
    if asked.monotonic_interval and compare(key.translate(_OPENED), value, context).right:
        return Verdict(True, "the same interval, without its ends")
    named = {range_variable(text, context) for text in (key, value)}
    if None in named or len(variables := {name for name in named if name}) > 1:
        return None
    variable = variables.pop() if variables else asked.variable
    bounds = asked.bounds(variable) if variable else []
    if _MAY_BE_POSITIVE.search(context.wording):
        bounds += [("x>0", False), ("x≥0", False)]
    found = [(holds, *is_same_within(key, value, bound, context, compare)) for bound, holds in bounds]
    if any(map(all, found)):
        return Verdict(True, "the same range, within the one that the question states")
    if any(is_same for _, is_same, _ in found):
        return Verdict(None, "the ranges differ only where the question may rule values out")
    return None


def _split_claim(text: str) -> tuple[str, str]:
    """("a+b", "3") for "a + b = 3". The name is empty if there is none."""
    name, *rest = re.split("的值[为是]|[=为是]", plain(text), maxsplit=1)
    return (squeeze(name), rest[0]) if rest and len(text) <= LONGEST else ("", text)


def _answers_the_question(claim: str, asked: Requirements) -> bool:
    name, label = _split_claim(claim)[0], split_label(claim)[0]
    return bool(name and asked.asks_for(name)) or bool(label and are_asked_for([label], asked.context.wording))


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
