import random

import pytest
from siblings.sibling_data import SOLUTIONS

from livek12bench.evaluate.benchmarks.olympicarena import pass_at
from livek12bench.evaluate.benchmarks.olympicarena.marks import fenced, find_program
from livek12bench.evaluate.benchmarks.polymath.languages import is_consistent
from livek12bench.evaluate.benchmarks.polymath.marks import compare_answer
from livek12bench.evaluate.benchmarks.symbolbench.marks import (
    Matches,
    edit_distance,
    match_marks,
    match_pairs,
    read_atom_counts,
    read_pairs,
)


@pytest.mark.parametrize("written", SOLUTIONS)
@pytest.mark.parametrize("repeats", [1, 60])
def test_a_text_is_consistent_with_its_own_language_and_no_other(written, repeats):
    text = (SOLUTIONS[written] + r" $\text{the sum of the two} = 9$, \(x = 3\) \boxed{3} ") * repeats
    assert [language for language in SOLUTIONS if is_consistent(text, language)] == [written]


@pytest.mark.parametrize("language", sorted(SOLUTIONS.keys() - {"en"}))
@pytest.mark.parametrize("repeats", [1, 40])
def test_a_text_that_drifts_into_english_is_not_consistent(language, repeats):
    text = f"{SOLUTIONS[language]} " * repeats + f"{SOLUTIONS['en']} " * repeats
    assert not is_consistent(text, language)
    assert not is_consistent(text, "en")


@pytest.mark.parametrize(
    ("text", "language", "consistent"),
    [
        ("", "th", True),
        ("So the answer i", "zh", True),  # 15 characters
        ("So the answer is", "zh", False),
        ("Answer:\n\\[ \\text{a long formula with English words in it} \\]\n$$1$$", "ko", True),
        ("12345 + 67890 = 80235, x = 4", "ru", True),
        ("Janet 每天卖出九个鸭蛋，三角形 ABC 的边长是 5 cm，所以答案如下。", "zh", True),
        ("Therefore the final answer is 18 dollars.", "en", True),
        ("Por lo tanto, la respuesta es 18.", "es", True),
        ("Die Antwort ist also 18.", "de", True),
        ("The answer is therefore 18.", "de", False),
    ],
)
def test_short_texts_and_notation(text, language, consistent):
    assert is_consistent(text, language) is consistent


@pytest.mark.parametrize(
    ("key", "answer", "language", "right"),
    [
        (r"$\frac{5}{4}$", "1.25", "en", True),
        (r"$\frac{1}{3}$", "0.33333", "en", True),
        (r"$\frac{1}{3}$", "0.333", "en", False),
        (r"$2\sqrt{2}$", r"\sqrt{8}", "zh", True),
        ("$n^2-1$", "(n-1)(n+1)", "ru", True),
        ("100000", "100001", "en", False),
        ("18", "1800", "en", False),
        ("18", "0.18", "en", False),
        ("15", "1,5", "de", False),
        ("15", "1,5", "en", False),
        ("1.5", "1,5", "de", True),
        ("1.5", "1{,}5", "fr", True),
        ("1,5", "1.5", "de", True),
        ("$1, 5$", "1,5", "de", True),
        ("$1, 5$", "1.5", "de", False),
        ("70000", "70.000", "de", True),
        ("70000", "70.000", "en", False),
        ("70000", r"\$70,000", "en", True),
        ("70,000", "70000", "de", True),
        ("2125", r"2\,125", "fr", True),
        ("125000", "1,25,000", "te", True),
        ("18", "১৮", "bn", True),
        ("1.5", "١٫٥", "ar", True),
        ("18", "๑๘ บาท", "th", True),
        ("18", r"18\text{ Dollar}", "de", True),
        ("18", "18美元", "zh", True),
        ("7", "7万", "zh", False),
        ("7", r"7 \text{ million}", "en", False),
        ("2", "2x", "en", False),
        ("2", r"2 \text{ or } 3", "en", False),
        ("2", r"2\pi", "en", False),
    ],
)
def test_polymath_answers(key, answer, language, right):
    assert bool(compare_answer(key, answer, language).right) is right


