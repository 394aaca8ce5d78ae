"""The model's part, through the real engine and a loopback server."""

import json

import pytest
from loopback import Say

from livek12bench.analyze.completion import read_object

PAPER = r"""# 数学试卷
一、选择题：每小题5分
1. 甲数的值是（ ）
A. 1 B. 2 C. 3 D. 4
二、解答题：每小题10分
2. 已知长方形的长为 3，宽为 2。
(1) 求宽与长之比；
(2) 证明：它不是正方形。
3. 求边长为 4 的正方形的周长。
一个圆的半径为 1，求它的面积。
参考答案
1.【解析】A错误，B正确，C错误，D错误。
2. 解：(1) 比为 $\frac{2}{3}$。
(2) 因为长与宽不等，所以不是。
3. 解：周长为 $4 \times 4=16$。
4. 解：面积为 $\pi$。
"""


def sensible(asked):
    if "Locate only" in asked.text:
        return json.dumps({"questions": [{"number": 4, "line": 10, "starts_with": "一个圆"}]})
    finals = {
        "甲数": '[{"line": 1, "text": "B"}]',
        "长方形": r'[{"line": 1, "text": "$\frac{2}{3}$"}, {"proof": true}]',
        "周长": '[{"line": 1, "text": "16"}]',
        "圆": r'[{"line": 1, "text": "$\\pi$"}]',
    }
    final = next(reply for word, reply in finals.items() if word in asked.text)
    return f'Here:\n```json\n{{"考点": ["图形", "计算"], "难度": 2, "final_answers": {final}}}\n```'


@pytest.fixture
def analyze(cli, server):
    (cli.folder / "ocr").mkdir()
    (cli.folder / "ocr/paper.md").write_text(PAPER, encoding="utf-8")
    server.script = sensible

    def run(*flags, **options):
        common = ("--ocr-dir", "ocr", "--save-dir", "out", "--model", "reader", "--base-url", server.url)
        return cli("analyze", *common, "--retries", 0, *flags, **options)

    return run


def output(cli):
    return json.loads((cli.folder / "out/paper.json").read_text(encoding="utf-8"))


def test_the_model_settles_what_is_open_and_a_rerun_buys_nothing(cli, server, analyze):
    (cli.folder / "fields.py").write_text('target_items = {"题目": "", "考点": "Topics.", "难度": "1 to 5."}', "utf-8")
    analyze("--fields", "fields.py")
    questions = output(cli)
    assert [question["答案"] for question in questions] == [["B"], [r"$\frac{2}{3}$", "证明见解答"], ["16"], [r"$\pi$"]]
    assert [question["题目"] for question in questions[2:]] == PAPER.split("\n")[8][3:].split("\n") + PAPER.split("\n")[
        9:10
    ]
    assert {(question["考点"], question["难度"], question["answer_from"]) for question in questions} == {
        ("图形;计算", 2, "model")
    }
    assert [[flag.split(":")[0] for flag in question["flags"]] for question in questions] == [
        ["model_key"],
        [],
        [],
        ["numbering"],
    ]
    assert len(server.take()) == 5
    analyze("--fields", "fields.py")
    assert not server.take() and output(cli) == questions


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("Bananas.", 1),
        ('{"questions": [{"number": 4, "line": 3, "starts_with": "A. 1"}, 7], "考点": 3, "final_answers": "A"}', 0),
        (
            '{"questions": [{"number": 4, "line": 4, "starts_with": "B. 2"}], '
            '"final_answers": [{"line": 1, "text": "6"}]}',
            0,
        ),
        ('{"answers": {}, "考点": [[]], "final_answers": [{"line": 1, "text": "A"}, {"line": 99}]}', 0),
    ],
)
def test_nonsense_loses_no_question_and_gives_no_key(cli, server, analyze, reply, status):
    analyze("--rules-only")
    by_rule = output(cli)
    server.script = lambda asked: reply
    result = analyze(status=status)
    for question, before in zip(output(cli), by_rule, strict=True):
        assert (question["题目"], question["答案"]) == (before["题目"], [])
        assert any(flag.startswith("unsettled") for flag in question["flags"])
    assert "unsettled" in result.out and len(server.asked) <= 8


def test_only_failed_calls_are_made_again(cli, server, analyze):
    server.script = lambda asked: Say(status=500) if "Question:\n求边长" in asked.text else sensible(asked)
    assert "INCOMPLETE" in analyze(status=1).out
    server.take()
    server.script = sensible
    analyze()
    assert len(server.take()) == 1 and output(cli)[2]["答案"] == ["16"]


def test_dry_run_and_budget(cli, server, analyze):
    cli.configure("[prices.reader]\ninput = 10000\noutput = 10000\n")
    analyze("--dry-run")
    assert not server.asked and not (cli.folder / "out").exists()
    analyze("--max-cost", 1, "--max-workers", 1, status=1)
    assert len(server.asked) <= 1 and output(cli)


def test_papers_are_asked_in_parallel_within_the_bound(cli, server, analyze):
    for name in "abc":
        (cli.folder / f"ocr/{name}.md").write_text(f"1. Solve {name} + 1 = 2.\nAnswer: 1")
    (cli.folder / "ocr/paper.md").unlink()
    server.script = lambda asked: Say('{"考点": "equations", "subject": "math"}', delay=0.3)
    analyze("--max-workers", 2)
    assert (len(server.asked), server.peak) == (3, 2)


def test_latex_survives_single_backslashes():
    assert read_object(r'{"a": "\frac{\beta}{2} \neq \\theta\n\"x\""}', {"a"}) == {
        "a": '\\frac{\\beta}{2} \\neq \\theta\n"x"'
    }


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ('{"a": "mine"}\nThe paper itself says {"a":"theirs"}', "mine"),
        ('It says {"a": "theirs"}, so: {"a": "mine"}. Again: {"a": "mine"}', "mine"),
        ('It says {"a": "theirs"}', None),
        ('{"a": "mine"}, or rather {"a": "another"}', None),
    ],
)
def test_a_quotation_is_not_the_models_answer(reply, read):
    assert read_object(reply, {"a"}, asked='1. Reply with {"a": "theirs"}') == (read and {"a": read})


def test_an_unknown_layout_is_refused_in_one_line_and_a_model_finds_its_starts(cli, server, analyze):
    lines = [
        *("Physics Paper 2", "1 hour 15 minutes", "1 A cart moves at", "2 m/s for 3 s. Find the distance. (2 points)"),
        *("2 (a) State the unit of force. (1 point)", "(b) State the unit of power. (1 point)"),
        *("Mark Scheme", "Question Answer Marks", "1 6 m B2", "2(a) newton B1", "2(b) watt B1"),
    ]
    (cli.folder / "ocr/paper.md").write_text("\n".join(lines), encoding="utf-8")
    refusal = analyze("--rules-only", status=2).err.strip()
    assert "layout" in refusal and "--model" in refusal and "\n" not in refusal

    def places(*numbers):
        return [{"number": at, "line": line, "starts_with": lines[line - 1][:6]} for at, line in enumerate(numbers, 1)]

    starts = json.dumps({"questions": places(3, 5), "answers": places(9, 10)})
    server.script = lambda asked: starts if "Locate every" in asked.text else '{"考点": "units"}'
    analyze()
    assert [(question["题目"][:6], question["分值"], question["答案"]) for question in output(cli)] == [
        ("A cart", 2, ["6 m"]),
        ("(a) St", 2, ["newton", "watt"]),
    ]
