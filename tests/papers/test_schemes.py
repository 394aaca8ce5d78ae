"""Marking schemes, and what else an exam grade needs of a paper."""

import json
import random

import pytest
from mock_papers import HEAD, choices, codes, flagged, keys, read

from livek12bench.analyze.rules.headings import date_of, read_heading
from livek12bench.analyze.rules.parser import parse

ASKED = "# 数学试卷\n1.（10分）已知数列的首项是一。\n(1)求公差；\n(2)求前十项的和。\n参考答案\n1."
BLANKS = "# 化学试卷\n1.（{}分）把铁钉放入硫酸铜溶液。\n(1)析出的是____，颜色是____。\n(2)反应类型是____。\n【答案】"
STEPS = [("(1)", 2, "由题意得 a=1"), ("(1)", 2, "所以 d=2"), ("(2)", 3, "由(1)知 S=n"), ("(2)", 3, "故和为 100")]
SOLVED = "解：(1)由题意得 a=1，{}\n所以 d=2。{}\n(2)由(1)知 S=n，{}\n故和为 100。{}"


def steps(parsed, at=0):
    return [(step.part, step.points, step.criterion) for step in parsed.questions[at].marking_scheme]


@pytest.mark.parametrize("amounts", [(2, 4, 7, 10), (2, 2, 3, 3)])
@pytest.mark.parametrize(
    "mark",
    [
        "……{}分",
        "…………（{}分）",
        "\n({} 分)",
        " ..... {} 分",
        r" $\cdots\cdots {}$ 分",
        "（${}$ 分）",
        "    {}分",
        " ……{}’",
    ],
)
def test_running_totals_and_points_for_each_step(mark, amounts):
    parsed = read(ASKED + SOLVED.format(*map(mark.format, amounts)))
    assert [(part, points, text.rstrip("。")) for part, points, text in steps(parsed)] == STEPS
    assert not flagged(parsed) and not parsed.flags


def test_a_second_method_repeats_totals_and_earns_no_more():
    solution = (
        "解：(1)法一：a=1，……2分\nd=2。……4分\n法二：b=3，……3分\nd=5-3。……4分\n(2)S=100。……10分\n另解：S=50+50。……10分"
    )
    assert [(part, points) for part, points, _ in steps(read(ASKED + solution))] == [("(1)", 2), ("(1)", 2), ("(2)", 6)]
    assert steps(read(ASKED + solution))[2][2] == "S=100"


def test_a_mark_inside_a_formula_leaves_it_whole():
    parsed = read(ASKED + "解：(1)由题意得 $d=2 \\ldots \\ldots 4$ 分\n(2)所以 $\\left\\{S=100\\right.$ ……10分")
    assert [text for *_, text in steps(parsed)] == ["由题意得 $d=2$", "所以 $\\left\\{S=100\\right.$"]


@pytest.mark.parametrize(
    "amounts",
    [(2, 4, 7, 9), (2, 7, 4, 10), (2, 2, 3, 2), (2, 4, 7, 12), (4, 4, 7, 10), ("", "", 7, 10), (2, 4, "", "")],
)
def test_marks_that_do_not_add_up_are_noted_and_hold_nothing_back(amounts):
    parsed = read(ASKED + SOLVED.format(*(amount and f"……{amount}分" for amount in amounts)))
    assert (steps(parsed), flagged(parsed), codes(parsed.flags)) == ([], {}, ["marking_scheme"])


def test_steps_must_agree_with_the_points_of_the_parts_which_are_then_kept():
    paper = ASKED.replace("公差；", "公差；（3分）").replace("的和。", "的和。（7分）")
    (draft,) = read(paper + SOLVED.format("……2分", "……4分", "……7分", "……10分")).questions
    assert (draft.marking_scheme, draft.part_points) == ([], {"(1)": 3, "(2)": 7})


