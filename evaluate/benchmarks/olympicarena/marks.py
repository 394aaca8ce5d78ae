"""Grading an OlympicArena reply: an answer by the rule of its type, and a program by its tests."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...grading import find_boxes
from ...grading.compare import compare_values
from ...grading.keys import read_letters
from ...grading.markup import LONGEST, is_enclosed, plain, split_outside_brackets, squeeze
from ...grading.numbers import read_number
from ...grading.verdict import Verdict
from ...records import Mark, Question, Referral
from ...workers.sandbox import Limits, choose_isolation, run_program
from ..scores import counted_as_wrong

PART_TYPES = ("SC", "MC", "TF", "NV", "SET", "IN", "TUP", "EX", "EQ", "OT")
ANSWER_TYPES = (*PART_TYPES, "MPV", "MA")
_LIST_TYPES = ("MC", "SET", "IN", "TUP", "MPV", "MA")
_SHOWN = 300


@dataclass(frozen=True)
class Key:
    kind: str
    values: tuple[str, ...]
    units: tuple[str, ...] = ()
    part_kinds: tuple[str, ...] = ()

    def unit(self, index: int) -> str:
        units = self.units * (index + 1) if len(self.units) == 1 and self.kind != "MPV" else self.units
        unit = units[index] if index < len(units) else ""
        return "" if unit.lower() in ("none", "null") else unit


def final_answers(text: str) -> tuple[list[str], bool]:
    """The boxes, or else the whole reply; and whether it was unboxed. The first is the benchmark's answer."""
    boxes = find_boxes(text)
    return (boxes, False) if boxes else ([text.strip()], True)


def key_of(question: Question) -> Key:
    extra = question.extra
    return Key(extra["answer_type"], question.answer, tuple(extra["unit"]), tuple(extra["type_sequence"]))


def referral(question: Question, answer: str, unboxed: bool, reason: str) -> Referral:
    """A problem is right or wrong as a whole, so verifiers see its key as one part."""
    key, names = key_of(question), question.extra["answer_sequence"]
    values = [
        " ".join(filter(None, [f"{names[index]}:" if names[index:] and names[index] else "", value, key.unit(index)]))
        for index, value in enumerate(key.values)
    ]
    return Referral(_shortened(answer), reason, ("; ".join(values),), unboxed)


def mark_answer(question: Question, answers: Sequence[str], unboxed: bool, verify: bool) -> Mark | Referral:
    key, subject, first = key_of(question), question.subject.lower(), answers[0]
    verdict = compare_typed(key, first, subject)
    if verdict.right is False and _may_have_a_box_for_each_value(key, answers, subject):
        verdict = Verdict(None, "the answer may be spread over several boxes")
    if verdict.right is None:
        undecided = referral(question, first, unboxed, verdict.reason)
        return undecided if verify else counted_as_wrong(undecided)
    return Mark(question.points * verdict.right, verdict.right, _shortened(first), verdict.reason, unboxed=unboxed)


def _may_have_a_box_for_each_value(key: Key, boxes: Sequence[str], subject: str) -> bool:
    count = len(key.values)
    readings = (boxes[:count], boxes[-count:]) if 1 < count <= len(boxes) else ()
    return any(compare_typed(key, ", ".join(values), subject).right is not False for values in readings)


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"


# Programs

LIMITS = Limits(seconds=5)
_FENCE = re.compile(r"(?<!`)(`{3,})[ \t]*([\w+#.-]*)[^\n`]*\n")
_PYTHON = re.compile(r"(?:py(?:thon|py)?[\d.]*)?", re.IGNORECASE)


def mark_program(program: str, tests: Sequence[Sequence[str]], points: float, allow_unsandboxed: bool) -> Mark:
    """Stops at the first test that fails."""
    isolation = choose_isolation(allow_unsandboxed)  # here, since this may be another machine
    extracted, figures = _shortened(program), {"sandbox": isolation.value}
    for number, (given, expected) in enumerate(tests, 1):
        room = max(LIMITS.output_bytes, 8 * len(expected))
        run = run_program(program, given, isolation, replace(LIMITS, output_bytes=room))
        fault = run.fault or (None if same_output(expected, run.output) else _difference(expected, run.output))
        if fault:
            return Mark(0.0, False, extracted, f"test {number} of {len(tests)}: the program {fault}", figures=figures)
    return Mark(points, True, extracted, f"passed {len(tests)} of {len(tests)} tests", figures=figures)


