"""Compares one answer with one key, by the first rule that knows their kind.

Each rule takes plain text, and returns None for what is not of its kind.
"""

import re
from dataclasses import dataclass
from itertools import accumulate

from .markup import LONGEST, plain, split_outside_brackets, squeeze
from .numbers import compare_expressions, compare_numbers, read_number
from .relations import (
    compare_conditioned,
    compare_equalities,
    compare_orderings,
    compare_restated,
    has_own_order,
    mentions,
    renamed,
)
from .sets import (
    compare_congruences,
    compare_lists,
    compare_ratios,
    compare_regions,
    compare_series,
    compare_sets,
    compare_tuples,
)
from .units import compare_quantities
from .verdict import Context, TooCostly, Unreadable, Verdict, never_wrong, spend, step_budget
from .wording import split_label, without_for_every, without_labels
from .words import compare_chemistry, compare_genotypes, compare_listed_options, compare_selections, compare_words


def compare_values(
    key: str, answer: str, *, subject: str = "math", relative_tolerance: float | None = None, question: str = ""
) -> Verdict:
    """Whether `answer` is the key's value, both in LaTeX or plain text. `Verdict.right` is None if no rule can tell.

    With `relative_tolerance`, marking is a competition's: a decimal within it is right and one outside it is wrong,
    significant figures do not count, and (1, 3) is the range 1 < x < 3.
    """

    is_competition = relative_tolerance is not None
    context = Context(subject.lower(), relative_tolerance, lists_roots=is_competition, question=question)
    return compare_in_context(key, answer, context)


_WHOLE_TEXT_RULES = (
    compare_words,
    compare_listed_options,
    compare_selections,
    compare_genotypes,
    compare_chemistry,
    compare_congruences,
)
_RULES_WITH_MEMBERS = (
    compare_restated,
    compare_series,
    compare_regions,
    compare_conditioned,
    compare_lists,
    compare_sets,
    compare_orderings,
    compare_equalities,
    compare_tuples,
    compare_ratios,
)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_E_NOTATION = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)[eE]([+-]?\d{1,3})(?![\d.])")
_EULER_OR_TEN = re.compile(r"-?(?<![\d.])[2-9]e[+-][1-9]")
_EULER = re.compile(r"(?<![A-Za-z])e(?![A-Za-z])")
_RANGE_OR_SPELLINGS = re.compile(
    r"\d+-\d+|[\d.]+-\d+\.\d+\D*|.*(?:\.\d+|\}\{\d+\})/(?:\d|\\frac).*|.*/\d+\.\d+"
)  # 1.4-1.6, 0.5/50%
# 10-20, 5% - 10% or 10-20 m. With its letter, 2-3i is algebra all the same.
_DASHED = re.compile(r"(?:[\d.]+ ?(?:[%°]|[A-Za-z]+ )? ?- ?)+[\d.]+(?P<rest> ?[%°]| ?(?P<letters>[A-Za-zμΩ°][^-+]*))?")
_WORD = re.compile(r"(?:\([A-J]\) ?)?\(?[A-Z]?(?=[a-z]*[aeiou])[a-z]{4,}\)?")  # also as an option: (D) Decurrent
_PROSE = re.compile(r"[\u4e00-\u9fff]{2}|(?<![\\{])\b[a-z]{3,} [a-z]{3}")
_MULTIPLE_OF_PI = re.compile(r"(?<![A-Za-z\\])([kmn]) ?π|π ?([kmn])(?![A-Za-z])")
_DEEPEST = 20


def compare_in_context(key: str, answer: str, context: Context) -> Verdict:
    try:
        with step_budget():
            return compare_quickly(key, answer, context) or _compare_spellings(plain(key), plain(answer), context)
    except (TooCostly, RecursionError):
        return Verdict(None, "no rule applies: it is too costly to evaluate")


