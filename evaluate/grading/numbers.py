"""Compares numbers, expressions and equations, and says when a difference is more than rounding."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import product, tee

from .arithmetic import Pair, as_fraction, evaluate_pair, points, sample
from .latex import UNKNOWN_BASE, Node, apply, negative, number, read_expression
from .markup import squeeze
from .verdict import Context, Unreadable, Verdict, never_wrong

ROUNDED = Verdict(None, "close to the key, so rounding or a tolerance decides")
_DIFFERENT = Verdict(False, "a different number")
_ROUNDING_ERROR = Fraction(1, 200)
_MEASURING_ERROR = Fraction(1, 20)  # covers g = 9.8 against 10, and a scale read by eye

_DECIMAL = re.compile(
    r"(?P<sign>[+-]?)(?P<mantissa>(?:0|[1-9][0-9]{0,299})(?:\.[0-9]{1,300})?|\.[0-9]{1,300})"
    r"(?:[×·*]10\^\{(?P<power>[+-]?[0-9]{1,3})\})?(?P<percent>%?)"
)
_WANTS_DECIMALS = re.compile(r"decimal|percent|calculator|evaluate|convert|小数|百分|计算器|化[成为]", re.IGNORECASE)
_EXACT = re.compile(r"exact|fraction|radical|in terms of|closed form|[精准]确值|分数|根[号式]", re.IGNORECASE)
_FULL_DECIMAL = Fraction(1, 10**11)
_WHOLE = r"([0-9]{1,300})"
_FRACTION = re.compile(rf"([+-]?)(?:{_WHOLE}/{_WHOLE}|\\frac\{{{_WHOLE}\}}\{{{_WHOLE}\}}|\\frac([0-9])([0-9]))")


@dataclass(frozen=True)
class Number:
    value: Fraction
    step: Fraction | None = None  # what the last written digit is worth; None for a fraction or an expression
    digits: str = ""  # the significant ones
    is_decimal: bool = False
    face: Fraction | None = None  # the number as written, before a percent sign, a degree sign or a power of ten

    @property
    def as_written(self) -> "Number":
        """23.6 for 23.6%."""
        return self.times(self.face / self.value) if self.face and self.value else self

    def times(self, factor: Fraction) -> "Number":
        return replace(self, value=self.value * factor, step=self.step and self.step * factor, face=None)


@lru_cache(maxsize=512)
def read_number(text: str) -> Number | None:
    text = squeeze(text)
    if found := _FRACTION.fullmatch(text):
        top, bottom = (int(group) for group in found.groups()[1:] if group)
        return Number(Fraction(-top if found[1] == "-" else top, bottom)) if bottom else None
    if not (found := _DECIMAL.fullmatch(text)):
        return None
    face = Fraction(found["sign"] + found["mantissa"])
    scale = Fraction(10) ** int(found["power"] or 0) / (100 if found["percent"] else 1)
    places = len(found["mantissa"].partition(".")[2])
    digits = found["mantissa"].replace(".", "").lstrip("0")
    return Number(face * scale, scale / 10**places, digits, places > 0 or scale != 1, face if scale != 1 else None)


def compare_numbers(key: Number, answer: Number, context: Context, measured: bool = False) -> Verdict:
    """`measured` says that the numbers have units."""
    if key.value != answer.value:
        return _compare_unequal(key, answer, context, measured)
    if context.tolerance is None and key.step and key.digits != answer.digits:
        # Nobody writes 2.50 for 2.5 unless the last digit counts.
        is_reading = not context.is_math and key.is_decimal and len(key.digits) > 2 and key.digits.endswith("0")
        if context.wants_precision or is_reading:
            return Verdict(None, "the same value, to a different number of significant figures")
    return Verdict(True, "the same number")


def _compare_unequal(key: Number, answer: Number, context: Context, measured: bool = False) -> Verdict:
    gap = abs(key.value - answer.value)
    if context.tolerance is None:
        if _has_more_digits(key, answer, context):
            return Verdict(True, "it rounds to the key")
        if _is_a_full_decimal(key, answer, context):
            return Verdict(True, "the key, to twelve digits or more")
        if _may_be_rounding(key, answer, context, measured):
            return ROUNDED
    elif any(map(_is_rounded, (key, answer))) and gap <= abs(key.value) * Fraction(context.tolerance):
        return Verdict(True, "the same number, within the tolerance")
    if (key.face is None) != (answer.face is None):
        wanted, given = key.as_written, answer.as_written
        if abs(wanted.value - given.value) <= abs(wanted.value) / 1000 or _may_be_rounding(
            wanted, given, context, True
        ):
            return Verdict(None, "the same digits, but only one has a percent sign, a degree sign or a power of ten")
    if context.subject not in ("math", "chemistry", "biology") and key.value == -answer.value:
        return Verdict(None, "the opposite sign, which may be a choice of direction")
    return _DIFFERENT


def _has_more_digits(key: Number, answer: Number, context: Context) -> bool:
    """In the sciences a decimal key is rounded, so 11.025 is 11.0. Yet 2.54 for 2.5 may come from a wrong method.

    In mathematics it may be exact. There only a value that no decimal can write, such as 84/13 for 6.46, will do.
    """
    if context.wants_precision or not (key.step and key.is_decimal and len(key.digits) > 1):
        return False
    never_ends = 10**40 % answer.value.denominator > 0 and not answer.is_decimal
    is_free_form = context.question and not _WANTS_DECIMALS.search(context.question)
    if context.may_be_math and not (is_free_form and never_ends and len(key.digits) > 2 and key.step < 1):
        return False
    gap = abs(key.value - answer.value)
    return (answer.step or 0) < key.step and gap < key.step / 2 and gap <= abs(key.value) * _ROUNDING_ERROR


def _is_a_full_decimal(key: Number, answer: Number, context: Context) -> bool:
    """What a calculator prints for 1/14 comes from no wrong method, and will do unless an exact value is asked for."""
    if (
        key.step
        or not answer.step
        or not context.question
        or context.wants_precision
        or _EXACT.search(context.question)
    ):
        return False
    gap = abs(key.value - answer.value)
    never_ends = 10**40 % key.value.denominator > 0
    return never_ends and answer.step < _FULL_DECIMAL and gap <= min(abs(key.value), Fraction(1)) * _FULL_DECIMAL


def _is_rounded(number: Number) -> bool:
    """100001.0 is a whole number; 6.02e23 is not known to the unit."""
    return number.is_decimal and (number.value.denominator > 1 or number.face is not None or number.step is None)


def _may_be_rounding(key: Number, answer: Number, context: Context, measured: bool) -> bool:
    gap = abs(key.value - answer.value)
    if any(number.is_decimal and number.step and gap < number.step for number in (key, answer)):
        return True
    if key.is_decimal and len(key.digits) > 2 and gap == key.step:  # tables differ in the last digit
        return True
    is_close = gap <= abs(key.value) * _MEASURING_ERROR
    rounds_to_key = key.step is not None and len(key.digits) > 1 and gap <= key.step / 2  # as 16.67 does to 17
    if rounds_to_key and (answer.is_decimal or not context.is_math):
        return True
    if any(number.is_decimal and number.step is None for number in (key, answer)) and is_close:
        return True
    if context.wants_precision:
        return is_close or any(number.step and gap <= number.step / 2 for number in (key, answer))
    if measured and answer.is_decimal and not context.is_math and key.step and gap < key.step / 2:
        return gap <= abs(key.value) * 2 * _MEASURING_ERROR
    is_count = not (measured or key.is_decimal or answer.is_decimal or context.subject == "physics")
    return is_close and not context.is_math and not is_count


# Constants are compared by value, and expressions and equations by their values at many points

_ARITHMETIC = {"number", "constant", "add", "multiply", "divide", "power"}
_BRACKETS = re.compile(r"(?<!sqrt)\[([^][]*)\]")
_SUM_AFTER_A_FRACTION = re.compile(r"(\\frac ?\{\w+\} ?\{\w+\}) ?\[([^][]+[+-][^][]+)\]")
_WHOLE_PART = re.compile(r"floor|integer part|greatest integer|取整|最大整数|\[ ?[a-z] ?\]")
_FREE_CONSTANT = re.compile(
    r"x.*(?:\+ ?C$|[cC]_\{1\}(?!\^).*[cC]_\{2\}(?!\^))"
)  # of an integral or a differential equation
_CONSTANT = re.compile(r"(?<![\\A-Za-z])[cC](?![A-Za-z])")
_SYMBOL = re.compile(r"(?<![\\A-Za-z{])[A-Za-zα-ωΓ-Ω](?![a-z])(?:_\{(?:[^{}]|\{[^{}]*\})*\})?|[A-Za-z]_\{\w+\}")
_DEGREE = Fraction(math.pi) / 180


def compare_expressions(key: str, answer: str, context: Context) -> Verdict:
    if "⌊" in answer and (floored := _BRACKETS.sub(r"⌊\1⌋", key)) != key:
        return never_wrong(compare_expressions(floored, answer, context), "brackets may mean the whole part")
    if not _WHOLE_PART.search(context.question) and "⌊" not in key + answer:
        key, answer = (_SUM_AFTER_A_FRACTION.sub(r"\1(\2)", text) for text in (key, answer))
    if context.tolerance is not None and "ln" in key + answer:  # competitions write log for ln
        key, answer = (re.sub("log(?!_)", "ln", text) for text in (key, answer))
    if context.is_math and _FREE_CONSTANT.search(key) and not ("c" in (both := _CONSTANT.findall(key)) and "C" in both):
        key, answer = (_CONSTANT.sub("C", text) for text in (key, answer))
    wanted, given = _read(key, context), _read(answer, context)
    if (aliases := _aliases(wanted, given, context)) and (
        verdict := _compare_functions(wanted, _substitute(given, aliases), context, has_decimals=False)
    ).right:
        return verdict
    if wanted.symbols or given.symbols:
        verdict = _compare_functions(wanted, given, context, has_decimals="." in key + answer)
        if verdict.right is False and ("°" in key) != ("°" in answer):  # 270 - θ for 270° - θ
            in_degrees = compare_expressions(key.replace("°", ""), answer.replace("°", ""), context)
            is_settled = in_degrees.right is False or context.tolerance is not None
            return in_degrees if is_settled else Verdict(None, "only one of the two has a degree sign")
        if ("π" in key) != ("π" in answer) and re.search(r"\b(?:90|180|270|360)\b", f"{key} {answer}"):
            return never_wrong(verdict, "one may be in degrees, and the other in radians")
        return verdict
    if key.endswith("°") and answer.endswith("°") and (key + answer).count("°") == 2:
        return compare_constants(key[:-1], answer[:-1], context, measured=True)
    verdict = compare_constants(key, answer, context)
    is_a_sum = given.kind == "add" and not re.fullmatch(r"\d+ ?(?:\\frac.*|\d+/\d+)", answer)
    is_a_product = "power" not in given.kinds and re.search(r"[×·*÷]|[\d)}] ?\(|\{.*[\d)] ?[+-]", answer)
    is_unfinished = (given.kinds - _ARITHMETIC and not wanted.kinds - _ARITHMETIC) or (
        read_number(key) and not read_number(answer) and (is_a_sum or is_a_product)
    )
    if verdict.right and context.wants_working_out and is_unfinished:
        return Verdict(None, "an equal value, but not worked out")
    return verdict


def compare_constants(
    key: str, answer: str, context: Context, measured: bool = False, factor: Fraction = Fraction(1)
) -> Verdict:
    """`factor` converts the answer into the key's unit."""
    wanted, given = read_number(key), read_number(answer)
    if wanted and given:
        return compare_numbers(wanted, given.times(factor) if factor != 1 else given, context, measured)
    pair = evaluate_pair(_constant(key, context), apply("multiply", _constant(answer, context), number(factor)), {})
    if pair.equal and context.wants_precision and wanted and wanted.is_decimal:
        return Verdict(None, "the same value, but the question asks for a precision")
    if pair.equal:
        return Verdict(True, "the same value")
    if not pair.is_real:
        return _close_verdict([pair], context) or _DIFFERENT if "." in key + answer else _DIFFERENT
    first, second = _as_number(key, as_fraction(pair.left)), _as_number(answer, as_fraction(pair.right) / factor)
    if context.tolerance is not None and factor == 1 and key.rstrip(" °") == answer.rstrip(" °"):
        return Verdict(True, "the same number of degrees")
    return _compare_unequal(first, second.times(factor) if factor != 1 else second, context, measured)


