"""The fixed points at which two expressions are compared."""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from ..verdict import Context, Unreadable
from .arithmetic import Pair, Point, Undefined, evaluate_pair
from .tree import Node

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
