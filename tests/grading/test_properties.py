"""Seeded, so a failure comes back on every run."""

import random
from decimal import Decimal
from fractions import Fraction

import pytest

from livek12bench.evaluate.grading.compare import compare_values
from livek12bench.evaluate.grading.markup import find_boxes
from livek12bench.evaluate.grading.rules import mark_by_rule, mark_quickly
from livek12bench.evaluate.grading.votes import read_critique, read_vote
from livek12bench.evaluate.records import BLANK, CHOICE, OPEN, UNKNOWN, MarkingOptions, Question

SUBJECTS = ["math", "physics", "chemistry", "biology", ""]
FULL_WIDTH = {code: code + 0xFEE0 for code in b"0123456789ABCDEF"}
WORDS = r"""
\frac \sqrt \boxed{ \text{ \sin \log_ \binom \{ \} \\ \lfloor \rfloor \max( \vec 10^{ 0.5 99 1e9 ## or
\begin{pmatrix} \end{pmatrix} & m/s kg mol/L cm °C Fe^{3+} H_2O Aa (1) (2) 答案是 【答案】 <think> </think>
\Rightarrow \over dollars km 042 Check: Let Compute Find positive m>0 已知 的取值范围 ____ Question: <|end|> 略 k\pi
"""
PIECES = [*"0123456789{}{}()()[]^_+-=<>,;:./|!%°$ \n\\xyenimABCHO±∞∪∈≤≠√π①②²₃½或和且·⇌→\ud800\x00٣", *WORDS.split()]


def rational_spellings(value):
    sign, top, bottom = "-" * (value < 0), abs(value.numerator), value.denominator
    decimal = Decimal(value.numerator) / bottom
    yield from (
        rf"{sign}\frac{{{top}}}{{{bottom}}}",
        rf"\dfrac{{{sign}{top * 3}}}{{{bottom * 3}}}",
        f"{sign}{top}/{bottom}",
    )
    yield from (f"{decimal:f}", f"{decimal:f}".translate(FULL_WIDTH), rf"{decimal.scaleb(-3):f} \times 10^{{3}}")
    yield from (rf"{decimal.scaleb(2):f}\%", rf"{sign}\sqrt{{\frac{{{top**2}}}{{{bottom**2}}}}}")
    if top > bottom > 1:
        yield rf"{sign}{top // bottom}\frac{{{top % bottom}}}{{{bottom}}}"


def spellings(kind, a, b):
    """Ways to write one value, which is another value for any other a and b."""
    return {
        "radical": [rf"{a}\sqrt{{2}}+{b}", f"{b}+{a}√2", rf"\sqrt{{{2 * a * a}}}+{b}"],
        "polynomial": [f"(x+{a})(2x-{b})", f"2x^2+{2 * a}x-{b}x-{a * b}"],
        "line": [f"y={a}x+{b}", f"{a}x-y+{b}=0", f"2y-{2 * b}={2 * a}x"],
        "range": [f"(-{a},{b}]", rf"-{a}<x\le {b}", rf"\{{x\mid {b}\geq x>-{a}\}}"],
        "roots": [f"-{a} 或 {b}", rf"x={b} \text{{ or }} x=-{a}"],
        "point": [f"({a},{b})", rf"\left(\frac{{{2 * a}}}{{2}}, {b}.0\right)"],
        "speed": [
            f"{100 * a + b} m/s",
            rf"{100 * a + b}00\ \mathrm{{cm\cdot s^{{-1}}}}",
            f"{(Decimal('3.6') * (100 * a + b)).normalize():f} km/h",
        ],
        "formula": [f"C_{{{a}}}H_{{{b}}}", rf"\ce{{C{a}H{b}}}"],
    }[kind]


def dressed(chance, text):
    return chance.choice(["{}", "${}$", r"\({}\).", r"\displaystyle {}", " {} 。", r"\mathbf{{{}}}"]).format(text)


def test_a_number_matches_itself_in_every_spelling_and_a_changed_one_never_does():
    chance = random.Random(1)
    for _ in range(20):
        value = Fraction(chance.choice([-1, 1]) * chance.randrange(1, 5000), chance.choice([1, 2, 4, 5, 8, 40, 125]))
        changed = chance.choice([-value, value * 10, value + 1, value + Fraction(1, 10**9), value / 100])
        subjects = SUBJECTS if abs(changed - value) > 1e-6 else ["math", ""]  # the sciences round their keys
        for key in rational_spellings(value):
            for answer in rational_spellings(value):
                assert compare_values(dressed(chance, key), dressed(chance, answer)).right, (key, answer)
            for answer in rational_spellings(changed):
                assert not compare_values(key, answer, subject=chance.choice(subjects)).right, (key, answer)