@pytest.mark.parametrize(
    ("key", "answer", "matches"),
    [
        ("今天X气很X。", "今天X气很X", (2, 0, 0)),
        ("今天X气很X", "今Ｘx气很好", (1, 1, 1)),
        ("我们今天去公X玩", "我今天去公X玩", (1, 0, 0)),  # a dropped character does not shift the mark
        ("我们今天去公X玩", "X", (0, 1, 1)),
        ("今天X气很X", "", (0, 0, 2)),
        ("今天天气很好", "今天天气很好", (0, 0, 0)),
    ],
)
def test_marks_on_characters(key, answer, matches):
    assert match_marks(key, answer) == matches


def test_f1_pools_the_counts():
    matches = Matches.total([(2, 0, 0), (1, 1, 1), (0, 0, 2)])
    assert (matches.precision, matches.recall, matches.f1) == pytest.approx((3 / 4, 3 / 6, 0.6))
    assert Matches(0, 1, 1).f1 == 0
    assert match_pairs([("在", "再"), ("在", "再")], [("在", "再"), ("再", "在")]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ('```json\n[{"wrong": "在", "right": "再"}]\n```', [("在", "再")]),
        ('[{"correct": "再", "incorrect": "在", "position": 3}]', [("在", "再")]),
        ('{"errors": [{"错字": "在", "正确的字": "再"}]}', [("在", "再")]),
        ('{"错": "措", "对": "队"}', [("错", "措"), ("对", "队")]),
        ("[['在', '再'], ['园', '圆'],]", [("在", "再"), ("园", "圆")]),
        ('See [1]. [["在", "再"]]', [("在", "再")]),
        ("在→再，园->圆", [("在", "再"), ("园", "圆")]),
        ("[]", []),
        ("I cannot read it.", None),
        ("[" * 5000, None),
    ],
    ids=range(10),
)
def test_pairs(text, pairs):
    assert read_pairs(text) == pairs


def test_edit_distance():
    assert edit_distance("kitten", "sitting") == (3, 3 / 7)
    assert edit_distance("你好，世界", "你好, 世界") == (0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "C: 2, H: 6, O: 1",
        '{"O": 1, "C": 2, "H": 6}',
        "C_{2}H_{6}O",
        "C₂H₅OH",
        "2 carbon atoms, 6 H and 1 O",
        "碳2个，氢6个，氧1个",
    ],
)
def test_atom_counts(text):
    assert read_atom_counts(text) == {"C": 2, "H": 6, "O": 1}


@pytest.mark.parametrize("text", ["ethanol", "C: 2 or 3", "Ca(OH)2", "C: 2.5", "C: -2", "12", "2H2O", ""])
def test_what_is_not_a_count_is_not_guessed(text):
    assert read_atom_counts(text) is None


@pytest.mark.parametrize(
    ("reply", "program"),
    [
        ("```python\nprint(1)\n```\n```python\nprint(2)\n```", "print(1)"),
        ("Here: ```\r\nprint(1)\r\n```", "print(1)"),
        ("1. Code:\n   ```Python3\n   if 1:\n       pass\n   ```", "if 1:\n    pass"),
        ("```text\n1 2\n```\n```py\nprint(3)```", "print(3)"),
        ("```cpp\nint main() {}\n```\nDone.\n", None),
        ("```python\nprint(1)", None),
        ("print(1)", None),
    ],
)
def test_the_program_is_the_first_python_block(reply, program):
    assert find_program(reply) == program


def test_a_fenced_program_reads_back():
    draw = random.Random(3)
    for _ in range(300):
        program = "x" + "".join(draw.choices(["`", "```", "\n", "    ", "a", "python"], k=8)) + "y"
        program = "\n".join(line if line.strip() else "" for line in program.split("\n"))
        assert find_program(fenced(program)) == program


def test_pass_at_k():
    assert [pass_at(k, 5, 2) for k in (1, 2, 5)] == pytest.approx([0.4, 0.7, 1])  # 1 - (3/5)(2/4) = 0.7
    assert pass_at(5, 5, 0) == 0
