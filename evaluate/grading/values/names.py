"""The name on the left of a value, as in "v = 2", and when another name means the same."""

import re

from ..markup import is_enclosed, plain, split_outside_brackets, squeeze
from ..verdict import Context

EQUALS = re.compile("[=≈]")
_INDEX = r"(?:[^{}]|\{[^{}]*\})*"
LETTER = rf"[A-Za-zα-ορ-ωΓΘΛΦΨΩ]'*(?:_\{{{_INDEX}\}})?'*"
_POINTS = r"(?:[A-Z](?:_\{\d\})?'?){1,3}"
NAME = re.compile(
    rf"Δ?{LETTER}(?:\^\{{\(\d\)\}})?(?:\([^()=]*\))?(?:_\{{\\?m(?:ax|in)\}})?|∠{_POINTS}|[A-Z]{{2}}|pH|Ksp"
    rf"|\\(?:d?dot|hat|overline)\{{{LETTER}\}}|⟨{LETTER}⟩"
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
    sides = split_outside_brackets(text, EQUALS)[0]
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


def is_another_name(key_name: str, name: str, context: Context) -> bool:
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


def with_the_keys_variable(key_name: str, name: str, value: str) -> str | None:
    """For the key f(x), the value of "f(t) = 2t" is 2x."""
    wanted, given = _FUNCTION.fullmatch(key_name), _FUNCTION.fullmatch(name)
    return renamed(value, given[2], wanted[2]) if wanted and given and wanted[1] == given[1] else None


def renamed(text: str, old: str, new: str) -> str | None:
    """None if the new letter is taken."""
    if old != new and new in re.sub(r"\\[a-z]+", "", text):
        return None
    return re.sub(rf"\\[a-z]+|({old})", lambda found: new if found[1] else found[0], text)


def names_a_ratio(left: str, context: Context) -> bool:
    """As the left of "E_1/E_2 = 4/9" does, and not that of a line's equation."""
    if context.wants_equation or (context.may_be_math and not re.search(r"\bratio\b|比", context.question)):
        return False
    left = left[1:-1] if left[:1] == "(" and is_enclosed(left) else left
    is_one_term = len(split_outside_brackets(left, re.compile("[+,-]"))[0]) == 1
    return is_one_term and re.fullmatch(r"\\frac ?\{.*\}|[^/:]+[/:][^/:]+", left) is not None
