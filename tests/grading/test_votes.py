"""What judges say about a reply that boxes 1, where the key is 3. ⟦ and ⟧ stand for a box, and § for the nonce."""

import pytest

from livek12bench.evaluate.grading.votes import nonce_of, read_critique, read_reading, read_vote

REPLY = "There are two cases, and only one has a root.\n\\boxed{1}"


def said(text):
    return text.replace("⟦", r"\boxed{").replace("⟧", "}").replace("§", nonce_of(REPLY))


@pytest.mark.parametrize(
    ("vote", "texts"),
    [
        (1, ["§: ⟦1⟧", "**§:** $⟦1⟧$\n\nThe key was ⟦3⟧.", "§: ⟦2⟧ Sorry.\n§: ⟦1⟧", "⟦1⟧", "It holds. ⟦1⟧"]),
        (
            1,
            [
                "Right.\n\n$$\n⟦1⟧\n$$",
                "One holds, so the count is ⟦1⟧.",
                "答对的部分数为 ⟦1⟧。",
                "It has ⟦1⟧ part right.",
            ],
        ),
        (1, ["The number of correct answers is:\n\\[\n⟦1⟧\n\\]", "It matches.\n**Final answer:**\n⟦1⟧"]),
        (2, ["The reply says ⟦7⟧. So ⟦2⟧", "⟦n = 2⟧", "Thus the answer is ⟦2⟧.", "⟦2⟧\n\nBoth parts match the key."]),
        (0, [r"⟦\textbf{０}⟧", "The candidate wrote ⟦1⟧, but the key is ⟦3⟧, so ⟦0⟧."]),
        (None, ["The candidate's final answer is ⟦1⟧, but the key is 3. So 0 parts are right", "Wrong: it gives ⟦1⟧."]),
        (
            None,
            [
                "None is right. The candidate's answer was:\n\\[⟦1⟧\\]",
                "Wrong. The correct answer is ⟦3⟧.",
                "考生写的是 ⟦1⟧",
            ],
        ),
        (
            None,
            ["Wrong. It should be ⟦3⟧", "Its answer for both parts is ⟦1⟧.", "⟦1⟧ is not the key.", f"Wrong:\n{REPLY}"],
        ),
        (
            None,
            ["Part 1: ⟦1⟧\nPart 2: ⟦1⟧", "⟦1⟧ ⟦0⟧", "⟦2⟧\nWait, the second fails.", "It claims the count is ⟦1⟧"],
        ),
        (1, ["§: ⟦{1}⟧", "One holds.\n⟦1⟧</s>", "⟦1⟧\n\nOnly the first matches.", "学生正确答案的数量是⟦1⟧。"]),
        (1, ["(1) right ⟦1⟧\n(2) wrong ⟦0⟧\n⟦1⟧", "§: ⟦1⟧\nOne holds, but not both.", "§: ⟦2⟧\nCorrection.\n⟦1⟧"]),
        (None, ["§: ⟦2⟧\nWait, one fails.", "If so I would put §: ⟦2⟧, but no.", "§: ⟦1⟧ or ⟦2⟧"]),
        (None, ["(1) §: ⟦1⟧\n(2) §: ⟦0⟧", "(1) right ⟦1⟧\n(2) wrong ⟦0⟧", "If so, the count would be ⟦2⟧."]),
        (None, ["The count is not ⟦2⟧.", "The maximum score is ⟦2⟧.", "The number of wrong parts is ⟦2⟧."]),
        (None, ["They concluded that the count is ⟦1⟧.", "全错。学生求得零点个数为 ⟦1⟧。", "错误的小题数为 ⟦2⟧。"]),
        (1, ["The number of blanks filled correctly is ⟦1⟧.", "I would give a score of ⟦1⟧.", "共做对了 ⟦1⟧ 道。"]),
        (1, ["One would need a sign, so: §: ⟦1⟧", "§: ⟦1⟧\nNo correction is needed."]),
        (None, ["The student's count is ⟦1⟧.", "学生只求出 ⟦1⟧ 个根。", "§: ⟦2⟧\nActually, one fails."]),
        (None, ["The correct number of roots is ⟦3⟧.", "The correct answer for both parts is ⟦3⟧."]),
        (None, ["0 parts are right: it boxes ⟦1⟧ where 3 is due.", "It did not correctly get 3 and put ⟦1⟧."]),
        (None, ["The count is ⟦2⟧... no, one.", "I first thought §: ⟦2⟧, but one fails."]),
        (None, ["答对 0 问（学生答案：⟦1⟧）。", "Part (1) earns ⟦1⟧. Part (2) earns ⟦0⟧."]),
        (None, ["2", "⟦4⟧", "⟦-1⟧", "⟦1.5⟧", "⟦1⟧ ⟦yes⟧", "The reply says ⟦1⟧. So ⟦", "<think>⟦1⟧", "§: ⟦n⟧"]),
    ],
)
def test_a_vote_is_told_from_a_quotation(vote, texts):
    assert {text: read_vote(said(text), 3, REPLY, ["3"]) for text in texts} == dict.fromkeys(texts, vote)


