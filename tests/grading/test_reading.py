from dataclasses import replace

import pytest

from livek12bench.evaluate.grading import find_boxes, has_key, key_parts
from livek12bench.evaluate.grading.keys import read_key, read_letters
from livek12bench.evaluate.grading.votes import award, panel_mark
from livek12bench.evaluate.records import CHOICE, OPEN, Question, Referral, Vote


@pytest.mark.parametrize(
    ("text", "boxes"),
    [
        (r"\boxed{\frac{1}{\sqrt{2}}}", [r"\frac{1}{\sqrt{2}}"]),
        (r"\boxed {1} \fbox{2} \boxed 3", ["1", "2", "3"]),
        (r"\boxed{\left\{ x \right.}", [r"\left\{ x \right."]),
        (r"\boxed{a\\}b}", [r"a\\"]),
        (r"\boxed{\boxed{1}}", [r"\boxed{1}"]),
        (r"} { \boxed{1}} \boxed{2}", ["1", "2"]),
        (r"\boxed{\frac{1}{2} and then \boxed{3}", ["3"]),
        (r"Put it in \boxed{}: \boxed{4}", ["4"]),
        (r"\boxed{1} \boxed{2", ["1"]),
        (r"use \boxed for answers", []),
        ("<|begin_of_box|>B<|end_of_box|>", ["B"]),
    ],
)
def test_boxes(text, boxes):
    assert find_boxes(text) == boxes


@pytest.mark.parametrize(
    ("letters", "contents"),
    [
        (
            "B",
            ["b", "（Ｂ）", r"\mathbf{B}", "B.", "B: 4 m", "选 B", "B 项", "Option B", r"\text{(B) } A \text{ and } C"],
        ),
        ("B", [r"2\sqrt3\ (B)", "B. x<1 or x>2", "B - 4 m", "B, not C", r"\color{red}{B}", r"B\ (v=2)", "B. A 点"]),
        (
            "AC",
            ["A C", "A，C", "A和C", r"A \text{ and } C", r"\{A, C\}", "(A)(C)", "ac", r"A.\ 2, \quad C.\ 4", "A & C"],
        ),
        (
            "",
            [
                "A or C",
                "A/C",
                "A 或 C",
                "A (or C)",
                "A. 2 or C. 4",
                "A?",
                "not A",
                "none",
                r"A\cup B",
                "E=mc^2",
                "H_2O",
            ],
        ),
        ("", ["", "4", "bad", "AA", "Cell", "A cell", "f(A)", "A, B or C", "A|B", "A - D", "A, b"]),
    ],
)
def test_letters_in_a_box(letters, contents):
    assert {one: read_letters(one) for one in contents} == dict.fromkeys(contents, frozenset(letters) or None)


def test_keys_are_read_as_tolerantly_as_replies():
    for key in (["AC"], ["A", "C"], ["$A C$ ."], ["答案：A、C"], ["Ａ，Ｃ", ""]):
        assert read_key(key) == {"A", "C"}
    for key in ([], [""], ["2"], ["A", "2"], ["A", "A"]):
        assert read_key(key) is None


@pytest.mark.parametrize(
    ("answer", "parts"),
    [
        (["2", "5"], ("2", "5")),
        (["(1) 2", "（2）-5"], ("2", "-5")),
        (["（1）2 m；\n（2）5 s"], ("2 m", "5 s")),
        (["(i ) 2; ( ii ) 5"], ("2", "5")),
        (["(Ⅰ) 2 (Ⅱ) 5"], ("2", "5")),
        (["① 增大 ② 减小"], ("增大", "减小")),
        (["1. red\n2. blue"], ("red", "blue")),
        (["(1) ①③ (2) f(2)=3"], ("①③", "f(2)=3")),
        (["(1) $2 ; (2) 5$"], ("$2$", "$5$")),
        (["(1) a\n(2)\n(3) c"], ("a", "See the reference solution", "c")),
        (["(1) as in (2) below\n(2) 5"], ("as in (2) below", "5")),
        *(([key], (key,)) for key in ["(1)(2)", "(1)、(2)", "①②正确", "①>②>③", "(1) and (2)", "f(1)=2, f(2)=3", "1.5"]),
    ],
)
def test_key_parts(answer, parts):
    assert key_parts(Question("q", "", tuple(answer), OPEN)) == parts


