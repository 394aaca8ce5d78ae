"""Compares answers that have several members: tuples, ratios, lists, sets, ranges, residues and series."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations

from .markup import is_enclosed, split_outside_brackets, squeeze
from .numbers import is_constant, real_value
from .relations import FLIPPED, NAME, renamed, split_name
from .verdict import Comparer, Context, Unreadable, Verdict, all_of, never_wrong

_COMMA, _COLON = re.compile(","), re.compile(":")
_MATRIX = re.compile(r"[(\[]? ?\\begin\{([pb]?matrix|array)\}(?:\{[lcr]+\})?(.*)\\end\{\1\} ?[)\]]?")
_MOST_MEMBERS = 40


def compare_tuples(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    """Points, vectors and matrices."""
    if key[:1] == "(":
        answer = re.sub(r"^[A-Z](?:_\{\d\})? ?(?=\()", "", answer)  # P(1, 2)
    elif answer[:1] == "(":
        key = re.sub(r"^[A-Z](?:_\{\d\})? ?(?=\()", "", key)
    wanted, given = _read_rows(key), _read_rows(answer)
    if wanted is None or given is None:
        return None
    shapes = [[len(row) for row in rows] for rows in (wanted, given)]
    are_matrices = ["\\begin" in text for text in (key, answer)]
    first, second = ([cell for row in rows for cell in row] for rows in (wanted, given))
    is_column = any(set(shape) == {1} for shape in shapes) and not all(are_matrices) and len(first) == len(second)
    if (shapes[0] != shapes[1] and not is_column) or (not any(are_matrices) and key[0] != answer[0]):
        return Verdict(None, "another shape or other brackets than the key's")
    return all_of((compare(*pair, context) for pair in zip(first, second, strict=True)), "tuple")


def compare_ratios(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    wanted, given = split_outside_brackets(key, _COLON)[0], split_outside_brackets(answer, _COLON)[0]
    is_a_quotient = re.search("/|frac", key + answer) or re.search(r"\bratio of\b|比值", context.question)
    if {len(wanted), len(given)} == {1, 2} and context.subject in ("math", "physics") and is_a_quotient:
        first, second = (rf"\frac{{{terms[0]}}}{{{terms[1]}}}" if terms[1:] else terms[0] for terms in (wanted, given))
        return never_wrong(compare(first, second, context), "a fraction for a ratio")
    if not 1 < len(wanted) == len(given) <= _MOST_MEMBERS:
        return None
    if all(compare(*pair, context).right for pair in zip(wanted, given, strict=True)):
        return Verdict(True, "the same ratio")
    is_a_time = any(re.fullmatch(r"\d\d?:[0-5]\d", text) for text in (key, answer))
    if is_a_time or not all(is_constant(term, context) for term in wanted + given):
        return Verdict(None, "not a ratio of numbers")
    shares = (
        compare(rf"\frac{{{one}}}{{{wanted[0]}}}", rf"\frac{{{other}}}{{{given[0]}}}", context)
        for one, other in zip(wanted[1:], given[1:], strict=True)
    )
    return all_of(shares, "ratio")


def _read_rows(text: str) -> list[list[str]] | None:
    if (matrix := _MATRIX.fullmatch(text)) and "\\begin" not in matrix[2]:
        return [[cell.strip() for cell in row.split("&")] for row in matrix[2].split("\\\\") if row.strip()]
    if text[:1] + text[-1:] in ("()", "[]", "⟨⟩") and is_enclosed(text):
        cells = split_outside_brackets(text[1:-1], _COMMA)[0]
        return [cells] if len(cells) > 1 else None
    return None


# Lists, alternatives and finite sets

_SEPARATOR = re.compile(r"(?:, ?)?(?:(?<![A-Za-z\\])(?:or|and)(?![A-Za-z])|或者?|和)|[,;、]")
_SORTS = {
    "<": "(?:smallest|least) to (?:largest|greatest)|(?:ascending|increasing) order|[从由]小到大",
    ">": "(?:largest|greatest) to (?:smallest|least)|(?:descending|decreasing) order|[从由]大到小",
}
_OR = frozenset({"or"})


@dataclass(frozen=True)
class _List:
    members: list[str]
    separators: frozenset[str]

    @property
    def is_alternatives(self) -> bool:
        return "or" in self.separators and self.separators <= {"or", ",", "、"}

    @property
    def names(self) -> list[str]:
        return [split_name(member)[0] for member in self.members]

    @property
    def unknown(self) -> str:
        """x, for "x = 1, x = 2", "x = 1 or 2" and "x_1 = 1, x_2 = 2"."""
        letters = {re.sub(r"_\{\d\}$", "", name) for name in self.names if name}
        return letters.pop() if len(letters) == 1 else ""


def compare_lists(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    wanted, given = _read_list(key), _read_list(answer)
    if len(wanted.members) > 1 and all(wanted.names) and (named := _as_named_values(answer)):
        return never_wrong(compare(key, named, context), "a tuple for a list")
    if (
        len(wanted.members) == 1
        and (point := _as_point(given, split_name(key)[0]))
        and "(" in key
        and not context.wants_range
    ):
        return never_wrong(compare(key, point, context), "a list for a tuple")
    if len(wanted.members) == 1 == len(given.members):
        return None
    if len(wanted.members) == 1 and _is_the_order_asked_for(key, given, context):
        return Verdict(True, "the same order")
    is_in_the_questions_order = all(given.names) and _lists(context.wording, given.names)
    context = replace(context, question="")  # among several values, a name or a label says which is which
    if len(wanted.members) == 1 and (members := _set_members(key)) and _are_solutions(given, context, in_a_set=True):
        return never_wrong(_compare_alternatives(_List(members, _OR), given, context, compare), "a list for a set")
    name, value = split_name(answer)
    if name.startswith("(") and len(given.members) > 1 and not any(wanted.names):
        given = _read_list(value)  # (x, y) = (1, 2), (3, 4)
    if name.startswith("(") and not any(wanted.names) and _read_rows(value) and "(" not in key:
        return never_wrong(compare(f"({key})", value, context), "a tuple for a list")  # (x, y) = (1, 2)
    if _are_solutions(wanted, context) and "∪" not in answer:
        wanted = _List(wanted.members, _OR)
    if wanted.is_alternatives and (members := _set_members(answer, wanted.unknown)):
        given = _List(members, _OR)
    if len(wanted.members) == 1:
        return _compare_with_one(key, given, context, compare)
    may_be_roots = context.is_math and wanted.separators == {","} and (context.lists_roots or wanted.unknown)
    if given.is_alternatives and not wanted.is_alternatives and not may_be_roots:
        return Verdict(None, "alternatives, where the key has several values")
    if wanted.is_alternatives or given.is_alternatives or (wanted.unknown and len(set(wanted.names)) == 1):
        return _compare_alternatives(wanted, given, context, compare)
    if len(wanted.members) != len(given.members):
        return Verdict(None, "more or fewer values than the key has")
    members = given.members
    if all(wanted.names) and len(set(wanted.names)) == len(members) and sorted(wanted.names) == sorted(given.names):
        members = [members[given.names.index(name)] for name in wanted.names]
    elif not any(wanted.names) and given.names != sorted(given.names) and not is_in_the_questions_order:
        return Verdict(None, "it is not clear which value is which")
    verdict = all_of((compare(*pair, context) for pair in zip(wanted.members, members, strict=True)), "list of values")
    if verdict.right is False and _match(wanted.members, members, context, compare) is not False:
        return Verdict(None, "the key's values, perhaps in another order")
    return verdict


def compare_sets(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    wanted, given = _set_members(key), _set_members(answer)
    if wanted is None or given is None:
        return None
    same = _match(wanted, given, context, compare)
    return Verdict(same, {True: "the same set", False: "a different set", None: "sets that no rule can match"}[same])


def _as_named_values(text: str) -> str:
    """Such as "f(n)=n, g(n)=1" for "(f(n), g(n)) = (n, 1)"."""
    rows = [_read_rows(side) for side in split_outside_brackets(text, re.compile("="))[0]]
    if len(rows) != 2 or not rows[0] or not rows[1] or len(rows[0][0]) != len(rows[1][0]):
        return ""
    return ", ".join(f"{name}={value}" for name, value in zip(rows[0][0], rows[1][0], strict=True))


def _lists(wording: str, names: list[str]) -> bool:
    """As "find w, d and a" does."""
    return (
        re.search(r"(?<![A-Za-z])" + "(?:,| and |, and |和|、) ?".join(map(re.escape, names)) + r"\b", wording)
        is not None
    )


def _is_the_order_asked_for(key: str, given: _List, context: Context) -> bool:
    """As "b, a, c" is for b < a < c, where the question says which way to sort, and does not ask for the signs."""
    sign = next((sign for sign, words in _SORTS.items() if re.search(words, context.question)), "")
    is_plain = given.separators == {","} and not re.search('连接|connect|using|["“][$ ]*[<>＜＞]', context.question)
    return bool(sign) and is_plain and squeeze(key) == squeeze(sign.join(given.members))


def _as_point(listed: _List, name: str) -> str:
    """Such as (3, 2) for "x = 3, y = 2". `name` is the key's, such as "(x,y)", if it has one."""
    unknowns = name[1:-1].split(",") if name.startswith("(") else [*"xyz"[: len(listed.members)]]
    values = dict(map(split_name, listed.members))
    if len(listed.members) < 2 or listed.separators - {",", "and"} or len(unknowns) != len(listed.members):
        return ""
    if sorted(values) == sorted(unknowns):
        return f"({', '.join(values[unknown] for unknown in unknowns)})"
    return f"({', '.join(listed.members)})" if name.startswith("(") and not any(listed.names) else ""


