"""The rules, on invented papers in many layouts."""

import random
from pathlib import Path

import pytest
from mock_papers import HEAD, choices, codes, flagged, keys, read, stem

from livek12bench.analyze.rules.headings import read_heading

LAYOUTS = Path(__file__).with_name("layouts")


def layout(name):
    return read((LAYOUTS / f"{name}.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("name", "subject", "points", "expected_keys", "flags"),
    [
        (
            "chemistry_table",
            "chemistry",
            [3, 3, 3, 3, 14, 14],
            [
                *"CBBA",
                "胶头滴管|A",
                r"$\mathrm{N_2 + 3H_2 \rightleftharpoons 2NH_3}$|正反应方向；因为正反应气体分子数减少",
            ],
            {},
        ),
        (
            "biology_teacher",
            "biology",
            [2, 2, 2, 2, 4, 4, 10],
            [*"BCCA", "线粒体", "氨基酸|核苷酸", "类囊体薄膜|二氧化碳"],
            {"5": ["key_in_question"]},
        ),
        (
            "physics_ranges",
            "physics",
            [4, 4, 4, 6, 6, 10, 16, 10, 10],
            [*"CBC", "AB", "BD", r"加速度为 $3\ \mathrm{m/s^2}$|速度为 $6\ \mathrm{m/s}$", "", "2倍", "10 m/s"],
            {"4": ["numbering"]},
        ),
        ("english_key", "physics", [2, 2, 2, 6, 8], [*"BCC", "100 J|10 m/s", "3 A"], {}),
        ("english_inline", "math", [3, 4, 5, 3], ["B", "7", "", "C"], {"4": ["key_conflict"]}),
        ("math_restart", "math", [4, 4, 4, 5, 5, 8], [r"$[1,+\infty)$", "3", "19", "A", "B", ""], {}),
    ],
)
def test_whole_papers(name, subject, points, expected_keys, flags):
    parsed = layout(name)
    assert [draft.points for draft in parsed.questions] == points
    assert keys(parsed) == expected_keys
    assert flagged(parsed) == flags
    assert {draft.subject for draft in parsed.questions} == {subject}
    assert not parsed.flags
    for draft in parsed.questions:
        assert not any(word in draft.text for word in ("答案", "解析", "故选", "学科网", "页", "Page", "Solution"))


def test_a_shared_passage_goes_to_each_of_its_questions_and_their_solutions_part():
    second, third, fourth = layout("biology_teacher").questions[1:4]
    assert "红花" not in second.solution
    assert third.text.startswith("某植物的红花") and fourth.text.startswith("某植物的红花")
    assert (third.solution, fourth.solution) == ("子代出现白花，亲本都是杂合子。故选C。", "隐性个体占四分之一。故选A。")


def test_a_key_printed_in_the_question_is_taken_out():
    questions = layout("biology_teacher").questions
    assert questions[0].text.startswith("细胞中含量最多的化合物是（ ）")
    assert questions[4].text == "有氧呼吸的主要场所是______。"


def test_optional_questions_partial_points_and_captions():
    parsed = layout("physics_ranges")
    assert (parsed.total, parsed.stated_total) == (60, 60)
    assert [draft.optional_group for draft in parsed.questions] == [""] * 7 + ["8-9"] * 2
    assert [draft.partial_rule for draft in parsed.questions[:6]] == [{}] * 3 + [{"partial_points": 3}] * 2 + [{}]
    assert [draft.number for draft in parsed.questions if draft.images] == [3]


def test_sections_that_count_from_one_keep_their_questions_apart():
    assert [draft.name for draft in layout("math_restart").questions] == [
        "一 1",
        "一 2",
        "一 3",
        "二 1",
        "二 2",
        "三 1",
    ]


@pytest.mark.parametrize(
    "answers",
    [
        "参考答案\n1-3 ACB",
        "数学答案\n1～2：A C　3．B",
        "答案：1.A 2.C 3.B",
        "1.A2.C3.B",
        "参考答案\n1、A；2、C；3、B。",
        "参考答案\n题号 1 2 3\n答案 A C B",
        "参考答案\n题号\n1\n2\n3\n答案\nA\nC\nB",
        "答案\n1 2 3\nA C B",
        "答案1 A 2 C 3 B",
        "Mark Scheme\nQuestion Answer Marks\n1 A 1\n2 C 1\n3 B 1",
        "| 1 | 2 | 3 |\n|---|---|---|\n| A | C | B |",
        "Mark Scheme\n| Question | Answer | Marks |\n|--|--|--|\n| 1 | A | 1 |\n| 2 | C | 1 |\n| 3 | B | 1 |",
        "\\begin{tabular}{|c|c|c|c|}\n\\hline 题号 & 1 & 2 & 3 \\\\\n\\hline 答案 & A & C & B \\\\\n\\end{tabular}",
        "【参考答案】\n一、选择题：ACB",
        "参考答案\n【1题答案】\n【答案】A\n【2题答案】\n【答案】C\n【3题答案】\n【答案】B",
        "参考答案\n1.【解析】如此。【答案】A\n2.答案：C 解析：如此\n3.选B.因为如此",
        "1.A【解析】如此\n2. $\\mathrm{C}$ 【解析】如此\n## 3 【答案】 $\\mathbf{B}$",
        "".join(choices([number], f"【解答】解：如此，故选：{key}．") for number, key in enumerate("ACB", 1)),
    ],
)
def test_forms_of_the_separate_key(answers):
    parsed = read(HEAD + choices([1, 2, 3]) + answers)
    assert keys(parsed) == ["A", "C", "B"]
    assert [draft.text for draft in parsed.questions] == [stem(1), stem(2), stem(3)]
    assert not flagged(parsed) and not parsed.flags


@pytest.mark.parametrize(
    "under",
    [
        "解析 由题意可知。\n答案 B",
        "答案\nB\n解析\n由题意可知。",
        "[答案] B\n[解析] 如此",
        "解析：选B 由题意可知。",
        "Ans. (b)",
        "Correct option - B",
        "故选B。",
    ],
)
def test_forms_of_the_key_under_each_question(under):
    parsed = read(HEAD + choices([1, 2, 3], under))
    assert keys(parsed) == ["B"] * 3
    assert [draft.text for draft in parsed.questions] == [stem(1), stem(2), stem(3)]


@pytest.mark.parametrize(
    ("answers", "expected", "flags"),
    [
        ("1-3 AB", ["", "", ""], {name: ["missing_key"] for name in "123"}),
        ("1. A\n3. C", ["A", "", "C"], {"2": ["missing_key"]}),
        ("1-3 ABC\n解析\n2. 如此，故选D。", ["A", "B", "C"], {"2": ["key_conflict"]}),
        ("1-3 ABC\n解析\n2.【答案】D", ["A", "", "C"], {"2": ["key_conflict", "missing_key"]}),
        ("1.A\n2.B【解析】A错误，B错误，C正确，D错误。\n3.C", ["A", "B", "C"], {"2": ["key_conflict"]}),
        (
            "1.A\n2.【解析】A错误，B错误，C正确，D错误。\n3.E",
            ["A", "", "E"],
            {"2": ["missing_key"], "3": ["key_conflict"]},
        ),
    ],
)
def test_a_key_is_never_guessed(answers, expected, flags):
    parsed = read(f"{HEAD}{choices([1, 2, 3])}参考答案\n{answers}")
    assert (keys(parsed), flagged(parsed)) == (expected, flags)


def test_a_question_that_could_be_either_of_two_numbers_gets_no_key():
    parsed = read(f"{HEAD}{choices([1])}{stem(2)}\n{choices([4])}参考答案\n1-4 ABCD")
    assert keys(parsed) == ["A", "", "D"]
    assert "gap" in flagged(parsed)["4"] and "lost_question" in codes(parsed.flags)


@pytest.mark.parametrize(
    "entries",
    [("A", "C", "B"), ("A【解析】如此", "C【解析】这般", "B【解析】那样"), ("【答案】A", "【答案】C", "【答案】B")],
)
@pytest.mark.parametrize("lost", [2, 3])
def test_an_answer_that_lost_its_number_is_placed_and_flagged(entries, lost):
    answers = "\n".join(entry if number == lost else f"{number}. {entry}" for number, entry in enumerate(entries, 1))
    parsed = read(f"{HEAD}{choices([1, 2, 3])}参考答案\n{answers}")
    assert (keys(parsed), flagged(parsed)) == (["A", "C", "B"], {str(lost): ["numbering"]})


@pytest.mark.parametrize("side", [0, 1])
def test_a_lost_number_is_found_by_the_questions_repeat(side):
    texts = [
        "小车沿斜面匀速下滑，求它所受的摩擦力",
        "两个电阻并联后接入电路，求干路中的电流",
        "一束光从空气射入水中，求折射角的正弦",
    ]
    sides = [
        "".join(f"{number}. {text}\n{tail.format(number)}" for number, text in enumerate(texts, 1))
        for tail in ("", "【解答】如此。\n答：{} 个单位\n")
    ]
    sides[side] = sides[side].replace("2. ", "")
    parsed = read("参考答案\n".join(sides))
    assert [draft.text for draft in parsed.questions] == texts
    assert keys(parsed) == ["1 个单位", "2 个单位", "3 个单位"]


@pytest.mark.parametrize("key", ["(1) 4", "(1) 4 (2) 5"])
def test_a_key_that_lacks_a_part(key):
    parsed = read(f"1.（9分）已知数列。\n(1) 求首项；\n(2) 求公差；\n(3) 求和。\n【答案】{key}")
    assert flagged(parsed) == {"1": ["incomplete_key"]}


def test_points_that_do_not_add_up_and_text_that_belongs_nowhere():
    parsed = read(f"满分20分\n一、选择题：本题共3小题，每小题5分\n{choices([1, 2])}参考答案\n一段来历不明的话\n1-2 AB")
    assert codes(parsed.flags) == ["count", "points", "unplaced_text"]


def test_an_extract_keeps_its_printed_numbers():
    rest = "三、非选择题\n22.（6分）读数为______。\n23.（9分）求速度的大小。\n参考答案\n14.A 15.B\n22. 1.50\n23. 2 m/s"
    parsed = read(HEAD + choices([14, 15]) + rest)
    assert [(draft.name, *draft.answer) for draft in parsed.questions] == [
        ("14", "A"),
        ("15", "B"),
        ("22", "1.50"),
        ("23", "2 m/s"),
    ]


@pytest.mark.parametrize(
    ("line", "points"),
    [
        ("四、解答题:本题共3小题,第1题10分,其余每题12分", [10, 12, 12]),
        ("一、选择题:1~2小题每小题2分,第3小题4分", [2, 2, 4]),
        ("三、填空题:每小题5分,其中2题第一空2分,第二空3分", [5, 5, 5]),
        ("Section A: Questions 1-2 carry 1.5 marks each. Questions 3 to 4: 3 marks each", [1.5, 1.5, 3]),
    ],
)
def test_points_in_headings(line, points):
    assert [read_heading(line).says(number, "each") for number in (1, 2, 3)] == points


@pytest.mark.parametrize("seed", range(40))
def test_damage_as_ocr_does_it_moves_no_key(seed):
    dice = random.Random(seed)
    letters = dice.choices("ABCD", k=12)
    inline = dice.random() < 0.5
    damaged = dict(
        zip(dice.sample(range(2, 12, 2), 3), dice.sample(["drop", "merge", "renumber", "page"], 3), strict=True)
    )
    text = HEAD
    for number, key in enumerate(letters, 1):
        label = {"drop": "", "renumber": f"{dice.randint(1, max(number - 1, 1))}. "}.get(
            damaged.get(number), f"{number}. "
        )
        if dice.random() < 0.3:
            label = label.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)})
        text = text.rstrip() + {"merge": " ", "page": "\n数学试卷 第 2 页（共 4 页）\n"}.get(damaged.get(number), "\n")
        text += f"{label}{stem(number)}\n" + f"【答案】{key}\n【解析】如此，故选{key}。\n" * inline
    parsed = read(text if inline else f"{text}参考答案\n1-12 {''.join(letters)}")
    assert keys(parsed) == letters
    assert [draft.text for draft in parsed.questions] == [stem(number) for number in range(1, 13)]


@pytest.mark.parametrize("seed", range(30))
def test_shuffled_and_torn_lines_never_crash_the_rules(seed):
    dice = random.Random(seed)
    lines = [line for path in sorted(LAYOUTS.glob("*.md")) for line in path.read_text(encoding="utf-8").split("\n")]
    lines = [line[: dice.choice([3, 9, 999, 999])] for line in dice.sample(lines, 120)]
    questions = read("\n".join(lines)).questions
    assert len({draft.label for draft in questions}) == len(questions)
    assert all(draft.text or draft.images for draft in questions)
