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
math | Compute $37\times41$. | 1517 | ⟦37\times41⟧ | False
math | 计算：$2^{10}=$ ____ | 1024 | ⟦2^{10}⟧ | False
math | Compute $37\times41$. | 1517 | ⟦41\cdot37\cdot1⟧ | None
math | Compute $37\times41$. | 1517 | ⟦37\times41=1517⟧ | True
math | Compute $37\times41$. | 1517 | ⟦39^2-2^2⟧ | None
math | Compute $2^{10}$. | 1024 | ⟦4^5⟧ | None
math | What is 2 to the power 10? | 1024 | ⟦2^{10}⟧ | None
math | How many subsets has a set of ten things? | 1024 | ⟦2^{10}⟧ | True
math | A box has 37 rows of 41. How many is that? | 1517 | ⟦37(41)⟧ | None
math | Share 84 pens among 12 pupils. How many has each? | 7 | ⟦\frac{84}{12}⟧ | None
math | Share 84 pens among 12 pupils. How many has each? | 7 | ⟦\frac{168}{24}⟧ | None
math | Compute $\frac13+\frac16$. | \frac12 | ⟦0.5⟧ | True
math | 7 ÷ 3 = ____ | 7/3 | ⟦2\frac13⟧ | True
math | Compute $\frac13+\frac16$. | \frac12 | ⟦\frac{2+1}{6}⟧ | None
math | Compute $(2+i)(3-i)$. | 7+i | ⟦(3-i)(2+i)⟧ | None
math | Compute (2+i)(3-i). | 7+i | ⟦i+7⟧ | True
math | 已知 $z=(2+i)(3-i)$，则 $z=$ ____ | 7+i | ⟦z=(2+i)(3-i)⟧ | None
math | Multiply out $(x+1)(x+2)$. | x^2+3x+2 | ⟦(x+2)(x+1)⟧ | None
math | Find cos x if x is acute and sin x = $\frac{1}{\sqrt2}$. | \frac{\sqrt2}{2} | ⟦\frac{1}{\sqrt2}⟧ | None
math | Solve $x-3=0$. | x=3 | ⟦x-3=0⟧ | None
math | Solve $x-3=0$. | x=3 | ⟦2x-6=0⟧ | None
math | Split it in two. | \frac1{n+1}+\frac1{n(n+1)} | ⟦\frac1n=\frac1{2n}+\frac1{2n}⟧ | None
math | Split it in two. | \frac1{n+1}+\frac1{n(n+1)} | ⟦\frac1n=\frac1{n(n+1)}+\frac1{n+1}⟧ | True
math | Split it in two. | \frac1n=\frac1{n+1}+\frac1{n(n+1)} | ⟦\frac1n=\frac1{2n}+\frac1{2n}⟧ | None
math | 已知 $a>0$，则 $a$ 的取值范围是____。 | a<3 | ⟦0<a<3⟧ | True
math | 则正实数 $a$ 的取值范围是____。 | (-\infty,3) | ⟦(0,3)⟧ | True
math | Let a be a positive number. Find its range. | a<3 | ⟦(0,3)⟧ | True
math | 设 f(x)=a^x (a>1)，则 $a$ 的取值范围是____。 | a\le3 | ⟦1<a\le3⟧ | True
math | 已知 $a>0$，则 $a$ 的取值范围是____。 | a<3 | ⟦0<a<4⟧ | False
math | 已知 $a>0$，则 $a$ 的取值范围是____。 | a<3 | ⟦0\le a<3⟧ | None
math | 已知 $a>0$，则 $a$ 的取值范围是____。 | 0<a<3 | ⟦a<3⟧ | None
math | 已知 $b>0$，则 $a$ 的取值范围是____。 | a<3 | ⟦0<a<3⟧ | False
math | 当 $x>0$ 时 $f(x)=x$，则 $f(x)<3$ 的解集为____。 | x<3 | ⟦0<x<3⟧ | None
math | Find the range of the radius r. | r<3 | ⟦0<r<3⟧ | None
math | Find the range of a. | a<3 | ⟦0<a<3⟧ | False
math | Solve (x-1)(x-3)<0. | (1,3) | ⟦1<x<3⟧ | True
math | Find the coordinates of P. | (1,3) | ⟦1<x<3⟧ | None
math | f 的单调递增区间是____。 | [1,3] | ⟦(1,3)⟧ | True
math | f 的单调递增区间是____。 | (0,3) | ⟦[0,3]⟧ | None
math | Find n mod 1000. | 007 | ⟦7⟧ | True
math | Find n mod 1000. | 42 | ⟦042⟧ | True
math | Find the last three digits. | 042 | ⟦42⟧ | None
math | Find the angle. | 75 | ⟦75^\circ⟧ | True
math | Find the angle. | 75^\circ | ⟦75⟧ | True
math | Find the angle. | 2 | ⟦2^\circ⟧ | None
math | Find the angle, as a radian measure. | 75 | ⟦75^\circ⟧ | None
physics | Find the angle. | 75^\circ | ⟦75⟧ | None
math | Each pen costs $3. What do 6 cost? | 18 | ⟦18\text{ dollars}⟧ | True
math | Each pen costs 3 cents. What do 6 cost? | 18 | ⟦18\text{ dollars}⟧ | None
math | Each pen costs $3. What do 6 cost? | 18 | ⟦18\text{ cents}⟧ | None
math | It costs a thousand dollars. What do 18 cost? | 18 | ⟦18\text{ thousand dollars}⟧ | None
math | How many eggs are left? | 18 | ⟦18\text{ eggs}⟧ | True
math | How many eggs are left? | 18 | ⟦18\text{ dozen eggs}⟧ | None
math | How many eggs are left? | 18 | ⟦18\text{ eggs or more}⟧ | None
math | How many eggs are left after 5 days? | 18 | The answer is 18 eggs after 5 days. | True
math | How many eggs are left after 5 days? | 18 | The answer is 18 over 5. | None
math | She has hens and eggs. How many eggs are left? | 18 | ⟦18\text{ hens}⟧ | None
math | Is it a gain or a fall, and by how much? | 18 fall | ⟦18⟧ | None
math | On which day does it end? | 15th day | ⟦15⟧ | True
math | Find f(x). | 18 | ⟦18x⟧ | None
math | 还剩多少只鸡？ | 18 | ⟦18只⟧ | True
math | 产值为多少？（万元） | 18 | ⟦18万⟧ | None
math | She walks 2 km and then 3 km. How far is that? | 5 | ⟦5\text{ km}⟧ | True
math | She walks 2 km and then 3000 m. How far is that? | 5 | ⟦5\text{ km}⟧ | None
math | She walks 2 km and then 3 km. How far is that? | 5 | ⟦5\text{ cm}⟧ | None
physics | It goes 2 m and then 3 m. How far is that? | 5 m | ⟦5⟧ | None
math | Find the chance. | \frac17 | ⟦0.142857142857143⟧ | True
math | Find the exact chance. | \frac17 | ⟦0.142857142857143⟧ | None
math | Find the chance. | \frac17 | ⟦0.142857⟧ | None
math | Find the chance. | \frac17 | ⟦0.142857142957143⟧ | False
math | How many words can be made? | 24 | ⟦64⟧ | False
math | The value of a can be ____. | 2 | ⟦3⟧ | None
math | What could a be? | 2 | ⟦3⟧ | None
math | Solve x-2=1. | 3 | ⟦3⟧⏎Check: 3-2=1, as required. | True
math | Solve x-2=1. | 3 | ⟦4⟧⏎Check: 4-2=1. | False
math | Solve x-2=1. | 3 | ⟦4⟧⏎Check: 4-2=2, so x = 3. | None
math | Solve x-2=1. | 3 | ⟦3⟧⏎Check: 3-2 ≠ 2. | None
math | Solve x-2=1. | 3 | ⟦3⟧⏎Check: it fails. The answer is 4. | None
math | Solve x-2=1. | 3 | ⟦3⟧⏎检验：3-2=1，符合题意。 | True
math | How many primes lie below 10? | 4 | There are ⟦4⟧ primes below 10. | True
math | How many primes lie below 10? | 4 | There are ⟦4⟧ primes below 12. | None
math | How many primes lie below 10? | 4 | It is ⟦4⟧ divided by 10. | None
math | Find n. | 4 | ⟦4⟧⏎⏎Take n = 3. It is too small. Take 2 + 2. Hence the least is 4. | True
math | Find n. | 4 | ⟦4⟧⏎⏎Take n = 3. It is large enough. Take 2 + 1. Hence the least is 3. | None
math | Find the area. | 36 | ⟦\text{Let the side be } s=6.⟧⏎Then it is ⟦36⟧ | True
math | Find the area. | 36 | ⟦\text{Let the side be } s=6.⟧⏎Then it is ⟦35⟧ | False
math | Find the area. | 36 | ⟦\text{Since s is 6, the area is } 36⟧⏎Half of it is ⟦18⟧ | None
math | Find the area. | 36 | ⟦\text{The area of it is } 35⟧⏎It is ⟦36⟧ | None
math | Find the area. | 36 | ⟦\text{Let the answer be 35, or else}⟧ ⟦36⟧ | None
math | Find the area. | 36 | ⟦The side is 6, so the area is ⟦36⟧.⟧ | True
math | Find the area. | 36 | ⟦The area is ⟦35⟧ or else ⟦36⟧.⟧ | None
math | Find the area. | 36 | The side is ⟦6⟧, so the answer is ⟦36⟧. | True
math | Find the area. | 36 | The area is ⟦36⟧, so the answer is ⟦6⟧. | None
math | Find the area. | 36 | The answer is ⟦35⟧. The answer is ⟦36⟧. | None
math | Find the area. | 36 | The answer is ⟦36⟧. That was a slip: the answer is ⟦35⟧. | False
math | If 3x+1=22, what is x? | 7 | ⟦3x=21 \Rightarrow x=7⟧ | True
math | If 3x+1=22, what is x? | 7 | ⟦3x=24 \Rightarrow x=8⟧ | False
math | If 3x+1=22, what is x? | 7 | ⟦x=6 \Rightarrow y=7⟧ | None
math | If 3x+1=22, what is x? | 7 | ⟦x=6 \\ x=7⟧ | None
math | If 3x+1=22, what is x? | 7 | ⟦x=6=7⟧ | None
math | If 3x+1=22, what is x? | 7 | ⟦x=6 \text{ if } y=7⟧ | None
math | Find a+b. | 7 | ⟦a=3, b=4, \text{ so } a+b=3+4=7⟧ | True
math | A cube has ____ edges and ____ faces. | 12, 6 | Edges: ⟦12⟧⏎Faces: ⟦6⟧ | True
math | A cube has ____ edges and ____ faces. | 12, 6 | Faces: ⟦12⟧⏎Edges: ⟦6⟧ | None
math | A cube has ____ edges and ____ faces. | 12;6 | Faces: ⟦12⟧⏎Edges: ⟦6⟧ | None
math | Find w, d and a. | 16, 3, 1 | ⟦w=16, d=3, a=1⟧ | True
math | Find a, d and w. | 16, 3, 1 | ⟦w=16, d=3, a=1⟧ | None
math | Sort them from smallest to largest. | b<a<c | ⟦b, a, c⟧ | True
math | Sort them from largest to smallest. | b<a<c | ⟦b, a, c⟧ | None
math | Find the ratio of h to r. | 3:1 | ⟦3⟧ | True
math | Solve sin x = 0. | x=k\pi | ⟦n\pi, n\in Z⟧ | True
math | Solve sin x = 0 for a given n. | x=k\pi | ⟦n\pi⟧ | None
math | Who wins, Ann or Bea? | Ann wins the game | ⟦Ann⟧ | True
math | Who wins, Ann or Bea? | Ann does not win | ⟦Ann⟧ | None
math | Find it. | \frac12[1+(\frac23)^5] | ⟦\frac{1+(2/3)^5}{2}⟧ | True
math | [x] is the whole part. Find it. | \frac12[1+(\frac23)^5] | ⟦\frac{1+(2/3)^5}{2}⟧ | None
math | Find it. | {3 \over 5} | ⟦0.6⟧ | True
math | Find it. | 3<sup>x</sup> | ⟦3^x⟧ | True
physics | Read the scale. | 1.42（1.40～1.44） | ⟦2.80⟧ | False
physics | Read the scale. | 1.42（1.40～1.44） | ⟦14.2⟧ | None
physics | Find the energy. | E=\frac32NkT | ⟦\frac32Nk_BT⟧ | True
physics | Its speed falls from v_0 to v. Find the energy. | \frac12mv_0^2 | ⟦\frac12mv^2⟧ | None
physics | The masses are m_1 and m_2. Find the energy. | \frac12m_1v^2 | ⟦\frac12mv^2⟧ | None
physics | It is at T. Find T_e. | T_e=\frac{W}{2ak} | ⟦T=\frac{W}{2ka}⟧ | True
physics | Find the speed of A. | v_A=\sqrt{2gh/k} | ⟦v_B=\sqrt{2gh/k}⟧ | None
physics | Write the equation of motion. | m\ddot x=F-kx | ⟦F-kx⟧ | None
physics | Find the energy. | 5\times10^{-8} J | ⟦U=1800\pi \epsilon_0\approx5\times10^{-8} J⟧ | True
physics | Find the time. | 4 s | ⟦t=3 s \text{ at } t_2\approx4 s⟧ | None
math | Find x. | 5 | ⟦4⟧⏎⏎Question 2: Find y.⏎Final answer: ⟦5⟧ | None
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


def test_the_shared_faults_of_open_models(shared):
    for case in map(json.loads, (shared / "reply_faults.jsonl").read_text(encoding="utf-8").splitlines()):
        expected = None if case["kind"].startswith("an identity") else case["correct"]
        assert mark(case, case["reply"]).correct is expected, case


def test_a_command_that_json_has_damaged_is_read():
    for key in ("\\sqrt{\frac14}", r"\\frac{1}{2}", "1\times 0.5"):
        assert mark({"answer": key}, r"\boxed{0.5}").correct


def test_every_part_that_was_read_is_shown():
    for reply in ("【答案】\n(1) 甲，乙<eoa>\n(2) 丙<eoa>", "【答案】甲，乙<eoa>\n再求。\n【答案】丙<eoa>"):
        shown = mark({"answer": ["1", "2"]}, reply).extracted
        assert all(word in shown for word in "甲乙丙")