def _difference(expected: str, printed: str) -> str:
    wanted, got = ([*text.replace("\r\n", "\n").strip().split("\n"), None] for text in (expected, printed))
    line = next(index for index, pair in enumerate(zip(wanted, got, strict=False)) if pair[0] != pair[1])
    shown = ["nothing" if text is None else f"{text!r:.60}" for text in (got[line], wanted[line])]
    return f"printed {shown[0]} on line {line + 1}, where {shown[1]} is expected"


def find_program(reply: str) -> str | None:
    """The first fenced block that is labelled Python or not labelled. A block that never closes was cut off."""
    reply, position = reply.replace("\r\n", "\n"), 0
    while opening := _FENCE.search(reply, position):
        closing = re.compile(rf"(?<!`){opening[1]}`*[ \t]*$|^[ \t]*{opening[1]}", re.MULTILINE)
        end = closing.search(reply, opening.end())
        if not end:
            return None
        if _PYTHON.fullmatch(opening[2]):
            return textwrap.dedent(reply[opening.end() : end.start()]).strip("\n").rstrip() or None
        position = end.end()
    return None


def fenced(program: str) -> str:
    """A reply from which `find_program` reads this program."""
    fence = "`" * max(3, max(map(len, re.findall("`+", program)), default=0) + 1)
    return f"{fence}python\n{program}\n{fence}"


def same_output(expected: str, printed: str) -> bool:
    return expected.replace("\r\n", "\n").strip() == printed.replace("\r\n", "\n").strip()


# Answers of a known type. Only that type's rule is tried, and what it cannot read is undecided.

_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "correct", "right", "正确", "对", "是", "真", "√", "✓", "checkmark"], True),
    **dict.fromkeys(["false", "f", "no", "incorrect", "wrong", "错误", "错", "否", "假", "不正确", "×", "✗"], False),
}
_CUE = re.compile(r"(?:answers? (?:is|are)|answers?:|答案[是为:：])[:： ]*", re.IGNORECASE)
_COMMA = re.compile(r"(?:[,;、]|\\\\) ?(?:(?:and|or)\b)?|(?<![a-z])(?:and|or)(?![a-z])|[和或]者?")
_UNION = re.compile(r"∪|(?<=[)\]}]) ?(?:U|,)|(?<![a-z])or(?![a-z])|或者?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_PROSE = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{4}|[\u4e00-\u9fff](?<![和或者])")
_MOST_MEMBERS = 100


def compare_typed(key: Key, answer: str, subject: str = "math") -> Verdict:
    answer = _CUE.split(answer)[-1]
    if len(answer) > LONGEST:
        return Verdict(None, "the answer is too long for the rules")
    verdict = _compare_all(key, answer, subject)
    if verdict.right is False and key.kind in _LIST_TYPES and _PROSE.search(plain(answer)):
        return Verdict(None, "the answer has words among its values")
    return verdict


def _compare_all(key: Key, answer: str, subject: str) -> Verdict:
    if key.kind not in ("MPV", "MA"):
        joined = ", ".join(key.values)
        return _compare_one(key.kind, joined, answer, key.unit(0), subject)
    wanted = [value for whole in key.values for value in _solutions(plain(whole), key.kind)]
    if len(key.values) == 1 != len(key.part_kinds):  # the whole list in one string
        wanted = _members(key.values[0], key.kind)
    kinds = key.part_kinds if len(key.part_kinds) == len(wanted) else ("EX",) * len(wanted)
    given = _parts(answer, key.kind, len(wanted))

    def judge(index: int, value: str) -> Verdict:
        return _compare_one(kinds[index], wanted[index], value, key.unit(index), subject)

    if key.kind == "MA":
        return _in_any_order(len(wanted), given, judge, "solutions")
    return _in_order(len(wanted), given, judge, "quantities")


def leaderboard_form(kind: str, answer: str) -> str:
    """Capital letters with commas between them, `True` or `False`, and a set as a bare list."""
    stated = _CUE.split(answer)[-1]
    if kind in ("SC", "MC") and (letters := _letters(stated)):
        return ",".join(sorted(letters))
    if kind == "TF" and (truth := _truth(stated)) is not None:
        return str(truth)
    if kind == "SET":
        bare = re.sub(r"\\(?:left|right)\s*(?=\\?[{}])", "", answer).strip("$ ")
        if is_enclosed(bare.removeprefix("\\")) and bare.endswith("}"):
            return bare.removeprefix("\\")[1:-1].removesuffix("\\").strip() or answer
    return answer