def _are_solutions(listed: _List, context: Context, in_a_set: bool = False) -> bool:
    """Whether the members are all the solutions of one problem, and so have no order."""
    members = [squeeze(split_name(member)[1]) for member in listed.members]
    if not context.may_be_math or not 1 < len(members) == len(set(members)) or ";" in listed.separators:
        return False
    if len(set(listed.names)) == 1 and listed.unknown:  # f(x) = 0 and f(x) = x
        return True
    if any(listed.names):  # x = 1, 2
        return (
            listed.names[0] == listed.unknown
            and not any(listed.names[1:])
            and (context.finds_all or context.tolerance is not None)
        )
    are_tuples = all(member[0] + member[-1] == "()" and _read_rows(member) and "∞" not in member for member in members)
    if context.tolerance is not None and (are_tuples or in_a_set):
        return True
    return context.finds_all and (context.has_one_unknown or (are_tuples and not context.wants_range))


def _compare_with_one(key: str, given: _List, context: Context, compare: Comparer) -> Verdict:
    verdicts = {compare(key, member, context).right for member in given.members}
    if verdicts == {True} and given.is_alternatives:
        return Verdict(True, "the key, written in several ways")
    # Several intervals or words may add up to the key; several numbers cannot.
    is_a_number = not re.search(r"[<>≤≥≠∞∪∈,{]|[A-Za-z]{2}|[①-⑳]|\)\(", re.sub(r"\\[a-z]+|[{](?=[\d\\ -])", "", key))
    if is_a_number and verdicts == {False}:
        return Verdict(False, "none of its values is the key")
    if is_a_number and False in verdicts and given.is_alternatives:
        return Verdict(False, "it offers a wrong value as an alternative")
    return Verdict(None, "several values, where the key has one")


