import pytest

from evaluate.marking.boxes import find_boxes
from evaluate.marking.choices import read_key, read_letters
from evaluate.marking.chosen import read_chosen
from evaluate.marking.records import Referral, Vote
from evaluate.marking.rules import key_parts
from evaluate.marking.thinking import split_thinking
from evaluate.marking.votes import award, panel_mark, read_critique, read_vote
from evaluate.questions.record import CHOICE, OPEN, Question


@pytest.mark.parametrize(
    ("text", "thinking", "answer"),
    [
        (" plain ", "", " plain "),
        ("<think>a</think>\nb", "a", "b"),
        ("a</think>b", "a", "b"),
        ("<think>a", "a", ""),
        ("b<think>a", "a", "b"),
        ("<think>a</think>b<thinking>c</thinking>d", "a\nc", "b\nd"),
        ("◁think▷a◁/think▷b", "a", "b"),
    ],
)
def test_thinking(text, thinking, answer):
    assert split_thinking(text) == (thinking, answer)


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
    ("reply", "letters", "unboxed"),
    [
        ("B", "B", True),
        ("B. The speed doubles.", "B", True),
        ("The forces balance.\n\n**C**", "C", True),
        ("**Answer:** (C) 4 m/s", "C", True),
        ("Final Answer\n\nD", "D", True),
        ("The correct options are A and C.", "AC", True),
        ("Answer:\n- A\n- C", "AC", True),
        ("<answer>B</answer>", "B", True),
        ("The answer is A because the mass cancels.", "A", True),
        ("The answer is B. A is wrong.", "B", True),
        ("The answer is B, C is wrong.", "B", True),
        ("答案是B，A、C错误。", "B", True),
        ("答案是 C。正确的是 A、B、D。", "C", True),
        ("答：B", "B", True),
        ("This corresponds to option B.", "B", True),
        ("不应选 A。", "", True),
        (r"Is it \boxed{A}? Is it \boxed{B}? I cannot decide.", "", False),
        (r"\boxed{A} Hmm, that is wrong. \boxed{C.D}", "CD", False),
        ("故选：BD。", "BD", True),
        ("所以选项 A 错误，故选 C。", "C", True),
        ("The speed doubles. Therefore, option C is correct.", "C", True),
        ("The answer is B. This answer is reasonable.", "B", True),
        ("The answer is A. No: the answer is C.", "C", True),
        ("If the answer is A, the mass is negative.", "", True),
        ("The answer is not A.", "", True),
        ("The answer is either A or B.", "", True),
        ("The answer is A, or maybe B.", "", True),
        ("The answer is a mystery.", "", True),
        ("所以答案是 B。\n【答案】无正确答案", "", True),
        ("Option A is correct. Option B needs the figure, and", "", True),
        (r"\boxed{4}, so the answer is B", "B", True),
        (r"\boxed{A}. The answer is C.", "C", True),
        (r"\boxed{A}。不对，应选 C。", "C", True),
        (r"\boxed{4}", "", False),
        (r"\boxed{C}, since the limit is \boxed{e}", "C", False),
        (r"\boxed{B}. If the rod were smooth, the answer would be C.", "B", False),
        (r"\boxed{C}。其中正确的是 A、B、D。", "C", False),
        (r"\boxed{B}. Option A is wrong, and that is wrong too.", "B", False),
        (r"\boxed{B}. No, that is wrong.", "", False),
        (r"\boxed{B} or C", "", False),
        (r"A or \boxed{B}", "", False),
        (r"\boxed{A}/\boxed{B}", "", False),
        (r"\boxed{B}, or rather \boxed{\text{none of these}}", "", False),
        (r"\boxed{A}\boxed{B}\boxed{C}\boxed{D}", "ABCD", False),
        (r"\boxed{A} is right. By symmetry \boxed{C} is right.", "AC", False),
        (r"\boxed{A} is wrong, which leaves \boxed{C}. \boxed{D} is false.", "C", False),
        (r"So \boxed{A}. Checking the sign gives \boxed{C}.", "C", False),
        (r"\boxed{B}, so the answer is \boxed{B}", "B", False),
    ],
)
def test_options_chosen(reply, letters, unboxed):
    chosen = read_chosen(reply, several=False)
    assert (chosen.letters, chosen.unboxed) == (set(letters), unboxed)


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        (r"\boxed{A} since it slows. Finally, the heat gives \boxed{D}.", "AD"),
        (r"\boxed{A}, \boxed{B}. Wait, B fails. \boxed{A}, \boxed{C}", "AC"),
        (r"\boxed{AB} at first. With friction, \boxed{BC}", "BC"),
        (r"\boxed{A} holds, as does \boxed{B}. The answer is \boxed{B}", "B"),
    ],
)
def test_boxes_add_up_where_several_options_are_right(reply, letters):
    assert read_chosen(reply, several=True).letters == set(letters)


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
    ("text", "vote"),
    [
        (r"The reply says \boxed{7}. So \boxed{2}", 2),
        (r"\boxed{\textbf{０}}", 0),
        (r"\boxed{n = 3}", 3),
        *((text, None) for text in ["2", r"\boxed{4}", r"\boxed{-1}", r"\boxed{1.5}", r"\boxed{1} \boxed{yes}"]),
        (r"The reply says \boxed{1}. So \boxed{", None),
        (r"<think>\boxed{1}", None),
    ],
)
def test_votes(text, vote):
    assert read_vote(text, parts=3) == vote


def test_a_critique_is_its_last_four_boxes():
    critique = read_critique("c", r"It ends with \boxed{7}. \boxed{2} \boxed{1} \boxed{0} \boxed{1}")
    assert (critique.errors, critique.cie, critique.lae, critique.dre) == (2, True, False, True)
    assert read_critique("c", r"\boxed{1} \boxed{0} \boxed{1}") is None
    assert read_critique("c", r"\boxed{2} \boxed{2} \boxed{0} \boxed{0}") is None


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