@pytest.mark.parametrize("kind", ["radical", "polynomial", "line", "range", "roots", "point", "speed", "formula"])
def test_a_value_matches_itself_in_every_spelling_and_a_changed_one_never_does(kind):
    chance = random.Random(kind)
    subject = {"speed": "physics", "formula": "chemistry"}.get(kind, "math")
    for _ in range(12):
        a, b = chance.sample(range(2, 60), 2)
        for key in spellings(kind, a, b):
            for answer in spellings(kind, a, b):
                assert compare_values(dressed(chance, key), dressed(chance, answer), subject=subject).right, (
                    key,
                    answer,
                )
            for answer in spellings(kind, *chance.choice([(a + 1, b), (a, b + 1), (b, a)])):
                assert not compare_values(key, answer, subject=subject).right, (key, answer)


def test_options_are_right_exactly_when_they_are_the_key():
    chance = random.Random(2)
    for _ in range(500):
        key, chosen = (chance.sample("ABCD", chance.randint(1, 3)) for _ in range(2))
        chosen = chance.choice([chosen, key[::-1]])
        letters = chance.choice(["", " ", ", ", "、", " and ", "和"]).join(chosen)
        letters = letters.translate(chance.choice([{}, FULL_WIDTH]))
        reply = chance.choice([r"\boxed{%s}", r"\fbox{\textbf{%s}}", "The answer is **%s**.", "故选：%s。"]) % letters
        mark = mark_quickly(Question("q", "", tuple(key), CHOICE), f"A and B need care. {reply}", MarkingOptions())
        assert mark.correct == (set(key) == set(chosen)), reply


def test_no_text_crashes_a_reader():
    chance = random.Random(3)
    for _ in range(1500):
        key = chance.choices(PIECES, k=chance.randint(1, 7))
        answer = [chance.choice(PIECES) if chance.random() < 0.3 else piece for piece in key]
        key, answer, subject = "".join(key), "".join(answer), chance.choice(SUBJECTS)
        assert compare_values(key, answer, subject=subject, relative_tolerance=chance.choice([None, 1e-4])).reason
        question = Question("q", answer, (key,), chance.choice([BLANK, OPEN, CHOICE, UNKNOWN]), subject=subject)
        reply = chance.choice([answer, rf"{key}\boxed{{{answer}}}", rf"\boxed{{{key}}}{answer}"])
        mark = mark_by_rule(question, reply, MarkingOptions())
        assert mark_quickly(question, reply, MarkingOptions()) in (None, mark)
        assert read_vote(reply, 2) in (None, 0, 1, 2) and read_critique("critic", reply) is None


@pytest.mark.parametrize(
    "answer",
    [
        "9^{9^{9^{9}}}",
        "(10^{9})!",
        r"\binom{10^{999}}{3999}",
        r"\sin(10^{9999})",
        "e^{e^{e^{e^{9}}}}",
        r"\sqrt[10^{-999}]{2}",
        "x^{x^{x^{x^{99}}}}",
        "(1+i)^{10^{99}}",
        "1e999999999",
        "(" * 900 + "7" + ")" * 900,
        "2^" * 900 + "2",
        r"\sin " * 390 + "7",
        "3999!" + r"\cdot3999!" * 100,
        "7 m^{99999999}",
        "__import__('sys').exit(1)",
    ],
    ids=lambda answer: answer[:20],
)
def test_what_is_costly_or_is_code_is_not_run(answer):
    for key, subject in [("7", "math"), ("7x", "math"), ("7 m", "physics")]:
        assert not compare_values(key, answer, subject=subject).right


@pytest.mark.parametrize(
    "filler", ["{", r"\boxed{", "答案是", "1", "<think></think>x", " ", "\nQ: 1", "</s>", "<|start|>"]
)
def test_a_megabyte_of_anything_is_read(filler):
    """At this size a quadratic reader would not finish."""
    reply = filler * (1_000_000 // len(filler)) + "\nFinal answer: \\boxed{B}"
    assert find_boxes(reply)[-1] == "B"
    assert mark_quickly(Question("q", "", ("B",), CHOICE), reply, MarkingOptions()).correct
    assert mark_by_rule(Question("q", "", ("B",), BLANK), reply, MarkingOptions()).extracted.endswith("B")
