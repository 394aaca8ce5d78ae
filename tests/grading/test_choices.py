"""⟦ and ⟧ stand for a box. The letters are what the rules must read, and None means that they must abstain."""

from dataclasses import replace

import pytest

from livek12bench.evaluate.grading import has_key, mark_by_rule, mark_quickly
from livek12bench.evaluate.grading.votes import read_reading
from livek12bench.evaluate.records import CHOICE, MarkingOptions, Question, Referral

SPEEDS = "How fast is it?\nA. 2 m/s\nB. 0.5 m/s\nC. 4 m/s\nD. 8 m/s"
FALSE = "下列叙述错误的是（ ）\nA. 速率不变\nB. 速度不变\nC. 周期不变\nD. A 点最高"
SIDES = "Which side is longest? (A) BC (B) AB (C) a (D) B cells"


def mark(reply, text=SPEEDS, cut_off=False, **options):
    question = Question("q", text, ("B",), CHOICE, subject="physics")
    reply = reply.replace("⟦", r"\boxed{").replace("⟧", "}")
    result = mark_by_rule(question, reply, MarkingOptions(**options), cut_off)
    assert mark_quickly(question, reply, MarkingOptions(**options), cut_off) in (None, result)
    return result


def read(reply, *arguments, **options):
    result = mark(reply, *arguments, **options)
    if isinstance(result, Referral):
        assert result.to_reader and result.reason
        return None
    return result.extracted


@pytest.mark.parametrize(
    ("letters", "replies"),
    [
        (
            "B",
            ["B", "(b)", "B. 0.5 m/s", "It halves.\n\n**B**", "答：B", "答案：B</s>", "<answer>B</answer><|im_end|>"],
        ),
        (
            "B",
            [
                "**Answer:** (B) 0.5 m/s",
                "Final Answer\n\nB",
                "$$v = 0.5$$ The answer is (B).",
                "所以选项 A 错误，故选 B。",
                "The answer is B. A is wrong.",
            ],
        ),
        (
            "B",
            [
                "The answer is B. This answer is reasonable.",
                "⟦7⟧, so the answer is B",
                "【答案】B\n【解析】A 项太快，A 错误。",
            ],
        ),
        (
            "B",
            [
                "⟦B⟧, so the answer is ⟦B⟧",
                "⟦B⟧, since the limit is ⟦e⟧",
                "It is ⟦B⟧, not ⟦A⟧.",
                "⟦B⟧\n\nC is too fast.",
            ],
        ),
        ("B", ["⟦A⟧. Wait, the sign is wrong, so ⟦B⟧.", "⟦A⟧ or ⟦C⟧? Final answer: ⟦B⟧", "The false one is ⟦B⟧."]),
        ("B", ["So v = ⟦0.5\\ \\text{m/s}⟧.", "⟦50 cm/s⟧", "Answer: B\n\nQuestion: How far?\nAnswer: C"]),
        ("AC", ["The correct options are A and C.", "故选：AC。", "⟦C⟧ and ⟦A⟧", "⟦A⟧ holds. ⟦C⟧ holds. So ⟦A, C⟧"]),
        (
            None,
            ["Option B is correct.", "故 B 正确。", "不应选 A。", "The answer is not A.", "The answer is a mystery."],
        ),
        (None, ["If the answer is A, it is too slow.", "Many think the answer is A.", "If so, the answer is A."]),
        (None, ["The answer is A, or maybe B.", "The answer is A. No: the answer is C.", "Answer: B\nC is right too."]),
        (
            None,
            ["答案是 B。\n【答案】无正确答案", "Answer:\n- A\n- C", "答案为：\nA. 2 m/s\nC. 4 m/s", "A\nB\nC\nD\nA\nB"],
        ),
        (None, ["The answer is B. 4 m/s", "⟦B. 4 m/s⟧", "⟦4 m/s⟧, so the answer is B", "The answer is B. B is wrong."]),
        (None, ["因此选择 A 为原点。", "Answer: A car moves.", "Answer: B\n\nQuestion 2: How far?\nAnswer: C"]),
        (None, ["⟦A⟧. The answer is C.", "⟦B⟧. No, that is wrong.", "⟦B⟧ or C", "A or ⟦B⟧", "A and ⟦B⟧", "⟦A⟧/⟦B⟧"]),
        (None, ["⟦A or B⟧", "⟦B⟧, or rather ⟦none of these⟧", "It is not ⟦B⟧", "⟦A⟧ is right. So is ⟦C⟧.", "So ⟦B"]),
        (None, ["⟦A⟧ is right. C holds too.", "⟦A. 2; C. 4⟧", "⟦B⟧. Now take the second case, where", "⟦B⟧\nC"]),
        (None, ["⟦A⟧ is wrong.", "We can eliminate ⟦A⟧.", "Assume ⟦A⟧. Then v = 2.", "答案不是 ⟦A⟧ 就是 ⟦C⟧"]),
        (None, ["Answer: A. Incorrect.", "The answer is B. On second look it is 8 m/s.", "⟦A⟧⟦B⟧⟦C⟧⟦D⟧⟦A⟧⟦B⟧"]),
        (None, ["The answer is (E) Too little is given.", "It is 2 m/s.\n\nQuestion: How far?\nThe answer is B."]),
        (None, ["The answer is A. The third is also correct.", "答案是A。最后一项也正确。", "It cannot be ⟦A⟧."]),
        (None, ["One incorrect option is ⟦C⟧.", "它很慢。\n2. 最轻的是\nA. 氧气\nB. 氢气\n答案：B"]),
        (None, ["⟦A⟧ Wait ⟦B⟧ Wait ⟦A⟧ Wait ⟦B⟧", "⟦3 m/s⟧", "⟦2 m/s⟧ or ⟦4 m/s⟧", "⟦2 m/s⟧, which is option C."]),
    ],
)
def test_rules_read_what_is_plain_and_nothing_else(letters, replies):
    assert {reply: read(reply) for reply in replies} == dict.fromkeys(replies, letters)


