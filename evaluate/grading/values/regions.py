"""Compares sets of real numbers, written as intervals, inequalities or in set-builder form."""

import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from ..markup import is_enclosed, split_outside_brackets, squeeze
from ..verdict import Comparer, Context, Unreadable, Verdict, never_wrong
from .expressions import is_constant, real_value

_VARIABLE = r"[A-Za-zα-ορ-ω](?:_\{\w+\})?"
_MEMBERSHIP = re.compile(rf"({_VARIABLE}) ?∈(.*)")
_BUILDER = re.compile(rf"\\?\{{ ?({_VARIABLE}) ?(?:∈ ?R ?)?[|:](.*?)\\?\}}")
_UNION = re.compile(r"∪|(?<=[)\]]) ?U ?(?=[(\[])|,? ?(?:\bor\b|或者?|\\lor\b|\\vee\b)")
_BOTH = re.compile(r",? ?(?:\band\b|且)|∩")
_RELATION, _COMMA = re.compile("[<>≤≥≠=]"), re.compile(",")
_IS_A_REGION = re.compile(r"[<>≤≥≠∞∪∈∖]|^\[.*,|,.*\]$")
_FLIPPED = str.maketrans("<>≤≥", "><≥≤")
_MOST_ENDS = 24


@dataclass(frozen=True)
class _Bound:
    relation: str  # the variable stands on its left
    end: str


@dataclass(frozen=True)
class _Region:
    pieces: list[list[_Bound]]  # a number belongs if it meets every bound of some piece
    variables: set[str]