@pytest.mark.parametrize(
    "paper",
    [
        ASKED.replace("（10分）", "（本题满分10分，第（1）小题满分4分，第（2）小题满分6分）") + "(1)2 (2)100",
        ASKED + "(1)（4分）2\n(2)（6分）100",
        ASKED + SOLVED.format(*[""] * 4) + "\n评分参考：第(1)问4分，第(2)问6分。",
    ],
)
def test_the_points_of_each_part(paper):
    parsed = read(paper)
    assert (parsed.questions[0].part_points, steps(parsed), parsed.flags) == ({"(1)": 4, "(2)": 6}, [], [])


def test_a_scheme_on_a_line_that_a_converter_distrusts_is_left_out():
    lines = f"{ASKED}【答案】(1)2 (2)100\n【解析】{SOLVED.format('……2分', '……4分', '……7分', '……10分')}".split("\n")
    assert len(steps(parse(lines))) == 4
    parsed = parse(lines, warnings={len(lines): "flat"})
    assert not steps(parsed) or parsed.questions[0].has_flag("damaged_key")


@pytest.mark.parametrize("labels", ["①②③④", ["（1）", "（2）", "（3）", "（4）"]])
@pytest.mark.parametrize(
    ("rubric", "points"),
    [
        ("评分参考：{0}式4分，{1}{2}{3}式各2分。", [4, 2, 2, 2]),
        ("评分标准：本题10分。第（1）问4分，{0}、{1}式各2分；第（2）问6分，{2}式4分，\n{3}式2分。", [2, 2, 4, 2]),
        ("评分参考：{0}式4分，{1}{2}式各2分。", []),
    ],
)
def test_points_for_numbered_equations(labels, rubric, points):
    working = "解：(1)由牛顿定律\nF=ma {0}\n得 a=2 {1}\n(2)由运动学公式\nv=at {2}\n由{1}{2}式得\nv=6 {3}\n"
    found = steps(read(ASKED + (working + rubric).format(*labels)))
    assert [one[1] for one in found] == points
    assert not points or ([one[0] for one in found], found[0][2][:12]) == (
        ["(1)", "(1)", "(2)", "(2)"],
        f"由牛顿定律\nF=ma {labels[0]}"[:12],
    )


@pytest.mark.parametrize(
    ("total", "key", "expected"),
    [
        (6, "（每空2分）(1)铜；红色 (2)置换", [2, 2, 2]),
        (6, "每空2分 (1)铜；红色 (2)置换", [2, 2, 2]),
        (3, "每空1分，共3分\n(1)铜；红色\n(2)置换", [1, 1, 1]),
        (4, "（除标注外，每空1分）\n(1)铜；红色\n(2)置换（2分）", [1, 1, 2]),
        (5, "(1)铜；红色（每空1分，共2分）\n(2)置换（3分）", [1, 1, 3]),
        (5, "(1)铜（1分）；红色（2分）\n(2)置换（2分）", [1, 2, 2]),
        (7, "（每空2分）(1)铜；红色 (2)置换", []),
    ],
)
def test_points_for_each_blank_leave_the_key_and_become_steps(total, key, expected):
    parsed = read(BLANKS.format(total) + key)
    assert (keys(parsed), flagged(parsed)) == (["铜；红色|置换"], {})
    assert steps(parsed) == list(zip(["(1)", "(1)", "(2)"], expected, ["铜", "红色", "置换"], strict=False))


def test_a_step_that_is_only_a_drawing_leaves_no_scheme():
    assert steps(read(BLANKS.format(6) + "(1)铜；红色（4分）\n(2)如图所示。\n![](a.png)\n（2分）")) == []


def test_a_note_to_the_marker_that_stays_in_a_key_is_flagged():
    assert flagged(read(BLANKS.format(6) + "(1)铜；红色 (2)置换，漏写一字扣1分")) == {"1": ["unreadable_key"]}


QUESTION_PAPER = """Mathematics Paper 1, June 2025
1 hour 30 minutes
The total mark for this paper is 8.
1 Solve the equation 2x + 1 = 9. [2]
..........................................................
2 (a) Expand (x + 1)(x + 5). [2]
(b) Hence find the area when x = 3. [4]
BLANK PAGE
Permission to reproduce items has been sought."""
ROWS = [
    ("1", "2x = 8", "M1", "Isolates x"),
    ("", "x = 4", "A1", ""),
    ("", "Alternative method", "", ""),
    ("", "Tries x = 4", "B2", ""),
    ("2(a)", "x^2 + 6x + 5", "M1 A1", ""),
    ("", "", "2", ""),
    ("2(b)", "4 × 8", "*M1", "SC B1 for 24"),
    ("", "32", "A3FT", ""),
]
HEADER = ("Question", "Answer", "Marks", "Guidance")


