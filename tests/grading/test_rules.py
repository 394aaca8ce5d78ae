import json
import subprocess
import sys

import pytest
from commands import ROOT

from livek12bench.evaluate.grading.rules import mark_by_rule, mark_quickly, refer
from livek12bench.evaluate.records import BLANK, CHOICE, OPEN, PROOF, UNKNOWN, Mark, MarkingOptions, Question, Referral


def ask(*answer, kind=BLANK, text="", subject="math", **fields):
    return Question("q", text, answer, kind, point_value=6, subject=subject, **fields)


def mark(question, reply, **options):
    """⟦ and ⟧ stand for a box."""
    reply = reply.replace("⟦", r"\boxed{").replace("⟧", "}")
    result = mark_by_rule(question, reply, MarkingOptions(**options))
    assert mark_quickly(question, reply, MarkingOptions(**options)) in (None, result)
    assert result.reason
    return result


def points(question, reply, **options):
    """None for a referral."""
    return getattr(mark(question, reply, **options), "points", None)


def check_cases(path):
    right = settled = 0
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        text = case.get("question", "")
        result = mark(
            ask(*case["answer"], kind=case["question_type"], text=text, subject=case["subject"]), case["reply"]
        )
        if isinstance(result, Mark):
            assert result.correct == case["correct"], case
        assert isinstance(result, Mark) or not case.get("settled"), case
        if case["correct"] and case["question_type"] != CHOICE:
            right, settled = right + 1, settled + isinstance(result, Mark)
    assert settled >= 0.7 * right > 0


def test_the_shipped_cases():
    check_cases(ROOT / "evaluate/grading/cases.jsonl")


def test_ordinary_replies_and_keys():
    """Model-labelled. The rules must go on deciding each case that is marked `settled`."""
    check_cases(ROOT / "tests/grading/ordinary_cases.jsonl")


def test_the_shared_cases(shared):
    check_cases(shared / "marking_cases.jsonl")


@pytest.mark.parametrize(("scheme", "expected"), [("none", 0), ("half", 3), ("proportional", 4), ("stated", 2)])
def test_partial_credit(scheme, expected):
    question = ask("ABD", kind=CHOICE, extra={"partial_points": 2})
    partly = mark(question, "⟦AB⟧", partial_credit=scheme)
    assert (partly.points, partly.correct) == (expected, False)
    others = ("⟦ABD⟧", "⟦AC⟧", "⟦ABCD⟧", "⟦A or B⟧", "No idea.", "")
    assert [points(question, reply, partial_credit=scheme) for reply in others] == [6, 0, 0, None, None, 0]


@pytest.mark.parametrize("stated", [None, "some", -1, 6, float("nan"), [2]])
def test_unusable_stated_credit_is_zero_and_says_so(stated):
    result = mark(ask("AB", kind=CHOICE, extra={"partial_points": stated}), "⟦A⟧", partial_credit="stated")
    assert result.points == 0 and "partial_points" in result.reason


def test_strict_box_and_always_verify():
    choice, blank = ask("B", kind=CHOICE), ask("2")
    assert mark(choice, "故选 B").unboxed and mark(blank, "The answer is 2.").unboxed
    assert [points(choice, "故选 B"), points(choice, "故选 B", strict_box=True)] == [6, 0]
    assert [points(blank, "Answer: 2"), points(blank, "Answer: 2", strict_box=True)] == [6, 0]
    assert points(ask("2", kind=PROOF), "Hence it holds.", strict_box=True) is None
    assert [points(choice, "⟦B⟧", always_verify=True), points(blank, "⟦2⟧", always_verify=True)] == [6, None]
    assert points(blank, "Answer: 2", always_verify=True, strict_box=True) is None
    assert points(blank, " ", always_verify=True) == points(blank, "<think>⟦2⟧") == 0