def _compare_one(kind: str, key: str, answer: str, unit: str, subject: str) -> Verdict:
    if kind in ("SC", "MC"):
        return _compare_labels(_letters(key), _letters(answer), key, answer)
    if kind == "TF":
        return _compare_labels(_truth(key), _truth(answer), key, answer)
    key, answer = plain(key), plain(answer)
    if kind not in ("EX", "EQ"):
        key, answer = without_unit(key, unit), without_unit(answer, unit)
    if squeeze(key) == squeeze(answer):
        return Verdict(True, "the same as the key")

    def value(wanted: str, given: str) -> Verdict:
        return _compare_value(wanted, given, unit, subject)

    if kind == "OT":
        is_same = key.casefold() == answer.casefold() and re.fullmatch(r"(?:[A-Z]?[a-z]{3,}[ ,-]*)+", key)
        if is_same or compare_values(key, answer, subject=subject).right:
            return Verdict(True, "matches the key")
        return Verdict(None, "does not match the key")
    if kind == "NV":
        return compare_number(key, answer, unit, subject)
    if kind == "IN":
        return _compare_intervals(key, answer, value, subject)
    if kind in ("SET", "TUP") and not re.search("[|:]", key + answer):  # not one that is given by a condition
        keys, given = _members(key, kind), _members(answer, kind)
        match = _in_any_order if kind == "SET" else _in_order
        return match(len(keys), given, lambda index, member: value(keys[index], member), "members")
    if kind == "EX":
        return value(key, answer)
    if kind == "EQ" and "=" in key and "=" not in answer:
        if without_name(key) != key:  # 2x + 1 may answer for y = 2x + 1
            return Verdict(None, "the answer gives one side of an equation")
        return Verdict(False, "not an equation")
    return compare_values(key, answer, subject=subject, relative_tolerance=1e-9)


def _compare_value(key: str, answer: str, unit: str, subject: str) -> Verdict:
    """A number, an expression, or a tuple of them."""
    key, answer = without_name(key), without_name(answer)
    if squeeze(key) == squeeze(answer):
        return Verdict(True, "the same as the key")
    keys, given = _members(key, "TUP"), _members(answer, "TUP")
    if len(keys) > 1 and is_enclosed(key):
        if (key[0], key[-1]) != (answer[:1], answer[-1:]):
            return Verdict(False, "different brackets")
        return _in_order(len(keys), given, lambda i, member: _compare_value(keys[i], member, unit, subject), "members")
    if "∞" in key + answer:
        return Verdict(squeeze(key).lstrip("+") == squeeze(answer).lstrip("+"), "compared as an infinite end")
    if re.search(r"[^\W\dπe_]", re.sub(r"\\[a-z]+", "", key)):
        readings = dict.fromkeys([answer, without_unit(answer, unit)])  # the m of 2m may be a mass or a metre
        verdicts = [compare_values(key, text, subject=subject, relative_tolerance=1e-9) for text in readings]
        return verdicts[-1] if verdicts[-1].right else verdicts[0]
    return compare_number(key, without_unit(answer, unit), unit, subject)


def _compare_intervals(key: str, answer: str, value: Callable[[str, str], Verdict], subject: str) -> Verdict:
    keys, given = (split_outside_brackets(without_name(text), _UNION)[0] for text in (key, answer))
    if not all(is_enclosed(part) and len(_members(part, "TUP")) == 2 for part in keys + given):
        return compare_values(key, answer, subject=subject, relative_tolerance=1e-9)  # an inequality, or single points
    verdict = _in_any_order(len(keys), given, lambda index, interval: value(keys[index], interval), "intervals")
    if len(keys) != len(given) and compare_values(key, answer, subject=subject).right:
        return Verdict(True, "the same set, in other pieces")
    return verdict if verdict.right is not False else Verdict(False, "different ends or brackets")


