import random

import pytest

from livek12bench.evaluate.benchmarks.olympicarena.marks import ANSWER_TYPES, Key, compare_typed, leaderboard_form

# The type, the key, its unit, answers that are right, and answers that are wrong.
SINGLE = [
    ("SC", "B", "", ["B", "(B)", r"\text{B}", "b", "B. 12 m", "The final answer is B"], ["C", "BC", "B or C", "12"]),
    ("SC", "J", "", ["J"], ["I"]),
    ("MC", "A,C,D", "", ["ACD", "D, C, A", "A, C and D", "A、C、D"], ["AC", "ABCD"]),
    ("MC", "A,C", "", ["['C', 'A']", "[A,C]"], ["['A']"]),
    ("TF", "True", "", ["True", r"\text{true}", "正确", "T"], ["False", "错误", "not true", "1.5"]),
    ("TF", "False", "", ["FALSE", "不正确"], ["正确"]),
    ("NV", "0.5", "", [r"\frac{1}{2}", "0.500009", "x = 0.5", r"50\%"], ["0.50002", "-0.5", "50", "0.5, 2"]),
    ("NV", "2e-6", "", ["0.000002", r"2.05\times10^{-6}"], ["9e-6", "0", "2e-7"]),
    ("NV", "0.000002", "", ["2e-6"], ["0.000009", "0"]),
    ("NV", "0", "", ["0.0"], ["0.000001"]),
    ("NV", "100000", "", ["100,000", "10^5", "1e5"], ["100001", "100000.5"]),
    (
        "NV",
        r"$3.0 \times 10^{8}$",
        "m/s",
        ["3.1e8", "295000000", r"3\times10^8\,\mathrm{m/s}"],
        ["3.11e8", "3e9", "-3e8"],
    ),
    ("NV", r"9.95\times10^{3}", "", ["9.9e3"], ["1.0e4"]),
    ("NV", r"\sqrt{2}", "", ["1.414214", r"\frac{2}{\sqrt2}"], ["1.41", "1.4143"]),
    ("NV", "3.141593", "", [r"\pi"], [r"\frac{22}{7}"]),
    ("NV", "5", "m", ["5", r"5\text{ m}", r"500\,\mathrm{cm}"], [r"5\text{ cm}", r"5\,\mathrm{kg}", "500"]),
    ("NV", "25", r"\%", ["25", r"25\%"], ["0.25"]),
    ("NV", "25%", "", ["25", r"25\%", "0.25"], ["26", r"0.25\%", "2500"]),
    ("NV", "4500", "J", [r"4.52\times10^{3}", "4.5e3"], ["4520", r"4.6\times10^{3}", r"4.52\times10^{4}"]),
    ("NV", "4523", "J", [r"4.52\times10^{3}"], [r"4.56\times10^{3}"]),
    ("NV", "4000", "J", [r"4.04\times10^{3}"], [r"4.4\times10^{3}"]),
    ("NV", "30", r"^{\circ}", [r"30^\circ", "30"], ["60"]),
    ("SET", "{1, 2, $e$}", "", [r"\{e, 2, 1\}", "2, 1, e", r"\left\{1,2.0,e\right\}"], ["1, 2", "1, 2, e, 4"]),
    ("SET", r"\{-1, 1\}", "", [r"\{\pm 1\}", r"A = \{1, -1\}"], [r"\{1\}", r"\emptyset", "(-1, 1)"]),
    ("SET", r"\{(1,2),(3,4)\}", "", ["(3,4),(1,2)"], ["(2,1),(3,4)"]),
    ("SET", r"\emptyset", "", [r"\{\}", r"\varnothing"], [r"\{0\}"]),
    (
        "IN",
        "(1,2)",
        "",
        [r"\left(1, \frac{4}{2}\right)", r"x \in (1,2)", "1<x<2"],
        ["(1,2]", "[1,2)", "(1,3)", "(2,1)"],
    ),
    (
        "IN",
        r"(-\infty,0] \cup [7,+\infty)",
        "",
        [r"[7,\infty)\cup(-\infty,0]", r"x\le 0 \text{ or } x \ge 7"],
        [r"[7,+\infty)", r"(-\infty,0)\cup[7,\infty)"],
    ),
    ("TUP", "(3, 5)", "", ["(3,5)", "3, 5", r"(x,y)=(\frac62,5)", "x=3, y=5"], ["(5,3)", "(3,5,7)", "3"]),
    ("EX", r"\frac{1}{2}gt^2", "m", [r"0.5 g t^{2}", r"h=\frac{gt^2}{2}"], ["gt^2", r"\frac12 g t"]),
    ("EX", "2m", "m", ["m+m", "2m"], ["2"]),
    ("EX", "(x+1)^2", "", ["x^2+2x+1"], ["x^2+1"]),
    ("EQ", r"\frac{x^2}{4}+y^2=1", "", ["x^2+4y^2=4", "x^2+4y^2-4=0"], ["x^2+y^2=4", "1"]),
    ("EQ", "y=2x+1", "", ["2x-y+1=0"], ["y=2x-1"]),
]
SEVERAL = [
    (
        Key("MPV", ("2", "3"), ("m", "s"), ("NV", "NV")),
        ["2, 3", "(2, 3)", "x=2, t=3", r"2\text{ m}, 3\text{ s}"],
        ["3, 2", "2", "2, 3, 4"],
    ),
    (Key("MPV", ("1200", "(0,1]", "2a"), (), ("NV", "IN", "EX")), ["1,200, (0,1], a+a"], ["1200, (0,1), 2a"]),
    (Key("MPV", ("1", "200"), (), ("NV", "NV")), ["1,200"], ["1200"]),
    (Key("MPV", ("2", "2"), (), ("NV", "NV")), ["2, 2"], ["2"]),
    (
        Key("MA", ("1", "-2"), (), ("NV", "NV")),
        ["-2, 1", r"x=1 \text{ or } x=-2", "1或-2", r"\{1,-2\}"],
        ["1", "1, 1", "1, -2, 3"],
    ),
    (Key("MA", (r"1+\sqrt2", r"1-\sqrt2")), [r"1\pm\sqrt{2}"], [r"1+\sqrt2"]),
    (Key("MA", ("(1,2)", "(2,1)"), (), ("TUP", "TUP")), ["(2,1), (1,2)"], ["(1,2), (1,2)", "1, 2"]),
]
CASES = [(Key(kind, (key,), (unit,)), right, wrong) for kind, key, unit, right, wrong in SINGLE] + SEVERAL


