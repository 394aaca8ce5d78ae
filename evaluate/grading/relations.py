"""Compares named values ("v = 2"), equations, orderings ("a < b < c") and values with a side condition."""

import re
from dataclasses import replace
from itertools import combinations

from .markup import is_enclosed, plain, split_outside_brackets, squeeze
from .numbers import ROUNDED, compare_equations, is_constant, read_number
from .units import is_quantity
from .verdict import Comparer, Context, Unreadable, Verdict, all_of, never_wrong

_INDEX = r"(?:[^{}]|\{[^{}]*\})*"
_LETTER = rf"[A-Za-zα-ορ-ωΓΘΛΦΨΩ]'*(?:_\{{{_INDEX}\}})?'*"
_ORDER = re.compile("[<>≤≥]")
_CONDITION = re.compile(r"(.*[^ ,]) ?(?:,? ?\(([^()]*[<>≤≥≠∈][^()]*)\)|, ?([^(),]*[<>≤≥≠∈][^(),]*))")
_RESTATED = re.compile(r"([^()]*[^() ]) ?\((?:[≈=约即或]|or |about |approximately |i\.e\.,?|(?<= \()) ?([^()]+)\)")
_FOR_EVERY_TERM = re.compile(r"(?<=[^ ,])[ ,]{0,3}[(,] ?n ?∈ ?N[_^]?\{?[*+]\}? ?\)?$")  # goes without saying
_FORMULA = re.compile(r"[A-Za-z\dα-ωΔħ_^{}().+·×/\\ -]+")
_NEXT_STATEMENT = re.compile(rf"(?: |^[\d.]+){_LETTER}$|if|when|for|so|\\\\")  # the "5 if y" of "x = 5 if y = 4"
_DECORATED = re.compile(
    rf"(?P<head>Δ?[^\W\d_]'*)(?:_\{{(?P<index>{_INDEX})\}})?(?P<order>\^\{{\(\d\)\}})?(?:\((?:[^\W\d]|[\\{{}},])+\))?"
)
_WANTS_A_RELATION = re.compile(r"equation|relation|condition|方程|关系|条件")
_WORD = re.compile(r"(?<![\\A-Za-z{])(?:if|when|for|so|or|and|at|with)\b")
_POSITIVE_VARIABLE = re.compile(r"([^\W\d_]\(([^\W\d_])\) ?=.*[^ ,]),? ?\(?\2 ?[>≥] ?0\)?")
_WITH_ITS_SIGN = re.compile(r"([^<>≤≥=,]+=[^<>≤≥,]+?) ?[<>] ?0")
FLIPPED = str.maketrans("<>≤≥", "><≥≤")