def _compare_alternatives(wanted: _List, given: _List, context: Context, compare: Comparer) -> Verdict:
    if len({*wanted.names, *given.names} - {""}) > 1:
        if (
            any(any(side.names) and not side.unknown for side in (wanted, given))
            or "" != wanted.unknown != given.unknown != ""
        ):
            return Verdict(None, "alternatives with several unknowns")
        wanted, given = (
            _List([split_name(one)[1] for one in side.members], side.separators) for side in (wanted, given)
        )
    if not given.is_alternatives and any(re.search("[<>≤≥≠]", member) for member in given.members):
        return Verdict(None, "conditions joined in another way than the key's")
    same = _match(wanted.members, given.members, context, compare)
    if same:
        return Verdict(True, "the same values")
    if any(re.search("[±∓]", member) for member in wanted.members + given.members):
        return Verdict(None, "signs that may go together or not")
    # In the sciences, "A or B" in a key often means that either will do.
    if same is False and (context.is_math or _match(wanted.members, given.members, context, compare, True) is False):
        return Verdict(False, "a value is missing or wrong")
    return Verdict(None, "not all of the key's alternatives")


def _match(
    wanted: list[str], given: list[str], context: Context, compare: Comparer, some_will_do: bool = False
) -> bool | None:
    """Whether the two hold the same members, in any order."""
    if set(map(squeeze, wanted)) == set(map(squeeze, given)):
        return True
    table = [[compare(one, other, context).right for other in given] for one in wanted]
    columns = [[row[place] for row in table] for place in range(len(given))]
    lines = columns if some_will_do else table + columns
    if all(True in line for line in lines):
        return True
    return False if any(all(cell is False for cell in line) for line in lines) else None


