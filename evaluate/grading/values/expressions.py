"""Compares constants by value, and expressions and equations by their values at many points."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from itertools import tee

from ..numbers import DIFFERENT, ROUNDED, Number, compare_numbers, compare_unequal, read_number
from ..verdict import Context, Unreadable, Verdict, never_wrong
from .arithmetic import Pair, Point, as_fraction, evaluate_pair
from .latex import UNKNOWN_BASE, read_expression
from .sampling import points, sample
from .tree import Node, apply, negative, number

_ARITHMETIC = {"number", "constant", "add", "multiply", "divide", "power"}
_BRACKETS = re.compile(r"(?<!sqrt)\[([^][]*)\]")
_FREE_CONSTANT = re.compile(
    r"x.*(?:\+ ?C$|[cC]_\{1\}(?!\^).*[cC]_\{2\}(?!\^))"
)  # of an integral or a differential equation
_CONSTANT = re.compile(r"(?<![\\A-Za-z])[cC](?![A-Za-z])")
_DEGREE = Fraction(math.pi) / 180


def compare_expressions(key: str, answer: str, context: Context) -> Verdict:
    if "⌊" in answer and (floored := _BRACKETS.sub(r"⌊\1⌋", key)) != key:
        return never_wrong(compare_expressions(floored, answer, context), "brackets may mean the whole part")
    if context.tolerance is not None and "ln" in key + answer:  # competitions write log for ln
        key, answer = (re.sub("log(?!_)", "ln", text) for text in (key, answer))
    if context.is_math and _FREE_CONSTANT.search(key) and not ("c" in (both := _CONSTANT.findall(key)) and "C" in both):
        key, answer = (_CONSTANT.sub("C", text) for text in (key, answer))
    wanted, given = _read(key, context), _read(answer, context)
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
    is_unfinished = (given.kinds - _ARITHMETIC and not wanted.kinds - _ARITHMETIC) or (
        given.kind == "add" and read_number(key) and not re.fullmatch(r"\d+ ?(?:\\frac.*|\d+/\d+)", answer)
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
        return _close_verdict([pair], context) or DIFFERENT if "." in key + answer else DIFFERENT
    first, second = _as_number(key, as_fraction(pair.left)), _as_number(answer, as_fraction(pair.right) / factor)
    if context.tolerance is not None and factor == 1 and key.rstrip(" °") == answer.rstrip(" °"):
        return Verdict(True, "the same number of degrees")
    return compare_unequal(first, second.times(factor) if factor != 1 else second, context, measured)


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
    at_first = _substitute(ratio, first)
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


def _substitute(tree: Node, point: Point) -> Node:
    if tree.kind == "symbol":
        return number(point[tree.name])
    return replace(tree, children=tuple(_substitute(child, point) for child in tree.children))