def test_the_question_says_what_letters_mean():
    assert [read(reply, FALSE) for reply in ("⟦D. A 点最高⟧", "故选 B。C 错误。", "⟦周期不变⟧")] == ["D", None, "C"]
    assert [read(reply, SIDES) for reply in ("⟦AB⟧", "⟦a⟧", "⟦A⟧", "The answer is B cells.")] == ["B", "C", "A", None]
    assert [read(reply, FALSE) for reply in ("正确的选项是A、C、D。", "错误的选项是 ⟦B⟧")] == [None, "B"]
    assert read("【答案】A、C", "Which?\nA. C\nB. D\nC. A") == "AC"
    assert read("(B) $\\frac{2}{3}$", "Which? (A) (1, B) (B) $\\frac{2}{3}$") == "B"
    assert read("⟦0.5⟧", "Which?\nA. 1/2\nB. 0.5\nC. 3") is None


@pytest.mark.parametrize(
    ("reply", "of_ten", "of_four"),
    [
        ("⟦B, J⟧", "BJ", None),
        ("⟦B⟧ and ⟦J⟧", "BJ", None),
        ("⟦B⟧ and J", None, None),
        ("J or ⟦B⟧", None, None),
        ("The answer is B and I.", "BI", None),
        ("⟦\\text{I. } 18⟧", "I", None),
        ("⟦B⟧\n\nJ is right too.", None, "B"),
        ("⟦B⟧\n\nI hope this is clear.", "B", "B"),
        ("The work is 5 J, ⟦B⟧", "B", "B"),
    ],
)
def test_options_run_as_far_as_the_questions_do(reply, of_ten, of_four):
    ten = "How many?" + "".join(f"\n{letter}. {10 + place}" for place, letter in enumerate("ABCDEFGHIJ"))
    assert (read(reply, ten), read(reply)) == (of_ten, of_four)


def test_a_key_may_be_any_option_that_is_printed():
    text = "Which?" + "".join(f"\n({letter}) {place}" for place, letter in enumerate("ABCDEFGHIJKL"))
    for question in (Question("q", text, ("L",)), Question("q", text, ("L",), CHOICE)):
        assert mark_by_rule(question, "The answer is (L).", MarkingOptions()).reason == "chose L, as the key does"
    assert mark_by_rule(Question("q", "", ("J",), CHOICE), "故选 J", MarkingOptions()).correct
    assert read_reading("reader", "\\boxed{K, L}", "", text).letters == "KL"


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("所以只有选项B是对的。", "B"),
        ("只有 B 正确", "B"),
        ("有人认为只有B正确。", None),
        ("The answer is B. Option C tempts many pupils.", "B"),
        ("The answer is B. Option C is tempting, and right.", None),
        ("b. 0.5 m/s", "B"),
        ("b. 4 m/s", None),
        ("Solution: Choice_B", "B"),
    ],
)
def test_other_plain_statements(reply, letters):
    assert read(reply) == letters
    assert read("所以只有选项B是对的。", FALSE) is None


def test_a_reply_that_was_cut_off_counts_only_if_it_ends_on_its_box():
    replies = ("So ⟦B⟧", "So ⟦B⟧. The force is constant.", "The answer is B", "⟦A⟧. Wait, ⟦B⟧")
    assert [read(reply) for reply in replies] == ["B"] * 4
    assert [read(reply, cut_off=True) for reply in replies] == ["B", None, None, None]


def test_strict_box_gives_0_without_a_box_and_refers_a_box_that_is_unclear():
    marks = [mark(reply, strict_box=True) for reply in ("⟦B⟧", "故选 B", "B is best.", "⟦B⟧ or C")]
    assert [getattr(one, "correct", None) for one in marks] == [True, False, False, None]


def test_a_key_that_is_absent():
    question = Question("q", "Why?", (" ",))
    assert not has_key(question) and has_key(replace(question, solution="Because."))
    assert isinstance(mark_by_rule(question, "", MarkingOptions()), Referral)