def _read_list(text: str) -> _List:
    members, written = split_outside_brackets(text, _SEPARATOR)
    separators = {"or" if re.search("or|或", one) else "and" if re.search("and|和", one) else one for one in written}
    if not all(members) or len(members) > _MOST_MEMBERS:
        raise Unreadable("it is not a list")
    if any(member.count("±") == 1 and not is_enclosed(member.replace("\\{", "{")) for member in members) or (
        len(members) == 1 and text.count("±") == 1 and text.startswith("(")
    ):
        members, separators = _both_signs(members), separators - {"and"} | {"or"}
    return _List(members, frozenset(separators))


def _both_signs(members: list[str]) -> list[str]:
    expanded = []
    for member in members:
        expanded += [member.replace("±", sign) for sign in "+-"] if member.count("±") == 1 else [member]
    return expanded


def _set_members(text: str, unknown: str = "") -> list[str] | None:
    """Also of "x ∈ {1, 2}", unless the key has another `unknown`."""
    name, belongs, rest = text.partition("∈")
    if belongs and NAME.fullmatch(squeeze(name)) and unknown in ("", squeeze(name)):
        text = rest.strip()
    if text == "∅":
        return []
    inside = re.fullmatch(r"\\?\{(.*?)\\?\}", text)
    if not inside or not is_enclosed(text.removeprefix("\\")) or re.search(r"[|:]|\.\.\.|dots", inside[1]):
        return None
    members = _both_signs(split_outside_brackets(inside[1], _COMMA)[0]) if inside[1].strip() else []
    is_a_group = not text.startswith("\\") and len(members) < 2  # TeX's braces, which are not seen
    return None if is_a_group or len(members) > _MOST_MEMBERS else members


# Sets of real numbers, written as intervals, inequalities or in set-builder form

_VARIABLE = r"[A-Za-zα-ορ-ω](?:_\{\w+\})?"
_MEMBERSHIP = re.compile(rf"({_VARIABLE}) ?∈(.*)")
_BUILDER = re.compile(rf"\\?\{{ ?({_VARIABLE}) ?(?:∈ ?R ?)?[|:](.*?)\\?\}}")
_UNION = re.compile(r"∪|(?<=[)\]]) ?U ?(?=[(\[])|,? ?(?:\bor\b|或者?|\\lor\b|\\vee\b)")
_BOTH = re.compile(r",? ?(?:\band\b|且)|∩")
_RELATION = re.compile("[<>≤≥≠=]")
_IS_A_REGION = re.compile(r"[<>≤≥≠∞∪∈∖]|^\[.*,|,.*\]$")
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
    may_be_a_point = re.fullmatch(r"\([^∞∪]*\)", key) and context.wants_point
    if verdict.right and may_be_a_point and not _MEMBERSHIP.fullmatch(answer):
        return Verdict(None, "the key may be an interval or a point")
    if (wanted.variables | given.variables) & {"n", "k", "N"}:
        return never_wrong(verdict, "another range, which may hold the same whole numbers")
    return verdict


def range_variable(text: str, context: Context) -> str | None:
    """The variable of a range, which is empty for a bare interval. None if the text is no range."""
    try:
        return "".join(_read_region(text, context).variables) if _IS_A_REGION.search(text) or text[:1] == "(" else None
    except Unreadable:
        return None


