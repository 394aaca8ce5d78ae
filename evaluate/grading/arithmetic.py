"""Evaluates trees: exactly where they are rational, else with mpmath to as many digits as their sizes call for.

Each step is sized before it is taken, so towers and factorials are refused, not attempted.
"""

import math
import operator
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

from .latex import Node
from .verdict import Context, Unreadable, spend

Value = Any  # a Fraction, or one of mpmath's numbers. `type` tells them apart several times faster than `isinstance`
Point = Mapping[str, Fraction]

_LARGEST_EXACT = 50_000  # bits
_PRECISIONS = (320, 1280, 5120)  # bits
_NOISE = 40  # the last bits, which rounding may have spoilt
_RATIOS = {"tan": ("sin", "cos"), "cot": ("cos", "sin"), "sec": (None, "cos"), "csc": (None, "sin")}


class Undefined(Unreadable):
    """No value at this point, or none small enough to work with."""


@dataclass(frozen=True)
class Pair:
    left: Value
    right: Value
    equal: bool

    @property
    def is_real(self) -> bool:
        return self.left.imag == 0 and self.right.imag == 0


def evaluate_pair(left: Node, right: Node, point: Point) -> Pair:
    """Both values. Inexact ones are equal if they agree far below the size of any term in them."""
    for precision in _PRECISIONS:
        run = _Run(_context(precision), point)
        first, second = run.value(left), run.value(right)
        equal = run.add(first, -second) == 0
        if run.is_exact:
            return Pair(first, second, equal)
        if 2 * run.spread + 200 <= precision:
            return Pair(run.inexact(first), run.inexact(second), equal)
    raise Undefined("it is too large to evaluate")


def as_fraction(value: Value) -> Fraction:
    if type(value) is Fraction:
        return value
    mantissa, exponent = value.man_exp
    return int(mantissa) * Fraction(2) ** int(exponent) * (-1 if value < 0 else 1)


@lru_cache
def _context(precision: int) -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.prec = precision
    return context


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