@pytest.mark.parametrize(
    ("key", "answer", "verdict"),
    [
        (key, answer, answers is right)
        for key, right, wrong in CASES
        for answers in (right, wrong)
        for answer in answers
    ],
    ids=lambda value: f"{value.kind} {value.values[0]}" if isinstance(value, Key) else None,
)
def test_each_type_has_its_own_rule(key, answer, verdict):
    assert bool(compare_typed(key, answer, "physics" if any(key.units) else "math").right) is verdict


@pytest.mark.parametrize(
    ("key", "answer"),
    [
        (Key("SC", ("C",)), "Only the statement in C holds, so I pick that one."),
        (Key("NV", ("4500",)), r"4.52\times10^{3}"),  # in mathematics
        (Key("NV", ("25",)), r"25\%"),
        (Key("EQ", ("y=2x+1",)), "2x+1"),
        (Key("TUP", ("(4, 6)",)), "y=6, x=4"),
        (Key("MPV", ("4", "68"), (), ("NV", "NV")), "t=68, x=4"),
        (Key("MPV", ("4", "68"), (), ("NV", "NV")), r"4, 68, \text{respectively}"),
        (Key("MA", ("4", "6"), (), ("NV", "NV")), "4, 6, 共两个"),
    ],
)
def test_what_a_teacher_might_accept_is_undecided(key, answer):
    assert compare_typed(key, answer).right is None


def test_other_answers_match_or_are_left_to_a_verifier():
    assert compare_typed(Key("OT", ("Speeds up",)), r"\text{speeds up}").right is True
    assert compare_typed(Key("OT", ("Speeds up",)), "it accelerates").right is None
    assert compare_typed(Key("OT", ("Co",)), "CO", "chemistry").right is None


@pytest.mark.parametrize(
    ("kind", "answer", "written"),
    [
        ("MC", r"\text{CA}", "A,C"),
        ("SC", "(b)", "B"),
        ("TF", "正确", "True"),
        ("SET", r"\left\{1, \frac{1}{2}\right\}", r"1, \frac{1}{2}"),
        ("SET", r"\{1\} \cup \{2\}", r"\{1\} \cup \{2\}"),
        ("IN", "(1, 2]", "(1, 2]"),
    ],
)
def test_the_leaderboards_form(kind, answer, written):
    assert leaderboard_form(kind, answer) == written


def test_any_text_gets_a_verdict():
    words = r"( ) [ ] \{ \} { } , ; = ± ∪ | $ 1 0 -2.5 x e \pi \frac ^ _ \infty or A True 10^{3} %"
    pieces = [*words.split(), " "]
    draw = random.Random(7)
    for _ in range(600):
        key, answer = ("".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(2))
        verdict = compare_typed(Key(draw.choice(ANSWER_TYPES), (key,), (draw.choice(["", "m", "%"]),)), answer)
        assert verdict.reason, (key, answer)