def is_same_within(key: str, answer: str, domain: str, context: Context, compare: Comparer) -> tuple[bool, bool]:
    """Whether two ranges agree inside the domain, and whether the answer also stays inside it."""
    try:
        wanted, given, inside = (_read_region(text, context) for text in (key, answer, domain))
        ends = sorted({bound.end for one in (wanted, given, inside) for piece in one.pieces for bound in piece})
        if len(ends) > _MOST_ENDS:
            return False, False
        first, second, allowed = _members_by_rank([wanted, given, inside], ends, context, compare)[0]
    except Unreadable:
        return False, False
    return bool(first & allowed) and first & allowed == second & allowed, second <= allowed


def _compare_by_value(wanted: _Region, given: _Region, ends: list[str], context: Context, compare: Comparer) -> Verdict:
    (first, second), is_rounded = _members_by_rank([wanted, given], ends, context, compare)
    if first == second:
        return Verdict(True, "the same set of numbers")
    return Verdict(None, "an end may be rounded") if is_rounded else Verdict(False, "a different set of numbers")


def _members_by_rank(
    regions: list[_Region], ends: list[str], context: Context, compare: Comparer
) -> tuple[list[set[int]], bool]:
    """The ranks in each region, and whether one end may be another, rounded.

    Only the ends' order matters, so each gets an even rank, and the odd ranks stand for the gaps.
    """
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

    return [members(region) for region in regions], is_rounded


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
        relation = relations[0].translate(FLIPPED) if named[0] else relations[0]
        bounds = [_Bound(relation, sides[1 - named[0]])]
    elif len(sides) == 3 and named == [1] and (set(relations) <= set("<≤") or set(relations) <= set(">≥")):
        bounds = [_Bound(relations[0].translate(FLIPPED), sides[0]), _Bound(relations[1], sides[2])]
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


# Residue classes, such as "n ≡ 0, 1 (mod 4)"

_MODULUS = re.compile(r"\(?\\?[pb]?mod(?:ulo)?\{?(\d{1,9})\}?\)?")
_RESIDUE = re.compile(r"(?:[a-z]≡)?([±-]?)(\d{1,9})")


def compare_congruences(key: str, answer: str, context: Context) -> Verdict | None:
    wanted, given = _read_classes(key), _read_classes(answer)
    if not wanted or not given or wanted[:2] != given[:2]:
        return None
    return Verdict(True, "the same residues") if wanted == given else Verdict(False, "other residues")


def _read_classes(text: str) -> tuple[str, int, set[int]] | None:
    """The unknown, the modulus and the residues."""
    text = squeeze(text)
    unknowns, moduli = set(re.findall("([a-z])≡", text)), {int(one) for one in _MODULUS.findall(text)}
    if len(unknowns) != 1 or len(moduli) != 1 or not (modulus := moduli.pop()):
        return None
    residues = set()
    for member in re.split(",?or|[,、或]", _MODULUS.sub("", text)):
        if not (found := _RESIDUE.fullmatch(member)):
            return None
        residues |= {sign * int(found[2]) % modulus for sign in {"±": (1, -1), "-": (-1,), "": (1,)}[found[1]]}
    return unknowns.pop(), modulus, residues


# Sums and products, which are compared term by term

_SERIES = re.compile(
    r"(?P<factor>[^=]*?)\\(?P<kind>sum|prod)_\{(?P<index>[a-z]) ?= ?(?P<first>\d+)\}"
    r"\^\{(?P<last>[^{}]+)\}(?P<term>[^=]+)"
)
_SIGN = re.compile("[+-]")


def compare_series(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    wanted, given = _SERIES.fullmatch(key), _SERIES.fullmatch(answer)
    if not wanted or not given or any(wanted[name] != given[name] for name in ("kind", "first")):
        return None
    texts = [side[name] for side in (wanted, given) for name in ("factor", "term")]
    term = renamed(given["term"], given["index"], wanted["index"])
    if not term or any(len(split_outside_brackets(text, _SIGN)[0]) > 1 for text in texts):  # its extent is unclear
        return None
    pairs = [(wanted["factor"] or "1", given["factor"] or "1"), (wanted["last"], given["last"]), (wanted["term"], term)]
    is_same = all(compare(one.strip(), other.strip(), context).right for one, other in pairs)
    return Verdict(True, "the same terms") if is_same else None