def _in_order(count: int, given: Sequence[str], judge: Callable[[int, str], Verdict], noun: str) -> Verdict:
    if len(given) != count:
        return Verdict(False, f"the key has {count} {noun}, and the answer {len(given)}")
    verdicts = [judge(index, value) for index, value in enumerate(given)]
    is_named = all(_NAME.match(value) for value in given)
    if is_named and not all(one.right for one in verdicts) and _in_any_order(count, given, judge, noun).right:
        return Verdict(None, f"the {noun} are named, and in another order than the key's")
    for outcome in (False, None):
        for number, verdict in enumerate(verdicts, 1):
            if verdict.right is outcome:
                return Verdict(outcome, f"item {number} of {count}: {verdict.reason}")
    return Verdict(True, f"the same {noun}, in order")


def _in_any_order(count: int, given: Sequence[str], judge: Callable[[int, str], Verdict], noun: str) -> Verdict:
    """Everything in the key must be given, and nothing else."""
    if len(given) > max(_MOST_MEMBERS, 2 * count):
        return Verdict(False, f"the key has {count} {noun}, and the answer {len(given)}")
    table = [[judge(index, value).right for value in given] for index in range(count)]
    rows = [*table, *([row[place] for row in table] for place in range(len(given)))]
    if all(any(row) for row in rows) and len(given) >= len({tuple(row) for row in table}):
        return Verdict(True, f"the same {noun}")
    if any(all(right is False for right in row) for row in rows):
        found = sum(any(row) for row in table)
        return Verdict(False, f"{found} of the key's {count} {noun} are among the {len(given)} given")
    return Verdict(None, f"the rules cannot match all of the {noun}")


def _parts(answer: str, kind: str, count: int) -> list[str]:
    """The commas of 1,000 and brackets round the whole list are set aside only if that gives the right count."""
    answer = plain(answer)
    readings = [_listed(answer), _members(answer, kind), _listed(_THOUSANDS.sub("", answer))]
    expanded = [[value for part in reading for value in _solutions(part, kind)] for reading in readings]
    return next((reading for reading in expanded if len(reading) == count), expanded[0])


def _members(text: str, kind: str) -> list[str]:
    """What a list holds, with or without its brackets."""
    text = plain(text)
    if len(_listed(text)) == 1:
        text = without_name(text)
    bare = text.removeprefix("\\")
    is_braced = is_enclosed(bare) and bare[0] == "{"
    if is_braced and kind != "TUP":
        text = bare[1:-1].removesuffix("\\")
    elif kind in ("TUP", "MPV") and is_enclosed(text) and not is_braced and len(_listed(text[1:-1])) > 1:
        text = text[1:-1]
    return [] if text.strip() in ("", "∅") else [value for part in _listed(text) for value in _solutions(part, kind)]


def _listed(text: str) -> list[str]:
    return [part for part in split_outside_brackets(text, _COMMA)[0] if part]


def _solutions(text: str, kind: str) -> list[str]:
    if kind in ("MA", "SET") and text.count("±") == 1:
        return [re.sub(r"(^|[=({,] ?)\+", r"\1", text.replace("±", sign)) for sign in "+-"]
    return [text]


def _letters(text: str) -> frozenset[str] | None:
    """Olympiad questions can have more options than an exam's A to H."""
    bare = re.sub(r"""[\s,;、()\[\]'"]|\band\b""", "", plain(text))
    is_list = re.fullmatch("[A-Z]+", bare) and (list(bare) == sorted(set(bare)) or not re.search("[A-Z]{2}", text))
    return frozenset(bare) if is_list else read_letters(text)


def _truth(text: str) -> bool | None:
    return _TRUTHS.get(plain(text).strip("\\*!()\"' ").casefold())


def _compare_labels(wanted: object, given: object, key: str, answer: str) -> Verdict:
    def shown(label: object) -> str:
        return "".join(sorted(label)) if isinstance(label, frozenset) else str(label)

    if wanted is None:
        is_same = squeeze(plain(key)) == squeeze(plain(answer))
        return Verdict(is_same or None, "compared as text, since the key is no option")
    if given is None:
        return Verdict(None, "the rules cannot tell which option the answer chooses")
    return Verdict(wanted == given, f"chose {shown(given)}; the key is {shown(wanted)}")


# Numbers, which are given in a known unit