def test_an_unknown_type_is_a_choice_only_if_its_key_is_options():
    assert points(ask("$A C$", kind=UNKNOWN), "⟦CA⟧") == 6
    for key in ("2", "CH", "a", "B 点", "CAB"):
        assert mark(ask(key, kind=UNKNOWN), f"⟦{key}⟧").reason == "the same as the key"
    assert points(ask("CH", kind=UNKNOWN), "⟦HC⟧") is points(ask("CAB", kind=UNKNOWN), "⟦ABC⟧") is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("So $x = ⟦5⟧$.", 6),
        ("**Final answer:**\n\\[\n⟦5⟧\n\\]", 6),
        ("- $⟦5⟧$", 6),
        (r"2x = 10 \implies ⟦5⟧ is the root.", 6),
        ("⟦5⟧, that is, ⟦\\frac{10}{2}⟧", 6),
        ("5", 6),
        ("⟦3⟧ and later ⟦4⟧", 0),
        ("⟦4⟧ or ⟦5⟧", 0),
        ("⟦5⟧ ⟦6⟧ ⟦7⟧", None),
        ("x = 4 or x = ⟦5⟧", None),
        ("It is 4, or maybe ⟦5⟧", None),
        ("⟦5⟧ or 4", None),
        ("⟦5⟧ and 4", None),
        ("It is not ⟦5⟧", None),
        ("We reject $x=⟦5⟧$.", None),
        ("答案不可能是 ⟦5⟧", None),
        ("If a>0 the final answer is ⟦2⟧; if a<0 the final answer is ⟦5⟧", None),
        ("It is less than ⟦5⟧", None),
        ("$-⟦5⟧$", None),
        ("$2⟦5⟧$", None),
        ("$2^{⟦5⟧}$", None),
        (r"$\frac{⟦5⟧}{2}$", None),
        (r"$⟦5⟧\sqrt2$", None),
        (r"$⟦5⟧\times10^3$", None),
        (r"$⟦5⟧\%$", None),
        ("⟦5⟧ 万", None),
        ("d = ⟦5⟧, so the term is 14.", None),
        ("d = ⟦2⟧, which makes the term 5.", None),
        ("Perhaps ⟦5⟧. Let me check the other case, where", None),
        ("⟦5⟧, giving \\boxed{1", None),
        ("A wrong answer is 5", None),
        ("The answer is 5. Or is it 6?", None),
        ("We add the cases\nand get 5 in the first, then", None),
    ],
)
def test_what_counts_as_the_final_value(reply, expected):
    assert points(ask("5"), reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("(1) ⟦2⟧\n(2) ⟦5⟧\n(3) Final answer: ⟦9⟧", 6),
        ("⟦(1) 2⟧ ⟦(2) 5⟧ ⟦(3) 9⟧", 6),
        (r"⟦\begin{aligned}&(1)\ 2\\&(2)\ 5\\&(3)\ 9\end{aligned}⟧", 6),
        ("⟦1⟧ ⟦7⟧ Final answers: ⟦2⟧, ⟦5⟧, ⟦9⟧", 6),
        ("【答案】\n(1) 2\n(2) 5\n(3) 9", 6),
        ("(1) ⟦2⟧\n(2) ⟦5⟧\n(3) ⟦8⟧", 4),
        ("⟦2; 4; 8⟧", 2),
        ("⟦1⟧, ⟦4⟧, ⟦8⟧", 0),
        ("(1) ⟦2⟧\n(2) ⟦5⟧\n(3) ⟦\\text{nine}⟧", None),
        ("(1) First ⟦1⟧, next ⟦2⟧\n(2) ⟦5⟧", None),
        ("(1) d = ⟦1⟧, giving 2\n(2) ⟦5⟧\n(3) ⟦9⟧", None),
        ("⟦2⟧ or ⟦5⟧ or ⟦9⟧", None),
        ("⟦(2) 2⟧ ⟦(1) 5⟧ ⟦(3) 9⟧", None),
        ("⟦2⟧ ⟦9⟧", None),
    ],
)
def test_parts(reply, expected):
    assert points(ask("2", "5", "9", kind=OPEN), reply) == expected


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        (ask("x-y=0"), "So x - y = ⟦0⟧", None),
        (ask("3", text="若 $a=1$，$b=2$，则 $a+b=$ ____。"), "⟦a+b=3⟧", 6),
        (ask("3", text="Find $a+b$."), "⟦a + b = 4⟧", 0),
        (ask("3", text="Given $a+b=3$, find $2a+b$."), "⟦a+b=3⟧", None),
        (ask("1, 2", text="a = ____, b = ____"), "⟦2 or 1⟧", None),
        (ask("1.5", text="利润为 ____ 万元。"), "⟦15000⟧", None),
        (ask("y=2x"), "So $y = ⟦2x⟧$", 6),
        (ask("1 或 2"), "$x=⟦2⟧$ 或 $x=⟦1⟧$", 6),
        (ask("1 或 2"), "One root is ⟦1⟧. Finally, the other is ⟦2⟧", None),
        (ask(r"(2) \sqrt3"), r"⟦2\sqrt3⟧", None),
        (ask("x=2", text="Find the axis of symmetry."), "⟦2⟧", None),
        (ask("x=2", text="Solve 2x=4."), "⟦2⟧", 6),
        (ask("3", text=r"Round $\pi$ to the nearest integer."), r"⟦\pi⟧", None),
        (ask("120", text="共有多少种选法？"), "⟦C_{10}^3⟧", None),
        (ask("(x-1)^2+y^2=1", text="求圆的标准方程。"), "⟦x^2+y^2-2x=0⟧", None),
        (ask("(x-1)^2+y^2=1", text="求圆的标准方程。"), "⟦(x-1)^{2} + y^{2} = 1⟧", 6),
        (ask("2", solution="答案不唯一，取 2 即可。"), "⟦4⟧", None),
        (ask("25", text=r"产率为 ____ %。", subject="chemistry"), r"⟦25\%⟧", 6),
        (ask("0.5", text=r"误差为 ____ %。", subject="chemistry"), r"⟦50\%⟧", 0),
        (ask("0.5", text=r"误差为 ____ %。", subject="chemistry"), r"⟦\frac12⟧", 6),
        (ask("3", text=r"压强为 \_\_\_\_ $\times10^5$ Pa。", subject="physics"), r"⟦3\times10^5 Pa⟧", 6),
        (ask("2", kind=OPEN, text="(1) Find a. (2) Find b."), "⟦2⟧", None),
        (ask("2", kind=OPEN, text="求 a，并说明理由。"), "⟦2⟧", None),
        (ask(kind=OPEN), "⟦2⟧", None),
        (ask("2", kind=CHOICE), "⟦2⟧", 6),
    ],
)
def test_the_question_and_its_key(question, reply, expected):
    assert points(question, reply) == expected


def test_a_referral_shows_what_was_read():
    referral = refer(ask("(1) 2 (2) 5", kind=OPEN), r"<think>\boxed{0}</think>\boxed{a} \boxed{b}", "timed out")
    assert referral == Referral("a; b", "timed out", ("2", "5"))


def test_choices_and_plain_numbers_load_no_library():
    script = r"""
import sys
from livek12bench.evaluate.grading.rules import mark_quickly
from livek12bench.evaluate.records import *
for key, kind, box in [("B", CHOICE, "B"), ("0.5", BLANK, r"\frac12"), ("2", BLANK, "3"), ("x^2", BLANK, "x^{2}")]:
    print(mark_quickly(Question("q", "", (key,), kind), r"\boxed{%s}" % box, MarkingOptions()).correct)
print(sorted({"mpmath", "pint", "sympy"} & set(sys.modules)))
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == ["True", "True", "False", "True", "[]"]
