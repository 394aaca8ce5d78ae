"""Compares one answer with one key, by the first rule that knows their kind."""

import re
from itertools import accumulate

from .effort import TooCostly, allowance, spend
from .labels import split_label, without_for_every, without_labels
from .markup import plain, squeeze
from .numbers import read_number
from .sight import compare_at_sight, compare_plainly
from .spellings import is_allowed_reading, read_spellings
from .values.chemistry import compare_chemistry
from .values.congruences import compare_congruences
from .values.expressions import compare_expressions
from .values.groups import compare_lists, compare_sets
from .values.names import has_own_order
from .values.regions import compare_regions
from .values.relations import compare_conditioned, compare_equalities, compare_orderings, compare_restated
from .values.series import compare_series
from .values.tuples import compare_ratios, compare_tuples
from .values.units import compare_quantities
from .values.words import compare_genotypes, compare_listed_options, compare_selections, compare_words
from .verdict import Context, Unreadable, Verdict, never_wrong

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
_PROSE = re.compile(r"[\u4e00-\u9fff]{2}|(?<![\\{])\b[a-z]{3,} [a-z]{3}")
_DEEPEST = 20


def compare_in_context(key: str, answer: str, context: Context) -> Verdict:
    try:
        with allowance():
            return compare_at_sight(key, answer, context) or _compare_spellings(plain(key), plain(answer), context)
    except (TooCostly, RecursionError):
        return Verdict(None, "no rule applies: it is too costly to evaluate")


def _compare_spellings(key: str, answer: str, context: Context) -> Verdict:
    if max(map(_depth, (key, answer))) > _DEEPEST:
        return Verdict(None, "nested too deeply for a rule")
    if context.may_be_math and _EULER_OR_TEN.fullmatch(key) and not _EULER.search(answer):
        return Verdict(None, "e may be Euler's number or a power of ten")
    if not (context.may_be_math and (_EULER_OR_TEN.search(key) or _EULER.search(_E_NOTATION.sub("", key)))):
        key, answer = (_E_NOTATION.sub(r"\1×10^{\2}", text) for text in (key, answer))
    if is_allowed_reading(key, answer):
        return Verdict(True, "a reading that the key allows")
    key, answer = without_for_every(key), without_for_every(answer)
    if has_own_order(answer, key, context):
        return Verdict(None, "the unknowns may be in another order than the key's")
    if (unlabelled := without_labels(answer, key, context.wording if split_label(answer)[0] else "")) != answer:
        return never_wrong(_compare_spellings(key, unlabelled, context), "a labelled value that is not the key")
    spellings = read_spellings(key)
    verdicts = [_compare(*_without_commas(spelling, answer, context), context) for spelling in spellings.texts]
    verdict = max(verdicts, key=lambda one: (False, None, True).index(one.right))
    if verdict.right is False and _is_ambiguous_comma(key, answer):
        return Verdict(None, "the comma may separate thousands, decimals or values")
    if verdict.right is None and _PROSE.search(key + " ; " + answer):
        verdict = Verdict(None, "words that no rule can compare")
    if _RANGE_OR_SPELLINGS.fullmatch(squeeze(key)) and context.tolerance is None:
        return never_wrong(verdict, "the key may be a range, or several spellings")
    return verdict if spellings.are_all else never_wrong(verdict, "the key is only one of the right answers")


def _compare(key: str, answer: str, context: Context) -> Verdict:
    spend(20 + (len(key) + len(answer)) // 2)
    if verdict := compare_plainly(key, answer, context):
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
        if verdict := compare_quantities(key, answer, context):
            return verdict
        if _may_not_be_algebra(key, answer, context):
            return Verdict(None, "other words or letters than the key's")
        return compare_expressions(key, answer, context)
    except Unreadable as why:
        return Verdict(None, f"no rule applies: {why}")


def _may_not_be_algebra(key: str, answer: str, context: Context) -> bool:
    """RNA is not the product of R, N and A, nor is the current ab the current ba."""
    if all(re.fullmatch(r"(?:[A-Za-z' ]|_\{\w+\})+", text) for text in (key, answer)):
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