def test_a_choice_is_one_part_and_an_empty_key_has_the_sub_questions():
    assert key_parts(Question("q", "", ("C", "A"), CHOICE)) == ("AC",)
    text = "17. (12 分) 已知 f(1)=2。(1) 求 a；(2) 在 (1) 的条件下：(i) 求 b；(ii) 求 c；(3) 求 d。"
    assert len(key_parts(Question("q", text, (), OPEN))) == 3
    assert len(key_parts(Question("q", "求 a。", ("",), OPEN))) == 1


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("已知 f(x)=x^2。\n(1) 求 f(2)；\n(2) 求最小值。", 2),
        ("已知 f(x)=x^2。\n（1）将它化为顶点式；\n(II ) 求最小值。", 2),
        ("设 a > 0，证明：\n(I) a + 1/a ≥ 2；\n(II) a^2 + 1 ≥ 2a。", 2),
        ("A ball falls. Find (a) its speed, (b) its height and (c) its energy.", 3),
        ("函数 f 满足：\n(1) f(0)=1；\n(2) f 是偶函数。求 f。", 1),
        ("Find all f such that (i) f(0) = 1 and (ii) f is even.", 1),
        ("下列命题正确的是：\n(1) 0 是偶数；\n(2) 1 是质数。", 1),
        ("The sky is (a) red. (b) blue. (c) green.", 1),
    ],
)
def test_a_key_that_is_not_split_has_the_sub_questions(text, parts):
    found = key_parts(Question("q", text, ("由题意得 4，最小值为 0",), OPEN))
    assert len(found) == parts and "".join(found).count("由题意得 4，最小值为 0") == 1
    assert len(key_parts(Question("q", text, ("见解析",), OPEN))) == parts


@pytest.mark.parametrize(
    ("answer", "is_a_key"),
    [
        *(
            ([key], False)
            for key in ["见解析", "【答案】略。", "（详见解析）", "如图所示", "See solution.", "Proof omitted"]
        ),
        *((parts, False) for parts in [["(1) 2 (2) 证明见解析"], ["2", "略"], ["(1) 2\n(2)\n(3) 5"], []]),
        *(([key], True) for key in ["无", "0", "解", "略大于", "2，理由见解析", "solution", "(1)", ">", "Na"]),
    ],
)
def test_a_key_that_only_points_elsewhere_needs_a_solution(answer, is_a_key):
    question = Question("q", "", tuple(answer), OPEN)
    assert has_key(question) == has_key(replace(question, solution="略")) == is_a_key
    assert has_key(replace(question, solution="Both sides are 2."))


def test_awards():
    assert [award(10, right, 3) for right in range(4)] == [0, 3, 7, 10]
    assert award(5, 1, 2) == 2  # Python rounds a half to even
    assert award(2, 3, 4) == 1.5
    assert award(2.5, 2, 2) == 2.5


def test_a_split_panel_gives_its_mean_and_no_correctness():
    votes = [Vote(name, right, 2, award(10, right, 2), "") for name, right in zip("abc", (2, 2, 1), strict=True)]
    mark = panel_mark(Referral("x", "words", ("p", "q"), unboxed=True), votes)
    assert (mark.points, mark.correct, mark.split, mark.marked_by, mark.unboxed) == (8.33, False, True, "panel", True)
    assert "c 1/2" in mark.reason
    assert panel_mark(Referral("x", "words", ("p", "q")), votes[:2]).correct