_TOLERANCE = Fraction(1, 10**5)
_SMALL_BESIDE_THE_KEY = Fraction(1, 1000)
_MANTISSA_TOLERANCE = Fraction(1, 10)
_NAME = re.compile(r"(?:\\?[^\W\d][\w']*(?:_\{[^{}]*\})?(?:\([\w, ]*\))?|\([^\W\d][\w{}, ]*\)) ?[=≈∈] ?")
_E_NOTATION = re.compile(r"^([+-]?\d*\.?\d+)[eE]\+?(-?)0*(\d{1,3})(?![\d.^])")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")


def without_name(text: str) -> str:
    """`v = 3` and `x ∈ (1, 2)` answer with what is on the right."""
    name = _NAME.match(text)
    return text[name.end() :] if name else text


def without_unit(text: str, unit: str) -> str:
    """Plain text without the expected unit at its end. The m of `2 cm` or `gm` is not one."""
    unit = squeeze(plain(unit))
    ending = re.search(r" ?".join(map(re.escape, unit)) + "$", text) if unit else None
    rest = text[: ending.start()] if ending else ""
    if rest and (read_number(_standard(without_name(rest))) or rest.endswith(" ") or not unit[0].isalpha()):
        return rest.strip() if re.search(r"[^+\-×·*/=( ] *$", rest) else text
    return text


def compare_number(key: str, answer: str, unit: str, subject: str) -> Verdict:
    key, answer = (_standard(without_name(text).removeprefix("≈").strip()) for text in (key, answer))
    if key.endswith("%") and read_number(answer) and not answer.endswith("%"):
        as_percent = compare_number(key.rstrip("\\% "), answer, "", subject)
        if as_percent.right:
            return Verdict(True, "the key's percentage, without its sign")
    verdict = _compare_within_tolerance(key, answer, unit, subject)
    wanted, given = read_number(key), read_number(answer)
    if verdict.right is not False or not (wanted and given and given.value):
        return verdict
    if answer.endswith("%") and given.as_written.value == wanted.value:
        return Verdict(None, "the key may be a percentage that lacks its sign")
    if "10^" in answer and _compare_within_tolerance(answer, key, "", subject).right:
        # A measured 4500 stands for 4.5×10^3, as 4.52×10^3 does. In mathematics it is exact.
        last_digit = 10 ** (len(key) - len(key.rstrip("0"))) if re.fullmatch(r"-?[1-9]\d+", key) else 0
        rounding = max(min(last_digit, _magnitude(abs(given.value)) / 10), given.step or 0) / 2
        if subject != "math" and abs(wanted.value - given.value) <= rounding and len(given.digits) > 1:
            return Verdict(True, "the same number, to the digits that both give")
        return Verdict(None, "the mantissa is within 0.1, but the key may be exact")
    return verdict


def _compare_within_tolerance(key: str, answer: str, unit: str, subject: str) -> Verdict:
    wanted, given = read_number(key), read_number(answer)
    is_scientific = bool(wanted and wanted.value and "10^" in key)
    size = abs(number.value) if (number := wanted or given) else Fraction(0)
    allowed = _MANTISSA_TOLERANCE * _magnitude(size) if is_scientific else min(_TOLERANCE, size * _SMALL_BESIDE_THE_KEY)
    if wanted and given:
        if wanted.value == given.value:
            return Verdict(True, "the same number")
        if is_scientific and (not given.value or _magnitude(abs(given.value)) != _magnitude(size)):
            return Verdict(False, "a different power of ten")
        if abs(wanted.value - given.value) <= allowed:
            return Verdict(True, "the mantissa is within 0.1" if is_scientific else "within 1e-5")
        return Verdict(False, "a different number")
    if unit and re.search(r"[^\W\dπe_]|°", re.sub(r"\\[a-z]+", "", answer)):
        key = f"{key} {plain(unit)}"  # the answer has a unit of its own, which may convert
    return compare_values(key, answer, subject=subject, relative_tolerance=float(allowed / size) if size else 1e-9)


def _standard(text: str) -> str:
    """Where a number is asked for, 1,000 is a thousand, and the e of 2e-6 is not Euler's."""
    return text.replace(",", "") if _GROUPED.fullmatch(text) else _E_NOTATION.sub(r"\1×10^{\2\3}", text)


def _magnitude(size: Fraction) -> Fraction:
    """The power of ten in the scientific notation of a positive number."""
    power = Fraction(10) ** (len(str(size.numerator)) - len(str(size.denominator)))
    return power if power <= size else power / 10