class _Run:
    def __init__(self, context: Any, point: Point) -> None:
        self.mp, self.point = context, point
        self.is_exact = True
        self.spread = 0  # how many bits the largest or smallest term lies from 1

    def value(self, node: Node) -> Value:
        if node.kind == "number":
            self.spread = max(self.spread, _bits(node.value))
            return node.value
        if node.kind == "symbol":
            return self.point[node.name]
        try:
            value = self.operate(node, [self.value(child) for child in node.children])
        except ZeroDivisionError:
            raise Undefined("it divides by zero") from None
        return value if node.kind in ("multiply", "divide") else self.checked(value)  # `combine` checks those

    def checked(self, value: Value) -> Value:
        if type(value) is Fraction:
            top, bottom = value.numerator.bit_length(), value.denominator.bit_length()
            size, bits = abs(top - bottom), max(top, bottom)
            too_large, work = bits > _LARGEST_EXACT, (bits // 2000) ** 2
        else:
            self.is_exact = False
            if not self.mp.isfinite(value):
                raise Undefined("it has no finite value")
            size = abs(self.mp.mag(value)) if value else 0
            too_large, work = size > _PRECISIONS[-1], (self.mp.prec // _PRECISIONS[0]) ** 2
            if type(value) is self.mp.mpc and self.is_noise(value.imag, value):
                value = value.real
        if too_large:
            raise Undefined("it is too large to evaluate")
        self.spread = max(self.spread, size)
        spend(1 + work)
        return value

    def inexact(self, value: Value) -> Value:
        return self.mp.mpf(value.numerator) / value.denominator if type(value) is Fraction else value

    def is_noise(self, value: Value, beside: Value) -> bool:
        return abs(value) <= self.mp.ldexp(abs(beside), _NOISE - self.mp.prec)

    def combine(self, operation: Callable[[Value, Value], Value], left: Value, right: Value) -> Value:
        if type(left) is Fraction and type(right) is Fraction:
            return self.checked(operation(left, right))
        return self.checked(operation(self.inexact(left), self.inexact(right)))

    def add(self, left: Value, right: Value) -> Value:
        if type(left) is Fraction and type(right) is Fraction:
            return self.checked(left + right)
        total = self.inexact(left) + self.inexact(right)
        return Fraction(0) if self.is_noise(total, self.inexact(left)) else total

    def operate(self, node: Node, values: list[Value]) -> Value:
        match node.kind:
            case "constant":
                return +{"π": self.mp.pi, "e": self.mp.e, "i": self.mp.j}[node.name]
            case "add":
                return reduce(self.add, values)
            case "multiply":
                return reduce(lambda left, right: self.combine(operator.mul, left, right), values)
            case "divide":
                return self.combine(operator.truediv, *values)
            case "power":
                return self.power(*values)
            case "abs":
                return abs(values[0])
            case "floor" | "ceil":
                return Fraction(getattr(math, node.kind)(self.rational(values[0])))
            case "max" | "min":
                return (max if node.kind == "max" else min)(values, key=self.rational)
            case "factorial":
                return Fraction(math.factorial(self.count(values[0])))
            case "double factorial":
                return Fraction(math.prod(range(self.count(values[0]), 0, -2)))
            case "binomial":
                top, chosen = self.rational(values[0]), self.count(values[1])
                if chosen * _bits(top) > _LARGEST_EXACT:
                    raise Undefined("it is too large to evaluate")
                falling = math.prod(top.numerator - step * top.denominator for step in range(chosen))
                return Fraction(falling, top.denominator**chosen * math.factorial(chosen))
        return self.function(node.kind, self.inexact(values[0]))

    def rational(self, value: Value) -> Fraction:
        """Within rounding of a whole number is that number, or the floor of log_2 8 could be 2."""
        if value.imag:
            raise Undefined("it is not a real number")
        if type(value) is Fraction:
            return value
        nearest = self.mp.nint(value)
        return as_fraction(nearest if self.is_noise(value - nearest, value) else value)

    def count(self, value: Value) -> int:
        whole = self.rational(value)
        if whole.denominator > 1 or not 0 <= whole <= 4000:
            raise Undefined("it is too large to evaluate, or not a whole number")
        spend(int(whole) // 4)
        return int(whole)

    def power(self, base: Value, exponent: Value) -> Value:
        if base == 0:
            if exponent.real <= 0:
                raise ZeroDivisionError
            return Fraction(0)
        if type(base) is Fraction and type(exponent) is Fraction and exponent.denominator == 1:
            if abs(base) != 1 and abs(exponent) * (_bits(base) - 1) > _LARGEST_EXACT:
                raise Undefined("it is too large to evaluate")
            return base**exponent.numerator if abs(base) != 1 else base ** (exponent.numerator % 2)
        if type(exponent) is Fraction and exponent.denominator % 2 and not base.imag and base.real < 0:
            return self.power(-base, exponent) * (-1) ** (exponent.numerator % 2)  # the cube root of -8 is -2
        base, exponent = self.inexact(base), self.inexact(exponent)
        if abs(exponent) * (abs(self.mp.mag(base)) + 2) > _LARGEST_EXACT:
            raise Undefined("it is too large to evaluate")
        spend(4 + (self.mp.prec // _PRECISIONS[0]) ** 2)
        return self.mp.power(base, exponent)

    def function(self, name: str, argument: Value) -> Value:
        if name in _RATIOS:
            top, bottom = (self.function(part, argument) if part else Fraction(1) for part in _RATIOS[name])
            return self.combine(operator.truediv, top, bottom)
        growth = argument.imag if name in ("sin", "cos") else argument.real
        if name in ("sin", "cos", "exp", "sinh", "cosh", "tanh") and abs(growth) > _PRECISIONS[-1]:
            raise Undefined("it is too large to evaluate")
        spend(4 + (self.mp.prec // _PRECISIONS[0]) ** 2)
        value = getattr(self.mp, name.replace("arc", "a"))(argument)
        return (
            Fraction(0)
            if name in ("sin", "cos", "ln") and self.is_noise(value, 1 + (name != "ln") * abs(argument))
            else value
        )


# The fixed points at which two expressions are compared

_SCALES = [Fraction(scale) for scale in ("1", "1", "1", "1/2", "1/9", "1/40", "3", "8", "30", "200", "5000", "2")]
_COUNTS = (5, 8, 7, 6, 11, 12, 9, 10, 31, 150, 1, 2)  # in mathematics, n counts
_FEWEST_POINTS = 4


def sample(left: Node, right: Node, context: Context) -> Iterator[Pair]:
    found = 0
    is_complex = any(node.name == "i" for tree in (left, right) for node in tree.walk())
    counted = [
        node
        for tree in (left, right)
        for node in tree.walk()
        if node.kind in ("factorial", "double factorial", "binomial")
    ]
    counts = frozenset(name for node in counted for name in node.symbols)
    for point in points(left.symbols | right.symbols, counts, context):
        try:
            pair = evaluate_pair(left, right, point)
        except Undefined:
            continue
        if counts and pair.left == 0 == pair.right:  # more are chosen than there are, which shows nothing
            continue
        if pair.equal or is_complex or not (pair.left.imag and pair.right.imag):  # else outside both domains
            found += 1
            yield pair
    if found < _FEWEST_POINTS:
        raise Unreadable("it is too large to evaluate, or seldom defined")


def points(symbols: frozenset[str], counts: frozenset[str], context: Context) -> Iterator[Point]:
    """Small and large values. Physical quantities are positive; a mathematical variable takes both signs."""
    for place in range(len(_SCALES) * (2 if context.may_be_math and symbols != {"n"} else 1)):
        point = {name: _coordinate(name, order, place, context.is_math) for order, name in enumerate(sorted(symbols))}
        yield point | {name: Fraction(random.Random(f"{name} {place}").randint(1, 30)) for name in counts}


@lru_cache(maxsize=4096)
def _coordinate(name: str, order: int, place: int, is_math: bool) -> Fraction:
    if is_math and name == "n":
        return Fraction(_COUNTS[place % len(_COUNTS)])
    chance = random.Random(f"{name} {place}")
    size = Fraction(chance.randrange(2_000, 20_000), 10_007)
    turn = place - len(_SCALES)  # all are negative, then each alone, then any
    is_negative = turn in (0, order + 1) or (turn > 6 and chance.random() < 0.5)
    return size * _SCALES[(place + order * (place % 2) * 5) % len(_SCALES)] * (-1 if is_negative else 1)
