"""What a question's wording lets the rules settle, and the look-alikes that they must leave. ⟦ and ⟧ are a box."""

import json

import pytest

from livek12bench.evaluate.rewards import mark

# subject | question | the key's parts | reply | verdict
CASES = r"""
physics | Find the maximum speed. | 5 m/s | ⟦\text{Maximum speed} = 5 m/s⟧ | True
physics | Find the maximum speed. | 5 m/s | ⟦Minimum speed: 5 m/s⟧ | None
physics | Find the current and the power. | 2 A;24 W | ⟦Current: 2 A; Power: 24 W⟧ | True
physics | Find the current and the power. | 2;24 | ⟦Power: 2; Current: 24⟧ | None
math | Find the ages of Alice and Bob. | 3, 5 | ⟦Alice: 3, Bob: 5⟧ | True
math | Find the ages of Alice and Bob. | 3, 5 | ⟦Bob: 3, Alice: 5⟧ | None
math | Find the area of the circle of radius 2a. | 4 | ⟦\text{Radius} = 4⟧ | None
math | Find the area. | 4 | ⟦\text{Area is at least } 4⟧ | None
math | 甲的速度为3，则乙的速度为____。 | 5 | 所以，乙的速度为 5。 | True
math | 甲的速度为3，则乙的速度为____。 | 5 | 所以，甲的速度为 5。 | None
math | 甲的速度为3，则乙的速度为____。 | 5 | 所以，乙的速度为 6。 | None
math | Find k. | 4 | We get 2k = 8.⏎Therefore, $k = 4$. | True
math | Find the square of k. | 4 | So k = 4. | None
math | Find x. | 5 | <answer>⟦5⟧</answer> | True
math | Find x. | 5 | So $⟦5⟧$ is the final answer. Let me know if you have any other questions! | True
math | Find x. | 5 | ⟦5⟧. Let me know if you want the other root, 4. | None
math | Find x. | 5 | Add them.⏎#### 5 | True
math | Find x. | 5 | ⟦5⟧. So the answer is $x = 5$. | True
math | Find x. | 5 | ⟦6⟧⏎<answer>6</answer> | False
math | Find x. | 5 | ⟦6⟧⏎<answer>5</answer> | None
math | Find x. | 5 | ⟦5⟧. So the answer is seven, as the half is 5. | None
math | Find both. | 1;5 | (1) ⟦1⟧ (2) ⟦5⟧⏎<answer>1; 5</answer> | True
math | Find all integers n with n^2 + n = 12. | 3, -4 | ⟦\{-4, 3\}⟧ | True
math | Find all integers n with n^2 + n = 12. | 3, -4 | ⟦3⟧ | False
math | Find all pairs (a, b) with ab = 5. | (1,5),(5,1) | ⟦(5,1),(1,5)⟧ | True
math | Find all pairs (a, b) with a + 2b = 5. | 1, 2 | ⟦2, 1⟧ | None
math | Solve a + b = 3, a - b = 1. | 2, 1 | ⟦1, 2⟧ | None
math | From least to greatest, find all roots. | 1, 2 | ⟦2, 1⟧ | None
math | Find all the terms of the sequence. | 1, 2, 3 | ⟦3, 2, 1⟧ | None
math | Find all roots, with multiplicity. | 1, 1, 2 | ⟦1, 2, 2⟧ | None
physics | Find the work. | W = 2 J | ⟦U = 2 J⟧ | True
physics | It has energy U. Find the work. | W = 2 J | ⟦U = 2 J⟧ | None
physics | Find the diameter. | d = 2 m | ⟦r = 2 m⟧ | None
physics | Find it to 1 d.p. | 11.0 m | ⟦11.025 m⟧ | None
physics | Estimate the energy. | 216 MeV | ⟦200 MeV⟧ | None
physics | It is (a) red. (b) blue. (c) green. | b | ⟦\text{(b) blue}⟧ | True
physics | It is (a) red. (b) blue. (c) green. | b | ⟦\text{(b) green}⟧ | None
math | Find the mean. | 6.46 | ⟦\frac{84}{13}⟧ | True
math | Write 2/3 as a decimal. | 0.667 | ⟦\frac23⟧ | None
math | Find the mean. | 0.125 | ⟦0.1251⟧ | None
math | What percent of 8 is 2? | 25\% | ⟦25⟧ | True
math | How many metres is it? | 5 | ⟦5 cm⟧ | None
math | How many minutes is 2 hours? | 120 | ⟦2 hours⟧ | None
math | Simplify it. | \frac{-1+\sqrt5}{2} | ⟦\frac{\sqrt5-1}{2}⟧ | True
math | Simplify 12/21. | \frac47 | ⟦\frac{12}{21}⟧ | None
"""


@pytest.mark.parametrize("case", CASES.strip().split("\n"))
def test_verdicts(case):
    subject, text, key, reply, verdict = case.split(" | ")
    reply = reply.replace("⟦", r"\boxed{").replace("⟧", "}").replace("⏎", "\n")
    assert str(mark({"subject": subject, "question": text, "answer": key.split(";")}, reply).correct) == verdict


def test_the_shared_faults(shared):
    cases = map(json.loads, (shared / "marking_faults.jsonl").read_text(encoding="utf-8").splitlines())
    for case in (case for case in cases if case["question_type"] != "multiple_choice"):
        allowed = {case["correct"]} if case["kind"].startswith("referral") else {case["correct"], None}
        assert mark(case, case["reply"]).correct in allowed, case


def test_every_part_that_was_read_is_shown():
    for reply in ("【答案】\n(1) 甲，乙<eoa>\n(2) 丙<eoa>", "【答案】甲，乙<eoa>\n再求。\n【答案】丙<eoa>"):
        shown = mark({"answer": ["1", "2"]}, reply).extracted
        assert all(word in shown for word in "甲乙丙")