@pytest.mark.parametrize(
    "table",
    [
        "\n".join(" ".join(filter(None, row)) for row in (HEADER, *ROWS)),
        "\n".join(f"| {' | '.join(row)} |" for row in (HEADER, ["---"] * 4, *ROWS)),
        "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in (HEADER, *ROWS)) + "</table>",
    ],
)
def test_a_british_mark_scheme_in_a_file_of_its_own(cli, table):
    (cli.folder / "in").mkdir()
    (cli.folder / "in/p1_qp.md").write_text(QUESTION_PAPER)
    (cli.folder / "in/p1_ms.md").write_text(
        f"Mark Scheme\n1 Marks are awarded positively.\n2 Ignore spelling.\n{table}"
    )
    cli("analyze", "--ocr-dir", "in", "--save-dir", "out", "--rules-only")
    first, second = json.loads((cli.folder / "out/p1_qp.json").read_text())
    assert first["marking_scheme"] == [
        {"points": 1, "criterion": "2x = 8 [M1] Isolates x"},
        {"points": 1, "criterion": "x = 4 [A1]"},
    ]
    assert [(step["part"], step["points"]) for step in second["marking_scheme"]] == [("(a)", 2), ("(b)", 1), ("(b)", 3)]
    assert second["题目"] == "(a) Expand (x + 1)(x + 5). [2]\n(b) Hence find the area when x = 3. [4]"
    assert (first["flags"], second["flags"], first["date"], first["paper_total"]) == ([], [], "2025-06", 8)
    assert "x = 4" in first["解答"] and "32" in second["解答"] and not first["答案"] and not second["答案"]


def test_codes_are_read_in_solutions_with_no_table_but_never_cut_from_a_question():
    solved = "1. Solve 2x + 1 = 9. [2]\nSolution: 2x = 8 M1\nx = 4 A1\n2. Solve 3x = 9. [1]\nSolution: x = 3 B1\n"
    parsed = read(f"Mathematics\n{solved}3. Name the vitamin that is not B1\nAnswer: niacin")
    assert [[step[1:] for step in steps(parsed, at)] for at in (0, 1)] == [
        [(1, "2x = 8 [M1]"), (1, "x = 4 [A1]")],
        [(1, "x = 3 [B1]")],
    ]
    assert flagged(parsed) == {"3": ["key_in_question"]}
    vitamins = "Which prevents beriberi?\nA. vitamin B1\nB. vitamin B2\nC. vitamin A1\nD. vitamin C"
    parsed = read(
        f"Biology\nA mark scheme follows.\n1. {vitamins}\n2. {vitamins}\nAnswers\nQuestion Answer\n1. A\n2. B"
    )
    assert (parsed.questions[0].text, keys(parsed)) == (vitamins, ["A", "B"])


def test_a_british_scheme_that_lacks_a_row_holds_its_question_back():
    rows = "\n".join(" ".join(filter(None, row)) for row in (HEADER, *ROWS[:-1]))
    assert flagged(read(f"{QUESTION_PAPER}\nMark Scheme\n{rows}")) == {"2": ["incomplete_key"]}


@pytest.mark.parametrize("seed", range(30))
def test_a_scheme_with_lost_or_misread_marks_never_moves_points_between_parts(seed):
    dice = random.Random(seed)
    totals = [*sorted(dice.sample(range(1, 10), 3)), 10]
    printed = [f"……{total}分" if dice.random() < 0.7 else "" for total in totals]
    long = SOLVED.replace("所以", "所以由等差数列的通项公式以及题目所给的全部条件可以算出")
    found = steps(read(ASKED + long.format(*printed)))
    assert found or not all(printed)
    assert not found or sum(points for part, points, _ in found if part == "(1)") == totals[1]