def compare_regions(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    if not _IS_A_REGION.search(key) and not _IS_A_REGION.search(answer):
        return None
    try:
        wanted, given = _read_region(key, context), _read_region(answer, context)
    except Unreadable:
        return None
    if len(wanted.variables | given.variables) > 1:
        return Verdict(None, "a range of another variable")
    ends = sorted({bound.end for region in (wanted, given) for piece in region.pieces for bound in piece})
    if len(ends) > _MOST_ENDS:
        return None
    if all(is_constant(end, context) for end in ends):
        verdict = _compare_by_value(wanted, given, ends, context, compare)
    else:
        verdict = _compare_by_bounds(wanted, given, context, compare)
    may_be_a_point = re.fullmatch(r"\([^∞∪]*\)", key) and not context.wants_range and context.tolerance is None
    if verdict.right and may_be_a_point and not _MEMBERSHIP.fullmatch(answer):
        return Verdict(None, "the key may be an interval or a point")
    if (wanted.variables | given.variables) & {"n", "k", "N"}:
        return never_wrong(verdict, "another range, which may hold the same whole numbers")
    return verdict


def _compare_by_value(wanted: _Region, given: _Region, ends: list[str], context: Context, compare: Comparer) -> Verdict:
    """Only the ends' order matters, so each gets an even rank, and the odd ranks stand for the gaps."""
    values = {end: real_value(end, context) for end in ends}
    is_rounded = False
    for first, second in combinations(ends, 2):
        same = compare(first, second, context).right
        is_rounded |= same is None
        values[second] = values[first] if same else values[second]
    order: list[Fraction] = sorted(set(values.values()))
    ranks = {end: 2 * order.index(value) for end, value in values.items()}

    def members(region: _Region) -> set[int]:
        found: set[int] = set()
        for piece in region.pieces:
            inside = {
                x for x in range(-1, 2 * len(order)) if all(_holds(x, one.relation, ranks[one.end]) for one in piece)
            }
            if not inside:
                raise Unreadable("an interval is empty")
            found |= inside
        return found

    if members(wanted) == members(given):
        return Verdict(True, "the same set of numbers")
    return Verdict(None, "an end may be rounded") if is_rounded else Verdict(False, "a different set of numbers")


def _holds(x: int, relation: str, end: int) -> bool:
    return relation in ("<≤≠" if x < end else ">≥≠" if x > end else "≤≥=")


def _compare_by_bounds(wanted: _Region, given: _Region, context: Context, compare: Comparer) -> Verdict:
    def covers(piece: list[_Bound], other: list[_Bound]) -> bool:
        return all(
            any(one.relation == two.relation and compare(one.end, two.end, context).right for two in other)
            for one in piece
        )

    def is_within(region: _Region, other: _Region) -> bool:
        return all(any(covers(one, two) and covers(two, one) for two in other.pieces) for one in region.pieces)

    if is_within(wanted, given) and is_within(given, wanted):
        return Verdict(True, "the same range")
    return Verdict(None, "a range whose ends are not numbers")


def _read_region(text: str, context: Context) -> _Region:
    whole, minus, removed = re.sub(r"- ?(?=\\\{)", "∖", text).partition("∖")
    if minus:  # R without {0, 1}
        listed = re.fullmatch(r" ?\\\{([^|:]+)\\\}", removed)
        if not listed or "∪" in whole or "\\}" in listed[1] or "±" in removed:
            raise Unreadable("it is not a range")
        inner, holes = _read_region(whole.strip(), context), split_outside_brackets(listed[1], _COMMA)[0]
        return _Region([piece + [_Bound("≠", hole) for hole in holes] for piece in inner.pieces], inner.variables)
    if re.fullmatch(rf"({_VARIABLE}) ?≠[^,<>≤≥=]+(?:, ?(?:\1 ?≠)?[^,<>≤≥≠=∈]+)+", text):  # x ≠ 0, 1
        variable = text.partition("≠")[0]
        text = re.sub(rf", ?(?:{re.escape(variable.strip())} ?≠)?", lambda _: f"且{variable}≠", text)
    region = _Region([], set())
    members = split_outside_brackets(text, _UNION)[0]
    for member in members:
        if builder := _BUILDER.fullmatch(member):
            if "{" in builder[2] and "|" in builder[2]:
                raise Unreadable("it is not a range")
            inner = _read_region(builder[2].strip(), context)
            if inner.variables != {builder[1]}:
                raise Unreadable("it is not a range")
            region.pieces.extend(inner.pieces)
        elif re.fullmatch(r"\\\{[^|]*\\\}", member):
            region.pieces.extend([_Bound("=", one)] for one in split_outside_brackets(member[2:-2], _COMMA)[0])
        else:
            conditions = split_outside_brackets(member, _BOTH)[0]
            if len(conditions) > 1 and len(members) > 1:
                raise Unreadable("'and' beside 'or' can be grouped in two ways")
            region.pieces.append(
                [bound for one in conditions for bound in _read_bounds(one, region.variables, context)]
            )
    return region


def _read_bounds(text: str, variables: set[str], context: Context) -> list[_Bound]:
    if membership := _MEMBERSHIP.fullmatch(text):
        variables.add(membership[1])
        text = membership[2].strip()
    if text == "R":
        return []
    if text[:1] in ("(", "[") and text[-1] in ")]" and is_enclosed(text):
        return _read_interval(text)
    sides, relations = split_outside_brackets(text, _RELATION)
    named = [place for place, side in enumerate(sides) if re.fullmatch(_VARIABLE, side)]
    if len(named) > 1:  # e is the eccentricity in 1 < e < 2, but a number in 1 < x < e
        named = [place for place in named if not is_constant(sides[place], context)]
        named = [place for place in named if sides[place] == "x"] or named
    if len(sides) == 2 and len(named) == 1:
        relation = relations[0].translate(_FLIPPED) if named[0] else relations[0]
        bounds = [_Bound(relation, sides[1 - named[0]])]
    elif len(sides) == 3 and named == [1] and (set(relations) <= set("<≤") or set(relations) <= set(">≥")):
        bounds = [_Bound(relations[0].translate(_FLIPPED), sides[0]), _Bound(relations[1], sides[2])]
    else:
        raise Unreadable("it is not a range")
    variables.add(sides[named[0]])
    if any(len(split_outside_brackets(bound.end, _COMMA)[0]) > 1 or "±" in bound.end for bound in bounds):
        raise Unreadable("it is not a range")
    return [bound for bound in bounds if (bound.relation, bound.end.lstrip("+")) not in ((">", "-∞"), ("<", "∞"))]


def _read_interval(text: str) -> list[_Bound]:
    ends = split_outside_brackets(text[1:-1], _COMMA)[0]
    if len(ends) != 2:
        raise Unreadable("it is not an interval")
    bounds = []
    if (text[0], squeeze(ends[0])) != ("(", "-∞"):
        bounds.append(_Bound(">" if text[0] == "(" else "≥", ends[0]))
    if (text[-1], squeeze(ends[1]).lstrip("+")) != (")", "∞"):
        bounds.append(_Bound("<" if text[-1] == ")" else "≤", ends[1]))
    return bounds