def _compare_spellings(key: str, answer: str, context: Context) -> Verdict:
    if max(map(_depth, (key, answer))) > _DEEPEST:
        return Verdict(None, "nested too deeply for a rule")
    if context.may_be_math and _EULER_OR_TEN.fullmatch(key) and not _EULER.search(answer):
        return Verdict(None, "e may be Euler's number or a power of ten")
    if not (context.may_be_math and (_EULER_OR_TEN.search(key) or _EULER.search(_E_NOTATION.sub("", key)))):
        key, answer = (_E_NOTATION.sub(r"\1×10^{\2}", text) for text in (key, answer))
    if reading := _compare_reading(key, answer):
        return reading
    key, answer = without_for_every(key), without_for_every(answer)
    answer = _with_the_keys_integer(key, answer, context)
    if has_own_order(answer, key, context):
        return Verdict(None, "the unknowns may be in another order than the key's")
    if (unlabelled := without_labels(answer, key, context.wording if split_label(answer)[0] else "")) != answer:
        return never_wrong(_compare_spellings(key, unlabelled, context), "a labelled value that is not the key")
    spellings = _read_spellings(key)
    verdicts = [_compare(*_without_commas(spelling, answer, context), context) for spelling in spellings.texts]
    verdict = max(verdicts, key=lambda one: (False, None, True).index(one.right))
    if verdict.right is False and _is_ambiguous_comma(key, answer):
        return Verdict(None, "the comma may separate thousands, decimals or values")
    if verdict.right is None and _PROSE.search(key + " ; " + answer):
        verdict = Verdict(None, "words that no rule can compare")
    if _RANGE_OR_SPELLINGS.fullmatch(squeeze(key)) and context.tolerance is None:
        return never_wrong(verdict, "the key may be a range, or several spellings")
    return verdict if spellings.are_all else never_wrong(verdict, "the key is only one of the right answers")


def _with_the_keys_integer(key: str, answer: str, context: Context) -> str:
    """In a general solution any free letter will do: "nπ, n ∈ Z" for kπ."""
    wanted, given = (set(_MULTIPLE_OF_PI.findall(text)) for text in (key, answer))
    if not (context.is_math and context.question and len(wanted) == 1 == len(given)):
        return answer
    old, new = "".join(given.pop()), "".join(wanted.pop())
    if "∈" not in key:
        answer = re.sub(rf",? ?\(?{old} ?∈ ?Z\)?$", "", answer)
    return answer if mentions(context.wording, old) else renamed(answer, old, new) or answer


