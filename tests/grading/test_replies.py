"""Which part of a model's text is its answer."""

import random

import pytest

from livek12bench.evaluate.grading import answer_text, split_thinking
from livek12bench.evaluate.grading.votes import nonce_of, read_vote

# What opens the thinking, and what leads from it to the answer.
FORMATS = [
    ("<think>", "</think>\n"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<ifm|think_fast>", "</ifm|think_fast>"),
    ("<think:6124c78e>", "</think:6124c78e>"),
    ("<reasoning>", "</reasoning>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|end|>\n<|channel|>final <|constrain|>json<|message|>"),
    ("<|channel|>commentary to=python<|message|>", "<|call|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"),
    ("thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),
    (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
    ("<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"),
    ("<|im_start|>think\n", "\n<|im_start|>answer\n"),
    ("[unused16]", "[unused17]"),
]


@pytest.mark.parametrize(("opener", "closer"), FORMATS)
def test_thinking_is_never_the_answer(opener, closer):
    assert split_thinking(f"{opener}Is it 16?{closer}It is 18.") == ("Is it 16?", "It is 18.")
    assert split_thinking(f"{opener}Is it 16?") == ("Is it 16?", "")
    if closer != "</reasoning>":  # the chat template may hold the opener
        assert split_thinking(f"Is it 16?{closer}It is 18.") == ("Is it 16?", "It is 18.")
    run_on = f"{opener}Is it 16?{closer}It is 18.<|endoftext|>What is 4 × 5?{closer}20"
    assert answer_text(run_on) == "It is 18."
    assert split_thinking(run_on)[1].endswith(f"What is 4 × 5?{closer}20")


@pytest.mark.parametrize(
    ("text", "thinking", "answer"),
    [
        ("b<think>a", "a", "b"),
        ("<think>a</think>b<thinking>c</thinking>d", "a\nc", "b\nd"),
        ("Here is my thought process: a Here's my response: b", "a", "b"),
        ("ĊaĠb.Ċ</think>ĊĊçŃĶ:ĠB", "a b.", "答: B"),
        ("<think>a<|im_end|>b</think>c", "a<|im_end|>b</think>c", ""),
        ("<|channel|>final<|message|>a<|end|><|start|>assistant", "", "a<|end|><|start|>assistant"),
    ],
)
def test_thinking_in_other_places(text, thinking, answer):
    assert split_thinking(text) == (thinking, answer)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("It is 18.<|im_end|>\n<|im_start|>user\nAnd 4 × 5?<|im_end|>\n<|im_start|>assistant\n20", "It is 18."),
        ("It is 18.<|end|><|user|>And 4 × 5?<|end|><|assistant|>20", "It is 18."),
        ("It is 18.</s>[INST] And 4 × 5? [/INST] 20", "It is 18."),
        ("<|im_end|>\n<|im_start|>user\nWhat is 3 × 6?<|im_end|>\n<|im_start|>assistant\n18", "<|im_end|>"),
        ("<|im_start|>user\nWhat is 3 × 6?<|im_end|>\n<|im_start|>assistant\n<think>a</think>18", "18"),
        ("<|im_start|>user\nWhat is 3 × 6?<|im_end|>\n<|im_start|>assistant\n18<|im_end|>20", "18"),
        ("The answer is 18.\n\nQuestion: What is 4 × 5?\nThe answer is 20.", "The answer is 18."),
        ("\\boxed{18}\n\n### Problem:\nWhat is 4 × 5?\n\\boxed{20}", "\\boxed{18}"),
        (" 18\n\nQ: What is 4 × 5?\nA: 20", " 18"),
        ("答案是 18。\n【题目】4 × 5 = ?\n【答案】20", "答案是 18。"),
        ("So we get $18$.Human: What is 4 × 5?", "So we get $18$."),
        ("So we get 18.\nuser\nAnd 4 × 5?\nassistant\n20", "So we get 18."),
    ],
)
def test_what_follows_the_turn_is_dropped(text, answer):
    assert answer_text(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        " plain \n",
        "It is 18.<|im_end|>\n<|endoftext|>",
        "<|endoftext|><|endoftext|>It is 18.",
        "It is <s>16</s> 18.",
        "Analysis: it is 18.",
        "analysis of the forces gives 18.",
        "finally, 18",
        "Here is my thought process: it is 18.",
        "<|begin_of_solution|>18<|end_of_solution|>",
        "Let me restate it.\nProblem: find three sixes.\n\\boxed{18}",
        "Question: the sum?\n\\boxed{9}\nQuestion: the product?\n\\boxed{18}",
        "\\boxed{16}\nProblem: This leaves out the last six.\n\\boxed{18}",
        "The answer is a multiple of 3.\nLet us see.\nQuestion: What are three sixes?\n\\boxed{18}",
        "\\boxed{9}\nQuestion 2: the product?\n\\boxed{18}",
        "\\boxed{9}\n问题：（2）求积。\n\\boxed{18}",
        "\\boxed{16}\nWait, read it again.\nQuestion: What is $3 \\times 6$?\n\\boxed{18}",
    ],
)
def test_text_with_nothing_to_drop_is_unchanged(text):
    assert split_thinking(text) == ("", text)
    assert answer_text(text, "What is 3×6?") == text


def test_no_word_is_lost_in_splitting_and_an_answer_is_its_own_answer():
    chance = random.Random(4)
    others = ["</s>", "<|end|>", "<|im_start|>user", "<|im_start|>assistant", "\nQ: ", "\\boxed{1}", "\n", "final", "Ġ"]
    pieces = [piece for pair in FORMATS for piece in pair] + others * 3
    for _ in range(2000):
        words = [f"W{place}." for place in range(chance.randint(1, 5))]
        text = "".join("".join(chance.choices(pieces, k=chance.randint(0, 2))) + word for word in words)
        assert all(word in "\n".join(split_thinking(text)) for word in words), text
        assert answer_text(answer_text(text)) == answer_text(text), text


@pytest.mark.parametrize(
    ("text", "vote"),
    [
        ("analysisPerhaps §: \\boxed{1}", None),
        ("analysisPerhaps §: \\boxed{1}assistantfinal§: \\boxed{0}", 0),
        ("§: \\boxed{0}<|im_end|>\n<|im_start|>user\nAgain.\n§: \\boxed{1}", 0),
        ("§: \\boxed{0}\n\nQuestion: What is 4 × 5?\n§: \\boxed{1}", 0),
        ("\\boxed{0}</s>\n\\boxed{1}", 0),
        ("Its answer is 18<|im_end|>.\nQuestion: three sixes, so it holds.\n§: \\boxed{1}", 1),
    ],
)
def test_a_judge_is_read_in_the_same_way(text, vote):
    assert read_vote(text.replace("§", nonce_of("18<|im_end|>")), 1, "18<|im_end|>") == vote