def real_value(text: str, context: Context) -> Fraction:
    """Exact, or to far more digits than tell it from its neighbours."""
    if plain_number := read_number(text):
        return plain_number.value
    pair = evaluate_pair(_constant(text, context), number(0), {})
    if not pair.is_real:
        raise Unreadable("it is not a real number")
    return as_fraction(pair.left)


def is_constant(text: str, context: Context) -> bool:
    try:
        return read_number(text) is not None or not _read(text, context).symbols
    except Unreadable:
        return False


def compare_equations(key: list[str], answer: list[str], context: Context) -> Verdict:
    """Each is a pair of sides. They are the same equation if one is a constant multiple of the other."""
    wanted, given = (
        apply("add", _read(left, context), negative(_read(right, context))) for left, right in (key, answer)
    )
    symbols = wanted.symbols | given.symbols
    if not wanted.symbols or not given.symbols or (len(symbols) == 1 and "0" not in (key[1], answer[1])):
        raise Unreadable("an equation that is not solved")
    ratio = apply("divide", wanted, given)
    first = next(points(symbols, frozenset(), context))
    at_first = _substitute(ratio, {name: number(value) for name, value in first.items()})
    if evaluate_pair(at_first, number(0), {}).equal:
        raise Unreadable("an equation that always holds")
    if all(pair.equal for pair in sample(ratio, at_first, context)):
        return Verdict(True, "the same equation")
    are_curves = symbols == {"x", "y"} and wanted.degree == given.degree and wanted.degree in (1, 2)
    if context.is_math and are_curves and "." not in "".join(key + answer):
        return Verdict(False, "the equation of a different line or curve")
    return Verdict(None, "the equations are not multiples of each other")