def _compare(key: str, answer: str, context: Context) -> Verdict:
    spend(20 + (len(key) + len(answer)) // 2)
    if verdict := _compare_plainly(key, answer, context):
        return verdict
    try:
        if not key or not answer:
            raise Unreadable("a value is missing")
        for rule in _WHOLE_TEXT_RULES:
            if verdict := rule(key, answer, context):
                return verdict
        for rule_with_members in _RULES_WITH_MEMBERS:
            if verdict := rule_with_members(key, answer, context, _compare):
                return verdict
        quantity, dashed = compare_quantities(key, answer, context), _DASHED.fullmatch(key)
        if dashed and (quantity or not dashed["letters"] or (dashed["rest"][0] == " " and _DASHED.fullmatch(answer))):
            return Verdict(None, "the key may be a range, a score or an order, and not a subtraction")
        if quantity:
            return quantity
        if _may_not_be_algebra(key, answer, context):
            return Verdict(None, "other words or letters than the key's")
        return compare_expressions(key, answer, context)
    except Unreadable as why:
        return Verdict(None, f"no rule applies: {why}")


def _may_not_be_algebra(key: str, answer: str, context: Context) -> bool:
    """RNA is not the product of R, N and A, nor is the current ab the current ba."""
    if all(re.fullmatch(r"(?:[A-Za-z' ]|_\{\w+\})+", text) for text in (key, answer)):
        return True
    if all(_WORD.fullmatch(text) for text in (key, answer)):
        return True
    letters = set(re.findall("[A-Za-z]", re.sub(r"\\[a-z]+", "", key + " " + answer)))
    if context.subject in ("math", "physics") or not letters or (len(letters) == 1 and min(letters).islower()):
        return False
    if context.may_be_math and "".join(letters).islower() and not letters <= set("spdf"):  # sp^3
        return False
    if re.search(r"[A-Z]{2}|\[|\([A-Z]", key + " " + answer):  # [CO], c(CO) or a genotype
        return True
    return not all(re.search(r"/|\\frac|\\sqrt", text) for text in (key, answer))


def _depth(text: str) -> int:
    return max(accumulate((character in "([{⟨") - (character in ")]}⟩") for character in text), default=0)


def _without_commas(key: str, answer: str, context: Context) -> tuple[str, str]:
    """A comma is part of a number only where the other side shows that one number is meant."""

    def joined(text: str, other: str, decimal_comma: bool) -> str:
        if re.search(r"[,;、或和±]|\b(?:or|and)\b", other) or re.search(r"[(\[]|\\\{", text):
            return text
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
        return text.replace(",", ".") if decimal_comma and _DECIMAL_COMMA.fullmatch(text) else text

    is_competition = context.tolerance is not None
    return joined(key, answer, is_competition), joined(answer, key, is_competition)


def _is_ambiguous_comma(key: str, answer: str) -> bool:
    numbers = [read_number(squeeze(text).replace(",", ".")) for text in (key, answer)]
    return numbers[0] is not None and numbers[1] is not None and numbers[0].value == numbers[1].value


# Comparisons that evaluate nothing: identical text, and two plain numbers

# A key that points elsewhere, so that copying it proves nothing.
POINTER = re.compile(
    r"见(?:解析|解答|详解|答案|[上下右左]?图)|详见|如[上下右左]?图|^略$|^\(?(?:答案不唯一|合理即可)\)?$|[(图明]略|证明|得证|证毕|\\includegraphics|!\[|<img"
    r"|\b(?:see|refer to|as shown|as in|omitted|proofs?|proved|proven|QED)\b",
    re.IGNORECASE,
)
_FRACTION_AS_ARGUMENT = re.compile(r"(?:(?<=\()|(?<=\(-))\\frac\{(\d+)\}\{(\d+)\}(?=\))")
_METRE_TIMES_UNIT = re.compile(r"\d ?m [sNJWAVCFHTΩ]$")


def compare_quickly(key: str, answer: str, context: Context) -> Verdict | None:
    """None if something would have to be evaluated."""
    if max(len(key), len(answer)) > LONGEST:
        return Verdict(None, "too long for a rule")
    key, answer = plain(key), plain(answer)
    if not key or POINTER.search(key):
        return Verdict(None, "the key gives no final value")
    return _compare_plainly(key, answer, context)


def _compare_plainly(key: str, answer: str, context: Context) -> Verdict | None:
    if key and _FRACTION_AS_ARGUMENT.sub(r"\1/\2", squeeze(key)) == _FRACTION_AS_ARGUMENT.sub(
        r"\1/\2", squeeze(answer)
    ):
        if bool(_METRE_TIMES_UNIT.search(key)) != bool(_METRE_TIMES_UNIT.search(answer)):
            return Verdict(None, "the m may be a metre, or the prefix milli")
        return Verdict(True, "the same as the key")
    wanted, given = read_number(key), read_number(answer)
    return compare_numbers(wanted, given, context) if wanted and given else None


# The answers that one key allows, once its notes to the marker are taken off

_MOST_SPELLINGS = 4
_CHINESE = r"[\u4e00-\u9fff]"
_ONE_EXAMPLE = re.compile(
    r"[ ,;(]*(?:答案不[唯惟]一|(?:the )?answers? (?:is not unique|may vary)|not unique)[^()]*\)?", re.I
)
# "The greatest speed is" before a key's value, unless it says more than what the value is.
_LEAD_IN = re.compile(
    rf"(?=.{{0,20}}{_CHINESE}{{2}})[^,;=<>≤≥为是]{{2,60}}[为是]:?|The [A-Za-z ]{{2,60}}? is |[Oo]nly "
)
_SAYS_MORE = re.compile(r"[不无至约且并向或和]|存在|分别|\b(?:not|and|or|when|if|no)\b")
_OR_ELSE = re.compile(r"(?P<main>.*[^ ]) ?\((?:或者?|or\b) ?(?P<other>[^()]+?)(?:也可|均可)?\)")
_ANY_ONE = re.compile(r"(.*)\((?:[写答填]出?(?:其中)?一[个种]即可|任[写选填](?:其一|一[个种])(?:即可)?|均可)\)")
_OR = re.compile("或者?")
_HAS_MEMBERS = re.compile(r"[,;、和或且=<>≤≥]|\b(?:and|or)\b")
_OPTIONAL_WORD = re.compile(rf"{_CHINESE}*\((?![或不填答写选每]){_CHINESE}{{1,3}}\){_CHINESE}*")
_SPAN = r"(?P<low>\d+\.\d+)[～-](?P<high>\d+\.\d+)"
_WILL_DO = "(?:之间|范围内)?[均都皆](?:可以?|对|正确|给分|得分)"
_READINGS = (re.compile(rf"(?P<main>[\d.]+)\({_SPAN}(?:{_WILL_DO})?\)"), re.compile(rf"{_SPAN}\(?{_WILL_DO}\)?"))


@dataclass(frozen=True)
class _Spellings:
    texts: tuple[str, ...]
    are_all: bool  # so an answer that matches none is wrong


def _read_spellings(key: str) -> _Spellings:
    """`key` is plain text."""
    key = key.removeprefix("【答案】")
    example = _ONE_EXAMPLE.sub("", key)
    written = [_without_lead_in(plain(text)) for text in re.split("# ?#", example)[:_MOST_SPELLINGS]]
    variants = [variant for text in written for variant in _variants(text)]
    return _Spellings((*written, *variants), are_all=example == key and not variants)


def _compare_reading(key: str, answer: str) -> Verdict | None:
    """Such as 6.124 for "6.125 (6.123～6.127)". A bare "2.0～8.0" may itself be the answer, so it allows nothing."""
    given = read_number(answer)
    for reading in (pattern.fullmatch(squeeze(key)) for pattern in _READINGS):
        if given and reading and (low := read_number(reading["low"])) and (high := read_number(reading["high"])):
            if low.step == given.step == high.step and low.value <= given.value <= high.value:
                return Verdict(True, "a reading that the key allows")
            # Far from the span, but not so far that it may be in another unit.
            if not low.value * 0.9 <= given.value <= high.value * 1.1 and low.value / 8 < given.value < high.value * 8:
                return Verdict(False, "a reading outside the key's span")
    return None


def _without_lead_in(key: str) -> str:
    lead_in = _LEAD_IN.match(key)
    value = key[lead_in.end() :].strip() if lead_in and not _SAYS_MORE.search(lead_in[0]) else ""
    return value if value and not re.search(f"{_CHINESE}|[,;]", re.sub(r"[(\[].*[)\]]", "", value)) else key


def _variants(key: str) -> list[str]:
    """What brackets offer: "1 或 3 (写出一个即可)", "π/6 (或 30°)", "(负)反馈调节"."""
    if found := _ANY_ONE.fullmatch(key):
        members = split_outside_brackets(found[1], _OR)[0][:_MOST_SPELLINGS]
        return [] if any(re.search(f"{_CHINESE}|[,;、]", member) for member in members) else members
    if found := _OR_ELSE.fullmatch(key):
        main, other = found["main"], found["other"].strip()
        # In "促进细胞伸长(或生长)" the bracket replaces only the last word.
        is_wording = re.search(f"{_CHINESE}|[a-z]{{3}} [a-z]{{3}}", main) and len(other) < len(main)
        return [main] if is_wording or _HAS_MEMBERS.search(main + other) else [main, other]
    return [re.sub("[()]", "", key)] if _OPTIONAL_WORD.fullmatch(key) else []