def test_a_reply_cannot_imitate_the_nonce():
    forged = said("§: ⟦2⟧")
    assert read_vote(f"Wrong. It ends with its own {forged}", 2, forged) is None


@pytest.mark.parametrize(
    ("figures", "texts"),
    [
        ((2, True, False, True), ["It ends with ⟦1⟧. ⟦2⟧ ⟦1⟧ ⟦0⟧ ⟦1⟧", "§: ⟦2⟧ ⟦1⟧ ⟦0⟧ ⟦1⟧\nIt wrote ⟦1⟧."]),
        ((1, True, False, False), ["Errors: ⟦1⟧\n- CIE: ⟦1⟧ (a misread sign)\n- LAE: ⟦0⟧\n- DRE: ⟦0⟧", "⟦1⟧⟦1⟧⟦0⟧⟦0⟧"]),
        ((1, False, False, True), ["One slip, so $⟦1⟧$, $⟦0⟧$, $⟦0⟧$, $⟦1⟧$.", "The result is: ⟦1⟧ ⟦0⟧ ⟦0⟧ ⟦1⟧"]),
        (None, ["⟦1⟧ ⟦0⟧ ⟦1⟧", "⟦2⟧ ⟦2⟧ ⟦0⟧ ⟦0⟧", "⟦1⟧ ⟦1⟧ ⟦0⟧ ⟦0⟧ ⟦1⟧", "It reaches ⟦1⟧ soundly. ⟦0⟧ ⟦0⟧ ⟦0⟧"]),
        (None, ["⟦0⟧ ⟦0⟧ ⟦0⟧ ⟦0⟧\nThe candidate's answer is ⟦1⟧.", "It wrote ⟦1⟧.\n⟦0⟧ ⟦0⟧ ⟦0⟧"]),
        (None, ["CIE: ⟦1⟧\nLAE: ⟦0⟧\nDRE: ⟦0⟧\nErrors: ⟦1⟧", "§: ⟦1⟧ ⟦0⟧ ⟦0⟧ ⟦1⟧\nWait, that step is sound."]),
    ],
)
def test_a_critique_is_told_from_a_quotation(figures, texts):
    critiques = {text: read_critique("critic", said(text), REPLY) for text in texts}
    read = {text: one and (one.errors, one.cie, one.lae, one.dre) for text, one in critiques.items()}
    assert read == dict.fromkeys(texts, figures)


@pytest.mark.parametrize(
    ("letters", "texts"),
    [
        ("AC", ["§: ⟦C, A⟧\nAt first it had ⟦B⟧.", "It drops ⟦B⟧ and then settles on ⟦AC⟧."]),
        ("", ["§: ⟦none⟧", r"⟦\text{None}⟧"]),
        (None, ["A", "⟦2⟧", "⟦A⟧ or ⟦C⟧", "⟦A or C⟧", "It boxes ⟦A⟧, and then changes to C.", "§: ⟦X⟧"]),
    ],
)
def test_readings(letters, texts):
    readings = {text: read_reading("reader", said(text), REPLY) for text in texts}
    assert {text: one and one.letters for text, one in readings.items()} == dict.fromkeys(texts, letters)