def compare_restated(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    """As in "1/4 (25%)" and "√2 (about 1.41)"."""
    if not (found := _RESTATED.fullmatch(answer)):
        return None
    first, second = (compare(key, value, context) for value in (found[1], found[2]))
    return first if first.right and (second.right or (second == ROUNDED and not context.wants_precision)) else None


def compare_conditioned(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    """As in "y = x + 1 (x ≠ 1)"."""
    if any(_FOR_EVERY_TERM.search(text) for text in (key, answer)):
        return compare(_FOR_EVERY_TERM.sub("", key), _FOR_EVERY_TERM.sub("", answer), context)
    wanted, given = _CONDITION.fullmatch(key), _CONDITION.fullmatch(answer)
    if not wanted and not context.may_be_math and (positive := _POSITIVE_VARIABLE.fullmatch(answer)):
        return never_wrong(compare(key, positive[1], context), "a side condition is added")
    if not wanted and not given:
        return None
    if wanted and given:
        first, second = ([side[1].strip(), (side[2] or side[3]).strip()] for side in (wanted, given))
        if first == second[::-1] or all(compare(*pair, context).right for pair in zip(first, second, strict=True)):
            return Verdict(True, "the same value and condition")
    return Verdict(None, "a side condition is missing or added, or something differs beside it")


def compare_orderings(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    (wanted, signs), (given, others) = _ascending(key), _ascending(answer)
    if not signs and not others:
        return None
    if not others and not context.may_be_math and (signed := _WITH_ITS_SIGN.fullmatch(key)):  # "ΔS = C ln 2 > 0"
        return never_wrong(compare(signed[1], answer, context), "the key may ask only for the sign")
    if signs == others and all(compare(*pair, context).right for pair in zip(wanted, given, strict=True)):
        return Verdict(True, "the same inequality")
    same_members = sorted(map(squeeze, wanted)) == sorted(map(squeeze, given))
    if signs == others and set(signs) == {"<"} and same_members and not re.search("[=,;或且]| or | and ", key):
        return Verdict(False, "a different order")
    return Verdict(None, "inequalities that no rule can match")


def compare_equalities(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    if not _EQUALS.search(key + answer):
        return None
    answer = re.sub(r"^[A-Za-z](?:_\{\d\})? ?: ?(?=[^:]*$)", "", answer)  # the line l: x - y = 0
    (key_name, wanted), (answer_name, given) = split_name(key), split_name(answer)
    if key_name.startswith("(") and answer_name.startswith("(") and key_name != answer_name:
        return Verdict(None, "other unknowns, or another order of them")
    if {key_name, answer_name} == {"y", "f(x)"}:
        answer_name = key_name
    first, second = (split_outside_brackets(text, _EQUALS)[0] for text in (wanted, given))
    is_equation = (len(first) > 1 and not key_name) or (key_name and len(second) > 1 and not answer_name)
    if is_equation or "" != key_name != answer_name != "":
        return (
            _compare_under_other_names(key, answer, context, compare)
            or _compare_results(key, answer, context, compare)
            or _compare_as_equations(key, answer, context)
        )
    if (wanted, given) == (key, answer) and len(second) == 1:
        raise Unreadable("it holds an equation")
    if context.may_be_math and key_name in ("x", "y") and not answer_name:
        other = "x" if key_name == "y" else "y"
        if context.wants_equation or (context.tolerance is None and other in re.sub(r"\\[a-z]+", "", wanted)):
            return Verdict(None, "a value, where the key is an equation")
    if len(first) > 1:  # the key shows its working, so its last exact form counts
        wanted = split_outside_brackets(wanted.partition("≈")[0], _EQUALS)[0][-1]
    if len(second) == 1:
        return compare(wanted, given, context)
    if _is_evaluated(given, wanted, context, compare):
        return compare(wanted, second[-1], context)
    second = _without_formulas(second, wanted, context) if answer_name else second
    return _compare_chain(wanted, second, replace(context, wants_working_out=False), compare)


def _compare_under_other_names(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    """The right sides, where the left ones are not the same name and yet stand for the same thing."""
    (key_name, wanted), (answer_name, given) = split_name(key), split_name(answer)
    (left, *rights), (other_left, *other_rights) = (split_outside_brackets(text, _EQUALS)[0] for text in (key, answer))
    if "≈" in key and "=" not in key and (is_constant(left, context) or is_quantity(left, context)):
        return compare(left, answer, context)  # the key gives its own rounding
    if key_name and answer_name:
        if in_that_variable := _with_the_keys_variable(key_name, answer_name, given):
            return never_wrong(compare(wanted, in_that_variable, context), "a function of another variable")
        if (
            mentions(wanted, answer_name)
            or mentions(given, key_name)
            or not _is_another_name(key_name, answer_name, context)
        ):
            return None
        verdict = compare(key, f"{key_name}={given}", context)
    elif len(rights) == 1 and not other_rights and _names_a_ratio(left, context):
        verdict = compare(rights[0], answer, context)
    elif len(rights) == 1 == len(other_rights) and squeeze(left) == squeeze(other_left):
        if compare(left, rights[0], context).right:  # an identity, whose right side is all the answer
            return Verdict(None, "an identity with another right side than the key's")
        verdict = compare(rights[0], other_rights[0], context)
    else:
        return None
    return verdict if verdict.right else None


def _compare_results(key: str, answer: str, context: Context, compare: Comparer) -> Verdict | None:
    """In physics, a formula in several symbols does not match the key's by chance, whatever it is called."""
    (left, *rights), (other_left, *others) = (split_outside_brackets(text, _EQUALS)[0] for text in (key, answer))
    if context.subject != "physics" or not context.question or not rights:
        return None
    is_named_alike = (
        _may_be_one_quantity(left, other_left) if others else not _WANTS_A_RELATION.search(context.question)
    )
    is_distinctive = len(set(re.findall(_LETTER, re.sub(r"\\[A-Za-z]+", "", rights[-1])))) > 2
    if not is_named_alike or not (is_distinctive or (others and is_quantity(rights[-1], context))):
        return None
    verdict = compare(rights[-1], answer.removeprefix(other_left).strip()[1:].strip() if others else answer, context)
    return verdict if verdict.right else None


def _may_be_one_quantity(key_name: str, name: str) -> bool:
    """The same letter, with or without an index or arguments: S_n and S, but not v_A and v_B, nor v and v'."""
    wanted, given = (_DECORATED.fullmatch(squeeze(text)) for text in (key_name, name))
    if not wanted or not given or wanted.group("head", "order") != given.group("head", "order"):
        return False
    short, long = sorted((one["index"] or "" for one in (wanted, given)), key=len)
    return not short or long.startswith(f"{short}^")


def _compare_as_equations(key: str, answer: str, context: Context) -> Verdict:
    sides = [split_outside_brackets(text, _EQUALS)[0] for text in (key, answer)]
    if any(len(pair) != 2 for pair in sides) or "≈" in key + answer:
        raise Unreadable("it is not one equation")
    return compare_equations(sides[0], sides[1], context)


def _is_evaluated(chain: str, key: str, context: Context, compare: Comparer) -> bool:
    """As "1800πε_0 ≈ 5 × 10^{-8} J" is: formulas in constants whose values no rule knows, and then the key."""
    (*formulas, result), signs = split_outside_brackets(chain, _EQUALS)
    if context.may_be_math or signs[-1] != "≈" or not (is_constant(result, context) or is_quantity(result, context)):
        return False
    are_formulas = all(
        _FORMULA.fullmatch(one)
        and _letters(one)
        and not _WORD.search(one)
        and not is_quantity(one.rpartition(" ")[0], context)
        for one in formulas
    )
    verdicts = [compare(key, one, context).right for one in (*formulas, result)] if are_formulas else [False]
    return False not in verdicts and bool(verdicts[-1])


def _without_formulas(members: list[str], key: str, context: Context) -> list[str]:
    """In "S = 4πR^2 = 28π", a step in letters that the key lacks is working. In "a = b = 2" it is a second unknown."""
    while len(members) > 1 and _letters(step := members[0]) - _letters(key):
        is_formula = _FORMULA.fullmatch(step) and not _NEXT_STATEMENT.search(step)
        if not is_formula or NAME.fullmatch(squeeze(step)) or is_constant(step, context) or is_quantity(step, context):
            break
        members = members[1:]
    return members


def _letters(text: str) -> set[str]:
    return set(re.findall("[A-Za-zα-ορ-ω]", re.sub(r"\\[A-Za-z]+", "", text)))


def _compare_chain(key: str, members: list[str], context: Context, compare: Comparer) -> Verdict:
    """As in "1/3 ≈ 0.33": every member must be the key, or close to it."""
    verdicts = [compare(key, member, context) for member in members]
    if context.tolerance is not None and verdicts[0].right:  # an exact value may be followed by a rough one
        rough = replace(context, tolerance=None)
        verdicts = [
            one if one.right else compare(key, member, rough) for one, member in zip(verdicts, members, strict=True)
        ]
    if all(verdict.right is False for verdict in verdicts):
        return verdicts[-1]
    if any(verdict.right for verdict in verdicts) and not context.wants_precision and not _has_rival_decimals(members):
        verdicts = [verdict for verdict in verdicts if verdict != ROUNDED]
    verdict = all_of(verdicts, "value")
    return verdict if verdict.right else Verdict(None, "a chain of values that no rule can follow")


def _has_rival_decimals(members: list[str]) -> bool:
    """In "10.1 ≈ 10.2 ≈ 10.3" none is a rounding of another, so they are several guesses."""
    numbers = [number for member in members if (number := read_number(re.sub(r"(?<=\d) ?[A-Za-zμΩ].*", "", member)))]
    return any(
        one.step and other.step and abs(one.value - other.value) > max(one.step, other.step) / 2
        for one, other in combinations(numbers, 2)
        if one.value and 0.5 < other.value / one.value < 2  # else they are in different units
    )


def _ascending(text: str) -> tuple[list[str], list[str]]:
    members, signs = split_outside_brackets(text, _ORDER)
    if signs and set(signs) <= set(">≥"):
        return members[::-1], [sign.translate(FLIPPED) for sign in reversed(signs)]
    return members, signs


# The name on the left of a value, and when another name means the same

_EQUALS = re.compile("[=≈]")
_POINTS = r"(?:[A-Z](?:_\{\d\})?'?){1,3}"
NAME = re.compile(
    rf"Δ?{_LETTER}(?:\^\{{\(\d\)\}})?(?:\([^()=]*\))?(?:_\{{\\?m(?:ax|in)\}})?|∠{_POINTS}|[A-Z]{{2}}|pH|Ksp"
    rf"|\\(?:d?dot|hat|overline)\{{{_LETTER}\}}|⟨{_LETTER}⟩"
    rf"|\|?\\vec\{{\w{{1,2}}\}}\|?|\|(?:{_POINTS}|z)\||\([a-z](?:,[a-z]){{1,5}}\)"
)
_SYMBOL = re.compile(
    rf"(?P<change>Δ?)(?P<letter>[^\W\d_])(?P<prime>'*)(?:_\{{(?P<index>{_INDEX})\}})?(?P<late_prime>'*)"
    r"(?P<variables>\([a-zα-ω](?:,[a-zα-ω])*\))?"
)
_FUNCTION = re.compile(r"([A-Za-z])\(([a-z])\)")
# Replies do mistake one of these for another, so the same number under the other name proves nothing.
_MISTAKEN = ("xyz", "fωνT", "rdRD", "EU", "QW", "va")


def split_name(text: str) -> tuple[str, str]:
    """("v", "2") for "v = 2". The name is empty if there is none."""
    sides = split_outside_brackets(text, _EQUALS)[0]
    if len(sides) > 1 and NAME.fullmatch(name := squeeze(sides[0])):
        value = text[len(sides[0]) :].strip()[1:].strip()
        if not mentions(value, name) or re.search(r"\d ?[A-Z]$", value):
            return name, value
    return "", text


def mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<![\\A-Za-z_{{]){re.escape(name)}(?![A-Za-z_'])", text) is not None


def has_own_order(answer: str, key: str, context: Context) -> bool:
    """As "(y, x) = (1, 2)" has, unless the key or the question lists the unknowns so."""
    listed = re.match(r"\(([a-z](?:,[a-z])+)\)[=∈]", squeeze(answer))
    if not listed or listed[1] in squeeze(f"{key} {context.wording}"):
        return False
    return listed[1].split(",") != sorted(listed[1].split(","))


def _is_another_name(key_name: str, name: str, context: Context) -> bool:
    """Whether a reply's `name` can only be its own word for the key's quantity."""
    wanted, given = _SYMBOL.fullmatch(key_name), _SYMBOL.fullmatch(name)
    if not wanted or not given or wanted["change"] != given["change"]:
        return False
    heads = [one[0].removesuffix(one["variables"] or "") for one in (wanted, given)]
    if heads[0] == heads[1]:
        return not (wanted["variables"] and given["variables"])  # J and J(t)
    if re.search(rf"(?<![\\A-Za-z_]){re.escape(heads[1])}(?![A-Za-z_'])", f"{context.wording} {plain(context.key)}"):
        return False
    letters = {wanted["letter"], given["letter"]}
    if len(letters) > 1:
        is_known = context.subject == "physics" and context.question != ""
        return is_known and not any(letters <= set(group) for group in _MISTAKEN)
    indexes = [one["index"] or "" for one in (wanted, given)]
    are_words = [re.search("[a-z]{3}|[A-Z]{3}|[\u4e00-\u9fff]", index) is not None for index in indexes]
    if all(are_words):
        return indexes[0].startswith(indexes[1]) or indexes[1].startswith(indexes[0])
    # v_A is not v_B, nor v' v; and in mathematics a_n is not a.
    return any(are_words) or (not context.may_be_math and bool(indexes[0]) != bool(indexes[1]))


def _with_the_keys_variable(key_name: str, name: str, value: str) -> str | None:
    """For the key f(x), the value of "f(t) = 2t" is 2x."""
    wanted, given = _FUNCTION.fullmatch(key_name), _FUNCTION.fullmatch(name)
    return renamed(value, given[2], wanted[2]) if wanted and given and wanted[1] == given[1] else None


def renamed(text: str, old: str, new: str) -> str | None:
    """None if the new letter is taken."""
    if old != new and new in re.sub(r"\\[a-z]+", "", text):
        return None
    return re.sub(rf"\\[a-z]+|({old})", lambda found: new if found[1] else found[0], text)


def _names_a_ratio(left: str, context: Context) -> bool:
    """As the left of "E_1/E_2 = 4/9" does, and not that of a line's equation."""
    if context.wants_equation or (context.may_be_math and not re.search(r"\bratio\b|比", context.question)):
        return False
    left = left[1:-1] if left[:1] == "(" and is_enclosed(left) else left
    is_one_term = len(split_outside_brackets(left, re.compile("[+,-]"))[0]) == 1
    return is_one_term and re.fullmatch(r"\\frac ?\{.*\}|[^/:]+[/:][^/:]+", left) is not None
