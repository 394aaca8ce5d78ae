"""Compares lists, alternatives and sets."""

import re
from dataclasses import dataclass, replace

from ..markup import is_enclosed, split_outside_brackets, squeeze
from ..verdict import Comparer, Context, Unreadable, Verdict, all_of, never_wrong
from .names import NAME, split_name
from .tuples import MOST_MEMBERS, read_rows

_SEPARATOR = re.compile(r"(?:, ?)?(?:(?<![A-Za-z\\])(?:or|and)(?![A-Za-z])|或者?|和)|[,;、]")
_COMMA = re.compile(",")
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
    if (
        len(wanted.members) == 1
        and (point := _as_point(given, split_name(key)[0]))
        and "(" in key
        and not context.wants_range
    ):
        return never_wrong(compare(key, point, context), "a list for a tuple")
    if len(wanted.members) == 1 == len(given.members):
        return None
    context = replace(context, question="")  # among several values, a name or a label says which is which
    if len(wanted.members) == 1 and (members := _set_members(key)) and _are_solutions(given, context, in_a_set=True):
        return never_wrong(_compare_alternatives(_List(members, _OR), given, context, compare), "a list for a set")
    name, value = split_name(answer)
    if name.startswith("(") and len(given.members) > 1 and not any(wanted.names):
        given = _read_list(value)  # (x, y) = (1, 2), (3, 4)
    if name.startswith("(") and not any(wanted.names) and read_rows(value) and "(" not in key:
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
    elif not any(wanted.names) and given.names != sorted(given.names):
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
    are_tuples = all(member[0] + member[-1] == "()" and read_rows(member) and "∞" not in member for member in members)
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
    if not all(members) or len(members) > MOST_MEMBERS:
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
    return None if is_a_group or len(members) > MOST_MEMBERS else members