@pytest.mark.parametrize(
    ("title", "date"),
    [
        ("2026年普通高等学校招生全国统一考试", "2026"),
        ("2026年3月高三联考", "2026-03"),
        ("2025-2026学年第一学期期末\n2026.1", "2026-01"),
        ("高三模拟\n考试时间:2026年3月15日", "2026-03-15"),
        ("二〇二六年三月调研", "2026-03"),
        ("2025-2026学年高三数学试题", ""),
        ("2025~2026学年度第一学期期末考试", ""),
        ("2025学年第一学期质量检测", ""),
        ("2026届高三第一次联考", ""),
        ("2026届10月联考", ""),
        ("2026届高三9月调研", "2025-09"),
        ("2026届高二下学期3月月考", "2025-03"),
        ("2023级高三12月月考", "2025-12"),
        ("2025-2026学年高一下学期期末", "2026"),
        ("2025-2026学年高三上学期期中", "2025"),
        ("2025年秋季学期期末", ""),
        ("Physics Paper 2, 15 May 2024", "2024-05-15"),
        ("Paper 1 October/November 2024", "2024"),
        ("Mock Exam 2024/25", ""),
        ("数学试卷", ""),
    ],
)
def test_a_date_is_only_as_precise_as_the_title(title, date):
    assert date_of(title) == date


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("全部选对的得6分,选对但不全的得3分,有选错的得0分", {"partial_points": 3}),
        ("全部选对的得6分,部分选对的得部分分,有选错的得0分", {"partial_credit": "proportional"}),
        ("全选对的,得4分;选对但不全的,得2分;有选错或不答的,得0分", {"partial_points": 2}),
        ("少选、多选均不得分", {"partial_credit": "none"}),
        (
            "选对1个得2分,选对2个得4分,选对3个得5分。每选错1个扣3分",
            {"points_by_count": [2, 4, 5], "wrong_option_penalty": 3},
        ),
        ("每小题5分", {}),
    ],
)
def test_what_some_right_options_earn(words, rule):
    assert read_heading(f"二、多选题:{words}").partial_rule == rule


def test_a_paper_counts_the_questions_that_were_lost():
    parsed = read(f"{HEAD}{choices([1, 2, 4])}参考答案\n1-4 ABCD")
    assert (len(parsed.questions), parsed.question_count) == (3, 4)


def test_points_that_contradict_their_section_count_as_assumed():
    paper = "# 数学试卷\n一、解答题（共20分）\n1.（8分）求一的平方。\n【答案】1\n2.（2分）求二的平方。\n【答案】4"
    assert [draft.points_assumed for draft in read(paper).questions] == [True, True]


def test_points_are_assumed_from_the_configured_table(cli):
    questions = f"{choices([1], '【答案】A')}{choices([2], '【答案】AB')}"
    questions += "3. 求证：两个奇数的和是偶数。\n【解析】因为 2m+1+2n+1=2(m+n+1)。"
    (cli.folder / "mock.md").write_text(f"# 数学试卷\n{questions}", encoding="utf-8")
    (cli.folder / "own.py").write_text('target_items = {}\nusual_points = {"数学": {"选择题": 4}}', encoding="utf-8")
    command = ("analyze", "--ocr-dir", "mock.md", "--save-dir", "out", "--rules-only", "--fields", "own.py")
    cli(*command)
    written = json.loads((cli.folder / "out/mock.json").read_text(encoding="utf-8"))
    assert [(one["分值"], one["points_assumed"], one["flags"]) for one in written] == [
        (n, True, []) for n in (4, 6, 15)
    ]
    assert "Held back: 0" in cli("release", "out", "--set", "2701", "--output", "set", "--dry-run").out
    (cli.folder / "own.py").write_text('target_items = {}\nusual_points = {"math": {"选择题": -4}}', encoding="utf-8")
    assert "usual_points['math']['选择题']" in cli(*command, status=2).err
    assert '"math" may be meant' in cli(*command[:6], "--subject", "mth", status=2).err