def _read(text: str, context: Context) -> Node:
    return read_expression(text, context.is_math)


def _constant(text: str, context: Context) -> Node:
    plain_number = read_number(text)
    tree = number(plain_number.value) if plain_number else _read(text, context)
    if tree.symbols:
        raise Unreadable("it is not a number")
    return tree


def _as_number(text: str, value: Fraction) -> Number:
    if written := read_number(text.removesuffix("°")):
        return replace(written.times(_DEGREE), face=written.value) if text.endswith("°") else written
    return Number(value, is_decimal="." in text, face=value / _DEGREE if "π" in text else None)


def _compare_functions(wanted: Node, given: Node, context: Context, has_decimals: bool) -> Verdict:
    if _multiplies_vectors(wanted) or _multiplies_vectors(given):
        return Verdict(None, "a product of vectors")
    samples, kept = tee(sample(wanted, given, context))
    if all(pair.equal for pair in samples):
        if not wanted.symbols and given.symbols != UNKNOWN_BASE.symbols:
            return Verdict(None, "an equal value, but not worked out")
        if context.may_be_math and any(
            _has_holes(one) and other.degree for one, other in ((wanted, given), (given, wanted))
        ):
            return Verdict(None, "equal only where both are defined")
        if not context.is_math and ("abs" in wanted.kinds) != ("abs" in given.kinds):
            return Verdict(None, "equal only for positive quantities")
        return Verdict(True, "an equivalent expression")
    if wanted.symbols != given.symbols:
        return Verdict(None, "other symbols than the key's, which the question may relate")
    pairs = list(kept)
    if any(pair.equal for pair in pairs):
        return Verdict(None, "equal to the key for some values only")
    if has_decimals and (close := _close_verdict(pairs, context)):
        return close
    if wanted.symbols & ({"k", "C"} if context.is_math else {"k", "n"}):
        return Verdict(None, "a general solution can be written in several ways")
    if UNKNOWN_BASE.name in wanted.symbols or (context.may_be_math and wanted.symbols & {"e", "i"}):
        return Verdict(None, "a letter may stand for a constant")
    if not context.is_math and any(pair.equal for pair in sample(wanted, negative(given), context)):
        return Verdict(None, "the opposite sign, which may be a choice of direction")
    return Verdict(False, "a different expression")


def _multiplies_vectors(tree: Node) -> bool:
    return any(
        sum(any(name.startswith(r"\vec") for name in factor.symbols) for factor in node.children) > 1
        for node in tree.walk()
        if node.kind == "multiply"
    )


def _has_holes(tree: Node) -> bool:
    return any(node.kind == "divide" and node.children[1].symbols for node in tree.walk())


def _close_verdict(pairs: list[Pair], context: Context) -> Verdict | None:
    allowed = Fraction(1, 10) if context.tolerance is None else Fraction(context.tolerance)
    close = [as_fraction(abs(pair.left - pair.right)) <= as_fraction(abs(pair.left)) * allowed for pair in pairs]
    if context.tolerance is not None and all(close):
        return Verdict(True, "the same, within the tolerance")
    return ROUNDED if any(close) else None


def _aliases(wanted: Node, given: Node, context: Context) -> dict[str, Node]:
    """The key's symbol for each of the answer's that can only be the same quantity: k_B and k, or v_0 and V_0."""
    if context.may_be_math or not context.question or len(wanted.symbols) < 2 or wanted.symbols == given.symbols:
        return {}
    printed = {re.sub("[{} ]", "", name) for name in _SYMBOL.findall(context.wording)}
    aliases = {}
    for own, keys in product(given.symbols - wanted.symbols, wanted.symbols - given.symbols):
        short, long = sorted((own, keys), key=len)
        rivals = {name for name in printed | wanted.symbols | given.symbols if name.startswith(short)} - {own, keys}
        is_fuller = long.startswith((f"{short}_", f"{short}^")) and not rivals and not {own, keys} <= printed
        is_misprinted = "_" in own and own.lower() == keys.lower() and own in printed and keys not in printed
        if is_fuller or is_misprinted:
            aliases[own] = Node("symbol", name=keys)
    return aliases


def _substitute(tree: Node, values: Mapping[str, Node]) -> Node:
    if tree.kind == "symbol":
        return values.get(tree.name, tree)
    return replace(tree, children=tuple(_substitute(child, values) for child in tree.children))
